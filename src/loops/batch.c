/* Chooses the loops to batch, and gives each a way round its region; see batch.h. */
#include "loops/batch_emit.h"
#include "loops/passes.h"

/* In iterations of the loop. A pause doubles with each batch in a row that bails. */
enum { SHORTEST_PAUSE = FR_LANES / 2, LONGEST_PAUSE = 1024 };
/* In iterations of a masked loop for one lane. */
enum { MOST_CREDIT = 1 << 16, BATCH_DEBIT = 2 * FR_LANES };

typedef struct {
    const FrLoopNode *loop;
    int edge; /* among its header's predecessors */
} Entry;

/* What a loop carries from one iteration to the next, in slots. */
typedef struct {
    Entry first, each; /* where they are set, and where the loop starts */
    /* The lane to take next; FR_LANES if a batch is due; or above that by the iterations that are
     * to run alone first. */
    FrRef position;
    FrRef pause, credit;
} State;

typedef struct {
    FrBatchEmitter e;
    const FrBatch *batch;
    State state;
    FrRef *buffers; /* by result */
    FrBlockId alone, replay;
} Splicer;

static FrRef load(FrBuilder *b, FrRef slot)
{
    return fr_load_slot(b, slot, 0, fr_int64, 0);
}

/* The loop's test holds for this iteration, so the distance to its bound fits a uint64. */
static FrRef has_enough_iterations(Splicer *s)
{
    FrBuilder *b = &s->e.b;
    const FrCounter *counter = &s->batch->counter;
    int64_t step = fr_step_of(b->fn, s->batch->loop, counter->phi);
    FrRef low = counter->rises ? counter->moving : counter->bound;
    FrRef high = counter->rises ? counter->bound : counter->moving;
    FrRef distance = fr_convert(b, fr_binary(b, FR_OP_SUB, high, low), fr_uint64);
    FrRef needed = fr_int(b->fn, fr_uint64, (FR_LANES - 1) * (step < 0 ? -step : step));
    return fr_binary(b, fr_inst(b->fn, counter->comparison)->op, needed, distance);
}

/* Leaves the builder where a batch starts. */
static void emit_choice(Splicer *s)
{
    FrBuilder *b = &s->e.b;
    FrRef position = load(b, s->state.position), due = fr_i64(b, FR_LANES);
    fr_go_on_if(b, fr_binary(b, FR_OP_LE, due, position), s->replay);
    fr_store_slot(b, s->state.position, 0,
                  fr_binary(b, FR_OP_MAX, fr_binary_int(b, FR_OP_SUB, position, 1), due));
    fr_go_on_if(b, fr_binary(b, FR_OP_EQ, position, due), s->alone);
    fr_go_on_if(b, has_enough_iterations(s), s->alone);
    if (!s->batch->fewest_lanes)
        return;
    /* Masked loops that were short, or whose lanes were mostly idle, make the next batch bail. */
    FrRef credit = load(b, s->e.credit);
    FrRef capped = fr_binary_int(b, FR_OP_MIN, credit, MOST_CREDIT);
    capped = fr_binary_int(b, FR_OP_MAX, capped, 0);
    fr_store_slot(b, s->e.credit, 0, fr_binary_int(b, FR_OP_SUB, capped, BATCH_DEBIT));
    FrBlockId lost = fr_new_block(b->fn);
    fr_go_on_if(b, fr_binary(b, FR_OP_LE, fr_i64(b, 0), credit), lost);
    FrBuilder other = {b->fn, lost, b->span, 0};
    fr_store_slot(&other, s->e.credit, 0, fr_i64(b, 0));
    fr_store_slot(&other, s->state.pause, 0, fr_i64(b, LONGEST_PAUSE / FR_LANES));
    fr_jump(&other, s->e.bail);
}

static void emit_batch(Splicer *s)
{
    FrBuilder *b = &s->e.b;
    fr_begin_batch(&s->e);
    fr_emit_region(&s->e);
    for (uint32_t i = 0; i < s->batch->results.n; i++) {
        s->buffers[i] = fr_stack(b, FR_LANES);
        fr_store_slot(b, s->buffers[i], 0,
                      fr_each_lane(&s->e, s->batch->results.at[i], s->batch->end));
    }
    fr_store_slot(b, s->state.position, 0, fr_i64(b, 0));
    fr_store_slot(b, s->state.pause, 0, fr_i64(b, SHORTEST_PAUSE));
    fr_jump(b, s->replay);
}

