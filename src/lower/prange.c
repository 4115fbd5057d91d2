/* A prange loop becomes a FORK. Each chunk runs the ordinary loop from the reductions' identities
 * and leaves its results in a list, which is folded in chunk order afterwards. */
#include "lower/body.h"
#include "lower/call.h"
#include "lower/carried.h"
#include "lower/exceptions.h"
#include "lower/points.h"
#include "lower/sequence.h"
#include "lower/shares.h"

enum { CHUNKS_PER_THREAD = 16, MOST_CHUNKS = 4096 };

static const struct {
    const char *combine, *combine_in_place, *array_identity;
} foldings[] = {
    [FR_SUM] = {"operator.add", "operator.iadd", "numpy.zeros_like"},
    [FR_PRODUCT] = {"operator.mul", "operator.imul", "numpy.ones_like"},
    [FR_LEAST] = {"builtins.min", NULL, "numpy.copy"},
    [FR_GREATEST] = {"builtins.max", NULL, "numpy.copy"},
    [FR_ALL_BITS] = {"operator.and_", "operator.iand", "numpy.copy"},
    [FR_ANY_BITS] = {"operator.or_", "operator.ior", "numpy.zeros_like"},
    [FR_ODD_BITS] = {"operator.xor", "operator.ixor", "numpy.zeros_like"},
};

static FrValue identity_of(FrLowering *l, FrFolding folding, FrValue initial)
{
    /* Inference has found that no iteration changes it. */
    if (initial.type->is_literal)
        return initial;
    if (initial.type->kind == FR_ARRAY)
        return fr_cast(l, FR_BUILTIN(l, foldings[folding].array_identity, initial), initial.type);
    switch (folding) {
    case FR_SUM:
        /* Only -0.0 leaves every float as it is. */
        return fr_cast(l, fr_scalar(l, fr_float(l->b.fn, fr_float64, -0.0)), initial.type);
    case FR_PRODUCT:
        return fr_cast(l, fr_scalar(l, fr_i64(&l->b, 1)), initial.type);
    case FR_ODD_BITS:
        return fr_zeros(l, initial.type);
    default:
        return initial; /* folding it in twice changes nothing */
    }
}

static FrValue combine(FrLowering *l, const FrReduction *reduction, FrValue total, FrValue part)
{
    if (total.type->is_literal)
        return total;
    const char *name = reduction->is_in_place ? foldings[reduction->folding].combine_in_place
                                              : foldings[reduction->folding].combine;
    return fr_cast(l, FR_BUILTIN(l, name, total, part), total.type);
}

typedef struct {
    FrBody *body;
    FrBlockId header;
    FrRef cursor;
    FrLoopPlan plan;
    FrValue initial;    /* a tuple with an item for each reduction */
    FrValue partials;   /* a list of such tuples */
    FrRowTables tables; /* for reductions that are taken out of the plan */
    FrRef count;        /* of iterations */
    FrRef nshares;      /* with tables, the FORK shares these out instead */
} Prange;

static FrValue initial_values(Prange *loop, FrBlockId from)
{
    FrBody *body = loop->body;
    FrLowering *l = body->l;
    uint32_t count = 0, index = fr_pred_index(body->typed->fn, loop->header, from);
    FrValue *items = FR_NEW(l->arena, FrValue, loop->plan.reductions.n);
    FR_EACH (reduction, loop->plan.reductions) {
        FrValue value = body->values[fr_inst(body->typed->fn, reduction->phi)->args[index]];
        const FrType *type = body->typed->types[reduction->phi];
        value = value.type ? fr_cast(l, value, type) : fr_zeros(l, type);
        if (l->is_offloaded && type->kind == FR_ARRAY && fr_is_number(type->item)) {
            FR_PUSH(l->arena, loop->tables, (FrRowTable){.reduction = *reduction, .total = value});
        } else {
            loop->plan.reductions.at[count] = *reduction;
            items[count++] = value;
        }
    }
    loop->plan.reductions.n = count;
    return fr_tuple(l, items, count);
}

/* The work that a reduction adds belongs to the statement that updates it. */
static FrSpan span_of(const Prange *loop, const FrReduction *reduction)
{
    const FrFunc *fn = loop->body->typed->fn;
    const FrInst *phi = fr_inst(fn, reduction->phi);
    return fn->source->is_library ? loop->body->l->b.span
                                  : fr_inst(fn, phi->args[phi->nargs - 1])->span;
}

/* Chunks have changed the order of a float sum already, so vectors may change it too. All that is
 * computed from a reduction's phi is a step of it. */
