/* A prange loop becomes a map of its iterations, or a reduction of what they add to its variables.
 *
 * Lowering gave each chunk a loop, which ends by storing its results in a list, and put a loop that
 * folds the list after the FORK. An iteration of the first is the body, and of the second, the
 * operator. */
#include "gpu/work.h"
#include "ir/ir.h"
#include "opt/rewrite.h"
#include "opt/streams.h"

/* Stands for the length of rows that the host cannot work out. */
enum { UNKNOWN_LENGTH = 32 };

typedef struct {
    FrBlockId header, exit;
    FrRef cursor;
    FrRefs carried, initial; /* the other phis, and their first operands */
} Loop;

/* The loop that `before` jumps to. */
static bool find_loop(const FrSite *s, FrBlockId before, Loop *loop)
{
    FrFunc *fn = s->b->fn;
    if (fr_terminator(fn, before)->op != FR_OP_JUMP)
        return false;
    loop->header = fr_block(fn, before)->succs[0];
    const FrBlock *header = fr_block(fn, loop->header);
    const FrInst *branch = fr_terminator(fn, loop->header);
    if (branch->op != FR_OP_BRANCH || header->preds.n < 2 || header->preds.at[0] != before ||
        fr_inst(fn, branch->args[0])->op != FR_OP_LT)
        return false;
    loop->exit = header->succs[1];
    loop->cursor = fr_inst(fn, branch->args[0])->args[0];
    uint32_t nphis = fr_count_phis(fn, loop->header);
    for (const FrRef *phi = header->insts.at; phi < header->insts.at + nphis; phi++) {
        if (*phi != loop->cursor) {
            FR_PUSH(s->scratch, loop->carried, *phi);
            FR_PUSH(s->scratch, loop->initial, fr_inst(fn, *phi)->args[0]);
        }
    }
    return loop->carried.n + 1 == nphis && header->insts.n == nphis + 2;
}

/* Makes one iteration the open body, with `inputs` for the carried values. The header becomes its
 * end, where the phis are what the iteration leaves. */
static void unroll_once(const FrSite *s, const Loop *loop, FrRef index, const FrRef *inputs)
{
    FrFunc *fn = s->b->fn;
    FrBlock *header = fr_block(fn, loop->header);
    FrBlockId top = header->succs[0];
    fr_remove_edge(fn, header->preds.at[0], loop->header);
    fr_remove_edge(fn, loop->header, loop->exit);
    header->insts.n -= 2;
    header->nsuccs = 0;
    fr_block(fn, top)->preds.n = 0;
    fr_jump(s->b, top);

    FrReplacements first = fr_new_replacements(fn, s->scratch);
    first.by[loop->cursor] = index;
    for (uint32_t i = 0; i < loop->carried.n; i++)
        first.by[loop->carried.at[i]] = inputs[i];
    FrBlockIds blocks = fr_blocks_from(fn, top, s->scratch);
    FR_EACH (id, blocks)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            fr_resolve_operands(&first, fr_inst(fn, *ref));
    s->b->block = loop->header;
}

typedef struct {
    const FrSite *s;
    FrRef count, list;
    FrBlockId chunk, after;
    Loop iterations, fold;
    FrRefs loads;   /* the fold's, one for each value that it carries */
    FrRefs results; /* what a chunk stores for each of those */
} Prange;

static int64_t offset_in_record(const FrFunc *fn, const FrInst *access)
{
    const FrInst *address = fr_inst(fn, access->args[1]);
    int64_t offset = 0;
    return fr_is_int(fn, address->args[1], &offset) ? offset : 0;
}

static bool is_record_access(const Prange *p, const FrInst *inst, FrOp op)
{
    return inst->op == op && inst->args[0] == p->list && inst->type != fr_pointer;
}

static void pair_with_store(Prange *p, FrRef load)
{
    const FrFunc *fn = p->s->b->fn;
    FR_PUSH(p->s->scratch, p->loads, load);
    FR_EACH (ref, fr_block(fn, p->iterations.exit)->insts) {
        const FrInst *store = fr_inst(fn, *ref);
        if (is_record_access(p, store, FR_OP_STORE) &&
            offset_in_record(fn, store) == offset_in_record(fn, fr_inst(fn, load)))
            FR_PUSH(p->s->scratch, p->results, store->args[2]);
    }
}