static void emit_bail(Splicer *s)
{
    FrBuilder *b = &s->e.b;
    b->block = s->e.bail;
    if (fr_block(b->fn, b->block)->preds.n == 0)
        return;
    FrRef pause = load(b, s->state.pause);
    fr_store_slot(b, s->state.position, 0, fr_binary_int(b, FR_OP_ADD, pause, FR_LANES - 1));
    pause = fr_binary_int(b, FR_OP_MIN, fr_binary_int(b, FR_OP_MUL, pause, 2), LONGEST_PAUSE);
    fr_store_slot(b, s->state.pause, 0, pause);
    fr_jump(b, s->alone);
}

static void use_merged_results(const Splicer *s, const FrRefs *users, const FrRef *merged)
{
    FR_EACH (user, *users) {
        FrInst *inst = fr_inst(s->e.b.fn, *user);
        for (FrRef *arg = inst->args; arg < inst->args + inst->nargs; arg++)
            for (uint32_t i = 0; i < s->batch->results.n; i++)
                *arg = *arg == s->batch->results.at[i] ? merged[i] : *arg;
    }
}

/* The results of the scalar code and of the buffers meet at the region's end. */
static void emit_replay(Splicer *s, const FrRefs *outsiders)
{
    FrBuilder *b = &s->e.b;
    const FrBatch *batch = s->batch;
    FrRef *merged = FR_NEW(batch->all->scratch, FrRef, batch->results.n);
    FrBlockId rest = fr_split_block(b->fn, batch->end, batch->end_size);
    b->block = batch->end;
    fr_jump(b, rest);

    b->block = s->replay;
    FrRef lane = load(b, s->state.position);
    fr_store_slot(b, s->state.position, 0, fr_binary_int(b, FR_OP_ADD, lane, 1));
    for (uint32_t i = 0; i < batch->results.n; i++) {
        const FrType *type = fr_type_of(b->fn, batch->results.at[i]);
        FrRef address = fr_offset(b, s->buffers[i], lane, fr_i64(b, fr_size_of(type)));
        merged[i] = fr_load_slot(b, address, 0, type, 0);
    }
    fr_jump(b, rest);
    b->block = rest;
    for (uint32_t i = 0; i < batch->results.n; i++)
        merged[i] = fr_merge(b, batch->results.at[i], merged[i]);
    use_merged_results(s, outsiders, merged);
}

/* Takes the block's terminator off, and moves it to a new block. */
static FrBlockId detach_terminator(FrFunc *fn, FrBlockId id)
{
    return fr_split_block(fn, id, fr_block(fn, id)->insts.n - 1);
}

/* The outermost loop around this one, or itself, that all runs on one thread. */
static const FrLoopNode *widest_around(const FrBatcher *all, const FrLoopNode *loop)
{
    for (; loop->parent && fr_only_entry(all->fn, loop->parent) >= 0; loop = loop->parent)
        FR_EACH (id, all->blocks_of[loop->parent->index])
            if (fr_terminator(all->fn, *id)->op == FR_OP_FORK)
                return loop;
    return loop;
}

static Entry entry_of(const FrFunc *fn, const FrLoopNode *loop)
{
    return (Entry){loop, fr_only_entry(fn, loop)};
}

/* Gives the jump that must end the new block. */
static FrRef build_on(FrBuilder *b, Entry entry)
{
    FrBlockId header = entry.loop->header;
    b->span = entry.loop->span;
    return fr_reopen(b,
                     fr_split_edge(b->fn, fr_block(b->fn, header)->preds.at[entry.edge], header));
}

/* A short loop remembers from one run to the next that its batches do not pay. An exception may
 * have left results in the buffers. */
static void start_state(FrFunc *fn, const State *state)
{
    FrBuilder b = {.fn = fn};
    FrRef jump = build_on(&b, state->first);
    fr_store_slot(&b, state->position, 0, fr_i64(&b, FR_LANES));
    fr_store_slot(&b, state->pause, 0, fr_i64(&b, SHORTEST_PAUSE));
    fr_store_slot(&b, state->credit, 0, fr_i64(&b, 0));
    fr_append_inst(fn, b.block, jump);

    jump = build_on(&b, state->each);
    fr_store_slot(&b, state->position, 0,
                  fr_binary_int(&b, FR_OP_MAX, load(&b, state->position), FR_LANES));
    fr_append_inst(fn, b.block, jump);
}

static FrRefs list_outsiders(const FrBatch *batch)
{
    FrRefs outsiders = {0};
    FR_EACH (id, batch->all->blocks_of[batch->loop->index])
        FR_EACH (ref, fr_block(batch->fn, *id)->insts)
            if (!fr_is_in_region(batch, *ref))
                FR_PUSH(batch->all->scratch, outsiders, *ref);
    return outsiders;
}