static void free_order_of_sum(FrLowering *l, FrValue total, FrRef first)
{
    const FrFunc *fn = l->b.fn;
    if (total.type->kind != FR_FLOAT && total.type->kind != FR_COMPLEX)
        return;
    bool *is_step = FR_NEW(l->arena, bool, fn->insts.n);
    for (uint32_t i = 0; i < total.type->nparts; i++)
        is_step[total.parts[i]] = true;
    for (FrRef ref = first; ref < fn->insts.n; ref++) {
        FrInst *inst = fr_inst(fn, ref);
        for (uint32_t i = 0; i < inst->nargs; i++)
            is_step[ref] |= is_step[inst->args[i]];
        if (is_step[ref] && (inst->op == FR_OP_ADD || inst->op == FR_OP_SUB))
            inst->flags |= FR_REASSOC;
    }
}

/* The ordinary loop, from these values of the plan's reductions. Gives their last values. */
static FrValue lower_iterations(const Prange *loop, FrRef start, FrRef stop, FrValue first)
{
    FrBody *body = loop->body;
    FrLowering *l = body->l;
    FrBlockId header = fr_target_of(body, loop->header);
    FrValue *carried = fr_items(l, first), cursor = body->values[loop->cursor];
    for (uint32_t i = 0; i < first.type->count; i++) {
        carried[i] = body->values[loop->plan.reductions.at[i].phi];
        fr_add_incoming(l, carried[i], fr_item(first, i));
    }
    fr_add_incoming(l, cursor, fr_scalar(l, start));
    fr_jump(&l->b, header);

    FrBlockId top = fr_block(body->typed->fn, loop->header)->succs[0];
    FrBlockId again = fr_new_block(l->b.fn), done = fr_new_block(l->b.fn);
    l->b.block = header;
    body->is_lowered[loop->header] = true;
    fr_branch(&l->b, fr_binary(&l->b, FR_OP_LT, cursor.parts[0], stop), again, done);
    l->b.block = again;
    fr_take_edge(body, loop->header, top);
    FrRef top_ref = l->b.fn->insts.n;
    fr_lower_dominated(body, top);
    for (uint32_t i = 0; i < first.type->count && !l->error; i++)
        if (loop->plan.reductions.at[i].folding == FR_SUM)
            free_order_of_sum(l, carried[i], top_ref);
    for (const FrRowTable *t = loop->tables.at; t < loop->tables.at + loop->tables.n && !l->error;
         t++) {
        l->b.span = span_of(loop, &t->reduction);
        fr_keep_in_row(l, t, body->values[t->reduction.phi], header);
    }
    l->b.block = done;
    return fr_tuple(l, carried, first.type->count);
}

static FrValue lower_shares(const Prange *loop, const FrFork *fork, FrValue first)
{
    FrLowering *l = loop->body->l;
    FrBuilder *b = &l->b;
    FrLoop shares = fr_begin_loop(b, fork->start, fork->stop, first.parts, first.type->nparts);
    fr_target_of(loop->body, loop->header);
    FR_EACH (table, loop->tables)
        fr_add_incoming(l, loop->body->values[table->reduction.phi],
                        fr_begin_row(l, table, shares.index));
    FrFork piece = fr_share_out(b, loop->count, loop->nshares, shares.index);
    FrValue last =
        lower_iterations(loop, piece.start, piece.stop, (FrValue){first.type, shares.carried});
    fr_end_loop(b, &shares, last.parts, FR_SCALAR_LOOP);
    return (FrValue){first.type, shares.carried};
}

static void lower_chunk(const Prange *loop, const FrFork *fork)
{
    FrLowering *l = loop->body->l;
    uint32_t count = loop->plan.reductions.n;
    FrValue *identities = fr_items(l, loop->initial);
    FrSpan span = l->b.span;
    for (uint32_t i = 0; i < count; i++) {
        const FrReduction *reduction = &loop->plan.reductions.at[i];
        l->b.span = span_of(loop, reduction);
        identities[i] = identity_of(l, reduction->folding, identities[i]);
        if (!identities[i].type)
            return;
    }
    l->b.span = span;
    FrValue first = fr_tuple(l, identities, count);
    FrValue last = loop->tables.n ? lower_shares(loop, fork, first)
                                  : lower_iterations(loop, fork->start, fork->stop, first);
    if (count > 0)
        fr_list_initialise(l, loop->partials, fork->chunk, last);
}

static void fold_tables(const Prange *loop)
{
    FrLowering *l = loop->body->l;
    FR_EACH (table, loop->tables) {
        l->b.span = span_of(loop, &table->reduction);
        FrValue rest = l->error ? FR_NO_VALUE : fr_fold_table(l, table);
        if (rest.type)
            loop->body->values[table->reduction.phi] =
                combine(l, &table->reduction, table->total, rest);
    }
}