static bool find_fold(Prange *p)
{
    const FrFunc *fn = p->s->b->fn;
    if (!fr_calls(fr_inst(fn, p->list), "fr_rt_list_new") ||
        !fr_equals_int(fn, fr_inst(fn, p->list)->args[1], 0) ||
        !find_loop(p->s, p->after, &p->fold))
        return false;
    p->fold.exit = fr_split_edge(p->s->b->fn, p->fold.header, p->fold.exit);
    FR_EACH (ref, fr_block(fn, fr_block(fn, p->fold.header)->succs[0])->insts)
        if (is_record_access(p, fr_inst(fn, *ref), FR_OP_LOAD))
            pair_with_store(p, *ref);
    return p->loads.n == p->fold.carried.n && p->results.n == p->loads.n;
}

static bool recognise(Prange *p, const FrInst *nchunks)
{
    const FrFunc *fn = p->s->b->fn;
    if (!fr_calls(nchunks, "fr_rt_chunks") || !find_loop(p->s, p->chunk, &p->iterations) ||
        fr_terminator(fn, p->iterations.exit)->op != FR_OP_JOIN)
        return false;
    p->count = nchunks->args[0];
    FR_EACH (ref, fr_block(fn, p->iterations.exit)->insts)
        if (fr_inst(fn, *ref)->op == FR_OP_STORE)
            p->list = fr_inst(fn, *ref)->args[0];
    return !p->list || find_fold(p);
}

static void become(FrInst *inst, FrOp op, FrRef x)
{
    inst->op = op;
    inst->flags = 0;
    inst->imm.i = 0;
    inst->nargs = 1;
    inst->args[0] = x;
}

/* The host runs what came before a chunk's loop, which may be used in it, as if for one chunk. */
static void drop_chunks(const Prange *p, FrRef *by)
{
    FrBuilder *b = p->s->b;
    FrFunc *fn = b->fn;
    FrRef nchunks = fr_terminator(fn, b->block)->args[0];
    become(fr_inst(fn, nchunks), FR_OP_CONVERT, fr_i64(b, 1));
    fr_block(fn, b->block)->insts.n--;
    fr_remove_edge(fn, b->block, p->chunk);
    fr_remove_edge(fn, b->block, p->after);
    FrRefs *insts = &fr_block(fn, p->chunk)->insts;
    for (const FrRef *ref = insts->at; ref + 1 < insts->at + insts->n; ref++) {
        fr_append_inst(fn, b->block, *ref);
        if (fr_inst(fn, *ref)->op == FR_OP_CHUNK)
            by[*ref] = fr_i64(b, 0);
    }
    /* Its check for memory passes, and nothing else is left to use it. */
    if (p->list)
        become(fr_inst(fn, p->list), FR_OP_CONVERT, fr_i64(b, 1));
}

static FrRef *identities(const Prange *p)
{
    FrRef *parts = fr_copy(p->s->scratch, p->results.at, p->results.n * sizeof *parts);
    for (uint32_t i = 0; i < p->results.n; i++)
        for (uint32_t k = 0; k < p->iterations.carried.n; k++)
            if (p->results.at[i] == p->iterations.carried.at[k])
                parts[i] = p->iterations.initial.at[k];
    return parts;
}

static void cut_operator(const Prange *p, FrWork *work)
{
    const FrSite *s = p->s;
    FrOpenClosure body = fr_open_closure(s->b, 0, work->item);
    unroll_once(s, &p->fold, fr_i64(s->b, 0), body.params.at);
    FR_EACH (load, p->loads)
        FR_PUSH(s->b->fn->arena, body.params, *load);
    work->combine = fr_cut_closure(&body, "combine", p->fold.carried.at, p->loads.n, s->scratch).fn;
}