/* An iteration's result must not depend on whether it is in a batch, and the region's own loops
 * run too seldom to be worth more work. */
static void mark_originals(const FrBatch *batch)
{
    FR_EACH (id, batch->blocks) {
        const FrLoopNode *loop = batch->all->tree.innermost[*id];
        if (fr_block(batch->fn, *id)->succs[0] == loop->header)
            fr_terminator(batch->fn, *id)->flags |=
                FR_BATCHED | (fr_unrolled_trips(batch, loop) ? 0 : FR_SHORT_LOOP);
    }
    FR_EACH (id, batch->all->blocks_of[batch->loop->index]) {
        FR_EACH (ref, fr_block(batch->fn, *id)->insts) {
            FrInst *inst = fr_inst(batch->fn, *ref);
            if (fr_calls_math(inst) &&
                (fr_is_in_region(batch, *ref) || batch->all->is_sliced[*ref]))
                inst->flags |= FR_BATCHED;
        }
    }
}

/* The new code is built before any edge changes, since the analyses know only the old ones. */
static State splice(const FrBatch *batch, FrLaneValue *values)
{
    FrFunc *fn = batch->fn;
    const FrLoopNode *loop = batch->loop;
    FrBlockId choice = fr_new_block(fn), start = batch->blocks.at[0];
    Splicer s = {.e = {batch, {fn, choice, loop->span, 0}, .values = values}, .batch = batch};
    FrBuilder *b = &s.e.b;
    s.e.bail = fr_new_block(fn);
    s.alone = fr_new_block(fn);
    s.replay = fr_new_block(fn);
    s.state = (State){entry_of(fn, widest_around(batch->all, loop)), entry_of(fn, loop),
                      fr_stack(b, 1), fr_stack(b, 1), fr_stack(b, 1)};
    s.e.credit = s.state.credit;
    s.buffers = FR_NEW(batch->all->scratch, FrRef, batch->results.n);
    FrRefs outsiders = list_outsiders(batch);
    mark_originals(batch);
    emit_choice(&s);
    emit_batch(&s);
    b->span = loop->span;
    emit_bail(&s);
    emit_replay(&s, &outsiders);

    b->block = s.alone;
    fr_jump(b, detach_terminator(fn, start));
    b->block = start;
    fr_jump(b, choice);
    return s.state;
}

static FrBlockIds *list_blocks_of_loops(const FrBatcher *all)
{
    FrBlockIds *lists = FR_NEW(all->scratch, FrBlockIds, all->tree.loops.n);
    FR_EACH (id, all->cfg.order)
        for (const FrLoopNode *loop = all->tree.innermost[*id]; loop; loop = loop->parent)
            FR_PUSH(all->scratch, lists[loop->index], *id);
    return lists;
}

static bool has_nest(const FrLoopTree *tree)
{
    FR_EACH (loop, tree->loops)
        if ((*loop)->parent)
            return true;
    return false;
}

void fr_batch_loops(FrFunc *fn, FrVectorUnit vectors, FrArena *scratch)
{
    /* A generator's stack does not outlast a yield. */
    if (fn->is_generator || fn->blocks.n == 0)
        return;
    FrBatcher all = {fn, scratch, vectors, .cfg = fr_analyse_cfg(fn, scratch)};
    all.tree = fr_find_loop_tree(fn, &all.cfg, scratch);
    if (!has_nest(&all.tree))
        return;
    all.aliases = fr_analyse_aliases(fn, &all.cfg, scratch);
    all.blocks_of = list_blocks_of_loops(&all);
    all.places = FR_NEW(scratch, uint8_t, fn->blocks.n);
    all.shapes = FR_NEW(scratch, FrShape, fn->insts.n);
    all.is_sliced = FR_NEW(scratch, bool, fn->insts.n);
    FrLaneValue *values = FR_NEW(scratch, FrLaneValue, fn->insts.n);
    bool *is_taken = FR_NEW(scratch, bool, all.tree.loops.n);
    FR_VEC(State) states = {0};
    FR_EACH (each, all.tree.loops) {
        const FrLoopNode *loop = *each;
        FrBatch batch = {.all = &all, .fn = fn, .loop = loop};
        is_taken[loop->index] = loop->parent && is_taken[loop->parent->index];
        if (is_taken[loop->index] || !fr_find_region(&batch))
            continue;
        is_taken[loop->index] = fr_find_shapes(&batch) && fr_batch_pays(&batch);
        if (is_taken[loop->index])
            FR_PUSH(scratch, states, splice(&batch, values));
        fr_forget_region(&batch);
    }
    FR_EACH (state, states)
        start_state(fn, state);
}