static void fold_partials(const Prange *loop, FrRef nchunks)
{
    FrLowering *l = loop->body->l;
    const FrType *type = loop->initial.type;
    FrLoop chunks =
        fr_begin_loop(&l->b, fr_i64(&l->b, 0), nchunks, loop->initial.parts, type->nparts);
    FrValue totals = {type, chunks.carried},
            partial = fr_list_item(l, loop->partials, chunks.index);
    FrValue *next = fr_items(l, totals);
    for (uint32_t i = 0; i < type->count; i++) {
        const FrReduction *reduction = &loop->plan.reductions.at[i];
        loop->body->values[reduction->phi] = next[i];
        l->b.span = span_of(loop, reduction);
        next[i] = combine(l, reduction, next[i], fr_item(partial, i));
        if (!next[i].type)
            return;
    }
    fr_end_loop(&l->b, &chunks, fr_tuple(l, next, type->count).parts, FR_SCALAR_LOOP);
}

static void lower_loop(Prange *loop, FrBlockId from, FrValue range)
{
    FrLowering *l = loop->body->l;
    FrBuilder *b = &l->b;
    loop->initial = initial_values(loop, from);
    bool reduces = loop->plan.reductions.n > 0;
    /* Each chunk of an array reduction costs a whole array. */
    int64_t per_thread = loop->initial.type->nowners > 0 ? 1 : CHUNKS_PER_THREAD;
    FrRef count = range.type->is_prange ? fr_range_length(l, range) : fr_count_points(l, range);
    loop->count = count;
    if (loop->tables.n)
        count = loop->nshares = fr_allocate_tables(l, &loop->tables, count);
    FrRef nchunks =
        FR_EMIT(b, CALL_C, fr_int64, .flags = FR_EXTENT, .imm.text = "fr_rt_chunks",
                FR_ARGS(count, fr_i64(b, 1), fr_i64(b, per_thread), fr_i64(b, MOST_CHUNKS)));
    if (reduces) {
        loop->partials = fr_new_list(l, fr_list_type(loop->initial.type), nchunks);
        fr_remember(l->unit->notes, fr_inst(b->fn, loop->partials.parts[0]),
                    "a list of the threads' results");
    }

    FrFork fork = fr_begin_fork(b, count, nchunks);
    l->in_task = true;
    lower_chunk(loop, &fork);
    fr_end_fork(b, &fork);
    if (reduces && !l->error)
        fold_partials(loop, nchunks);
    l->in_task = false;
    fold_tables(loop);
}

static void lower_with_handler(Prange *loop, FrBlockId from, FrValue range)
{
    FrBody *body = loop->body;
    const FrFunc *source = body->typed->fn;
    FrBlockId landing = loop->plan.landing, target = landing ? fr_begin_try(body->l) : 0;
    if (landing)
        body->outer_handler = fr_block(source, landing)->succs[0];
    lower_loop(loop, from, range);
    if (landing) {
        FR_EMIT(&body->l->b, END_TRY, fr_void);
        body->outer_handler = 0;
        body->targets[landing] = target;
    }
    if (!body->l->error)
        fr_take_edge(body, loop->header, fr_block(source, loop->header)->succs[1]);
}

static void note_serial(FrLowering *l, const char *reason)
{
    if (l->unit->notes)
        fr_note(l->unit->notes,
                (FrNote){"threads", l->b.span,
                         .text = fr_format(l->arena, "`{}` is not threaded, because %s", reason)});
}

static void warn_serial(FrLowering *l, const FrLoopPlan *plan)
{
    note_serial(l, plan->obstacle);
    FR_EACH (known, l->unit->warnings)
        if ((*known)->labels.at[0].span.source == plan->where.source &&
            (*known)->labels.at[0].span.line == plan->where.line)
            return;
    FrDiag *warning = fr_diag(l->unit->lasting, FR_PERFORMANCE_WARNING,
                              "this prange loop runs on one thread, because %s", plan->obstacle);
    fr_label(warning, plan->where, NULL);
    FR_PUSH(l->unit->lasting, l->unit->warnings, warning);
}

bool fr_lower_prange(FrBody *body, FrBlockId from, FrBlockId header)
{
    const FrTyped *typed = body->typed;
    const FrInst *branch = fr_terminator(typed->fn, header);
    if (body->targets[header] || branch->op != FR_OP_BRANCH)
        return false;
    const FrInst *more = fr_inst(typed->fn, branch->args[0]);
    if (more->op != FR_OP_PY_MORE || fr_inst(typed->fn, more->args[1])->block != header)
        return false;
    FrValue range = fr_iterable_of(body->values[more->args[0]]);
    if (!fr_is_parallel(range.type))
        return false;
    if (!body->l->is_threaded || body->l->in_task) {
        note_serial(body->l, body->l->is_threaded ? "it is inside work that threads share"
                                                  : "its function lacks `parallel=True`");
        return false;
    }

    Prange loop = {.body = body, .header = header, .cursor = more->args[1]};
    loop.plan = fr_plan_loop(body->l->arena, typed, header, loop.cursor);
    if (loop.plan.obstacle)
        warn_serial(body->l, &loop.plan);
    else
        lower_with_handler(&loop, from, range);
    return !loop.plan.obstacle;
}