static FrWork cut_loops(const Prange *p)
{
    const FrSite *s = p->s;
    FrWork work = {.op = FR_OP_SEG_MAP, .rank = 1, .item = fr_none};
    work.name = fr_name_operation(s, "prange");
    work.extents = fr_copy(s->scratch, &p->count, sizeof p->count);
    FrOpenClosure body = fr_open_closure(s->b, 1, fr_none);
    unroll_once(s, &p->iterations, body.params.at[0], p->iterations.initial.at);
    work.body = fr_cut_closure(&body, work.name, p->results.at, p->results.n, s->scratch);
    *fr_block(s->b->fn, p->chunk) = *fr_block(s->b->fn, p->iterations.exit) = (FrBlock){0};
    if (p->results.n) {
        const FrType **types = FR_NEW(s->scratch, const FrType *, p->results.n);
        for (uint32_t i = 0; i < p->results.n; i++)
            types[i] = fr_type_of(s->b->fn, p->results.at[i]);
        work.op = FR_OP_SEG_REDUCE;
        work.ninner = 1;
        work.item = fr_tuple_type(types, p->results.n);
        work.identity = identities(p);
    }
    if (p->list)
        cut_operator(p, &work);
    work.combine = p->results.n ? work.combine : NULL;
    return work;
}

/* The most points in a sink of the body, or 0 if it has none. */
static FrRef longest_row(const FrSite *s, const FrClosure *body)
{
    FrRef longest = 0;
    FR_EACH (block, body->fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            if (!fr_is_sink(fr_inst(body->fn, *ref)))
                continue;
            FrSpace space = fr_sink_space(body->fn, fr_inst(body->fn, *ref));
            FrRef points = fr_i64(s->b, 1);
            for (uint32_t axis = 0; axis < space.rank; axis++) {
                FrRef extent = fr_lift_bound(s->b, body, space.shape[axis], s->scratch);
                points = fr_binary(s->b, FR_OP_MUL, points,
                                   extent ? extent : fr_i64(s->b, UNKNOWN_LENGTH));
            }
            longest = longest ? fr_binary(s->b, FR_OP_MAX, longest, points) : points;
        }
    }
    return longest;
}

static void run_versions(const FrSite *s, const FrWork *work, FrRef length)
{
    FrVersions versions = fr_begin_versions(s, work, work->extents[0], length);
    for (FrVersion version = 0; version < FR_VERSION_COUNT; version++) {
        s->b->block = versions.starts[version];
        fr_run_iterations(s, *work, version);
        fr_jump(s->b, versions.after);
    }
    s->b->block = versions.after;
}

static void run_loop(const Prange *p, FrWork *work, FrRef *by)
{
    const FrSite *s = p->s;
    FrCells result = work->combine ? fr_store_in_cell(s, work) : (FrCells){.item = fr_none};
    FrRef length = longest_row(s, &work->body);
    if (length) {
        run_versions(s, work, length);
    } else {
        fr_segment_body(s, work->body.fn, FR_IN_THREAD);
        fr_find_histogram(s, work);
        fr_run_work(s, work);
    }
    if (!work->combine)
        return;
    const FrRef *totals = fr_combine_items(s, work, p->fold.initial.at,
                                           fr_read_cell(s, FR_OP_FETCH, &result, fr_i64(s->b, 0)));
    for (uint32_t i = 0; i < p->fold.carried.n; i++)
        by[p->fold.carried.at[i]] = totals[i];
}

void fr_segment_fork(const FrSite *s, FrRef *by)
{
    FrFunc *fn = s->b->fn;
    const FrBlock *block = fr_block(fn, s->b->block);
    Prange p = {.s = s, .chunk = block->succs[0], .after = block->succs[1]};
    if (!recognise(&p, fr_inst(fn, fr_terminator(fn, s->b->block)->args[0]))) {
        fr_refuse_offload(s->offload, s->b->span,
                          "run this prange loop; its reductions must be of numbers");
        return;
    }
    drop_chunks(&p, by);
    FrWork work = cut_loops(&p);
    run_loop(&p, &work, by);
    fr_jump(s->b, p.after);
    if (p.list)
        fr_add_edge(fn, p.after, p.fold.exit);
}
