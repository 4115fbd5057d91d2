#include "loops/counted.h"

#include "opt/polls.h"

/* These keep the time spent in proportion to the function's size. */
enum { MOST_CHANGES = 24, MOST_LOOP_SIZE = 400 };

bool fr_loop_defines(const FrNests *n, const FrCounted *loop, FrRef ref)
{
    return fr_is_made_in(n->fn, loop->node, ref);
}

const FrCounted *fr_counted_by(const FrNests *n, FrRef phi, FrBlockId user)
{
    FrBlockId header = fr_inst(n->fn, phi)->block;
    if (header >= n->nblocks || header == user || !n->tree.innermost[header])
        return NULL;
    const FrCounted *loop = &n->loops[n->tree.innermost[header]->index];
    return loop->is_plain && loop->counter.phi == phi && fr_is_in_loop(loop->node, user) ? loop
                                                                                         : NULL;
}

bool fr_is_one_pass(const FrNests *n, const FrCounted *loop)
{
    return !loop->inner && fr_is_light_pass(n->fn, &loop->blocks) &&
           fr_is_bounded_by_memory(n->fn, &n->cfg, loop->node, &loop->counter);
}

/* Finding */

static bool find_ends(const FrFunc *fn, FrCounted *loop)
{
    const FrCounter *counter = &loop->counter;
    const FrBlock *header = fr_block(fn, loop->node->header);
    if (header->preds.n != 2 || !fr_find_counter(fn, loop->node, &loop->counter) ||
        counter->test != loop->node->header || fr_inst(fn, counter->comparison)->op != FR_OP_LT)
        return false;
    loop->entry = (uint32_t)fr_only_entry(fn, loop->node);
    loop->latch = header->preds.at[!loop->entry];
    const FrInst *phi = fr_inst(fn, counter->phi), *next = fr_inst(fn, phi->args[!loop->entry]);
    loop->first = phi->args[loop->entry];
    if (next->op != FR_OP_ADD || !fr_equals_int(fn, next->args[1], 1))
        return false;
    if (counter->moving == counter->phi)
        return true;
    const FrInst *moving = fr_inst(fn, counter->moving);
    loop->origin = moving->args[moving->args[0] == counter->phi];
    return moving->flags & FR_NO_WRAP && counter->rises == (moving->op == FR_OP_ADD);
}

static bool take_inst(const FrNests *n, FrCounted *loop, FrRef ref)
{
    const FrInst *inst = fr_inst(n->fn, ref);
    switch (inst->op) {
    case FR_OP_LOAD:
    case FR_OP_STORE:
        FR_PUSH(n->scratch, loop->accesses, ref);
        return !(inst->flags & FR_OWNED) && inst->block != loop->node->header &&
               (inst->op == FR_OP_LOAD || fr_type_of(n->fn, inst->args[2]) != fr_owner);
    case FR_OP_CHECK:
        loop->has_checks = true;
        return true;
    case FR_OP_PHI:
    case FR_OP_JUMP:
    case FR_OP_BRANCH:
    case FR_OP_KEEP:
        return true;
    default:
        return fr_is_pure(inst);
    }
}

static bool take_block(const FrNests *n, FrCounted *loop, FrBlockId id)
{
    const FrRefs *insts = &fr_block(n->fn, id)->insts;
    loop->size += insts->n;
    if (loop->size > MOST_LOOP_SIZE ||
        (id != loop->node->header && fr_may_leave(n->fn, loop->node, id)))
        return false;
    FR_PUSH(n->scratch, loop->blocks, id);
    FR_EACH (ref, *insts)
        if (!take_inst(n, loop, *ref))
            return false;
    return true;
}

static void find_plain_loops(FrNests *n)
{
    n->loops = FR_NEW(n->scratch, FrCounted, n->tree.loops.n);
    FR_EACH (node, n->tree.loops) {
        FrCounted *loop = &n->loops[(*node)->index];
        loop->node = *node;
        loop->is_plain = loop->counts = find_ends(n->fn, loop);
        if (!(*node)->parent)
            continue;
        loop->parent = &n->loops[(*node)->parent->index];
        loop->parent->inner = loop;
    }
    FrBlockIds order = fr_dominator_order(&n->cfg, n->scratch);
    FR_EACH (id, order) {
        FrCounted *loop = n->tree.innermost[*id] ? &n->loops[n->tree.innermost[*id]->index] : NULL;
        for (; loop && loop->is_plain; loop = loop->parent)
            loop->is_plain = take_block(n, loop, *id);
    }
    for (uint32_t i = n->tree.loops.n; i-- > 0;)
        if (!n->loops[i].is_plain && n->loops[i].parent)
            n->loops[i].parent->is_plain = false;
}

bool fr_analyse_nests(FrNests *n)
{
    n->nblocks = n->fn->blocks.n;
    n->cfg = fr_analyse_cfg(n->fn, n->scratch);
    n->tree = fr_find_loop_tree(n->fn, &n->cfg, n->scratch);
    if (n->tree.loops.n == 0)
        return false;
    find_plain_loops(n);
    n->aliases = fr_analyse_aliases(n->fn, &n->cfg, n->scratch);
    return true;
}

static bool change_loops(FrFunc *fn, FrArena *scratch, FrLoopChange *change, bool must_be_plain)
{
    uint32_t nblocks = fn->blocks.n, nchanges = 0;
    bool *was_offered = FR_NEW(scratch, bool, nblocks);
    FrNests n = {.fn = fn, .scratch = scratch};
    for (bool changed = true; changed && nchanges < MOST_CHANGES && fr_analyse_nests(&n);) {
        changed = false;
        for (uint32_t i = 0; i < n.tree.loops.n && !changed; i++) {
            const FrCounted *loop = &n.loops[i];
            FrBlockId header = loop->node->header;
            if (header >= nblocks || was_offered[header] ||
                !(must_be_plain ? loop->is_plain : loop->counts) ||
                loop->node->flags & (FR_BUILT_IN | FR_SCALAR_LOOP | FR_BATCHED))
                continue;
            was_offered[header] = true;
            changed = change(&n, loop);
        }
        nchanges += changed;
    }
    return nchanges > 0;
}

bool fr_change_loops(FrFunc *fn, FrArena *scratch, FrLoopChange *change)
{
    return change_loops(fn, scratch, change, true);
}

bool fr_change_counted_loops(FrFunc *fn, FrArena *scratch, FrLoopChange *change)
{
    return change_loops(fn, scratch, change, false);
}

/* Invariants */

bool fr_is_invariant(const FrNests *n, const FrCounted *loop, FrRef ref)
{
    return fr_can_hoist(n->fn, loop->node, ref);
}

FrRef fr_copy_value(const FrNests *n, const FrCounted *loop, FrBuilder *b, FrRef *values, FrRef ref)
{
    if (!fr_loop_defines(n, loop, ref))
        return ref;
    if (values && values[ref])
        return values[ref];
    FrInst copy = *fr_inst(n->fn, ref);
    copy.args = fr_copy(n->scratch, copy.args, copy.nargs * sizeof *copy.args);
    for (uint32_t i = 0; i < copy.nargs; i++)
        copy.args[i] = fr_copy_value(n, loop, b, values, copy.args[i]);
    /* These were proved under the conditions in the loop. */
    copy.flags &= ~(FR_NO_WRAP | FR_EXTENT | FR_INDEPENDENT);
    FrRef value = fr_emit(b, copy);
    if (values)
        values[ref] = value;
    return value;
}

FrRef fr_hoist(const FrNests *n, const FrCounted *loop, FrBuilder *b, FrRef ref)
{
    return fr_copy_value(n, loop, b, NULL, ref);
}

bool fr_has_invariant_ends(const FrNests *n, const FrCounted *loop, const FrCounted *around)
{
    return fr_is_invariant(n, around, loop->first) &&
           fr_is_invariant(n, around, loop->counter.bound) &&
           (!loop->origin || fr_is_invariant(n, around, loop->origin));
}

FrRef fr_emit_trips(const FrNests *n, const FrCounted *loop, const FrCounted *around, FrBuilder *b)
{
    bool rises = loop->counter.rises;
    FrRef start = fr_hoist(n, around, b, loop->first);
    if (loop->origin)
        start = fr_binary(b, rises ? FR_OP_ADD : FR_OP_SUB, fr_hoist(n, around, b, loop->origin),
                          start);
    FrRef bound = fr_hoist(n, around, b, loop->counter.bound);
    FrRef low = rises ? start : bound, high = fr_binary(b, FR_OP_MAX, start, bound);
    FrRef trips = fr_convert(b, fr_binary(b, FR_OP_SUB, high, low), fr_uint64);
    return fr_convert(b, fr_binary_int(b, FR_OP_MIN, trips, INT64_MAX / 2), fr_int64);
}

/* Edges */

FrOpenBlock fr_open_edge(FrBuilder *b, FrBlockId from, FrBlockId to)
{
    b->block = fr_split_edge(b->fn, from, to);
    return fr_open_block(b->fn, b->block);
}

FrOpenBlock fr_open_entry(FrBuilder *b, const FrCounted *loop)
{
    FrBlockId header = loop->node->header;
    return fr_open_edge(b, fr_block(b->fn, header)->preds.at[loop->entry], header);
}

FrOpenBlock fr_open_exit(FrBuilder *b, const FrCounted *loop)
{
    FrBlockId header = loop->node->header;
    return fr_open_edge(b, header, fr_block(b->fn, header)->succs[1]);
}

FrBlockId fr_begin_strips(FrBuilder *b, const FrCounted *loop)
{
    FrFunc *fn = b->fn;
    FrBlockId header = loop->node->header, outer = fr_new_block(fn);
    fr_jump(b, outer);
    b->block = outer;
    for (uint32_t i = 0, count = fr_count_phis(fn, header); i < count; i++) {
        FrInst *inner = fr_inst(fn, fr_block(fn, header)->insts.at[i]);
        FrRef phi = fr_add_phi(fn, outer, inner->type);
        fr_add_operand(fn, phi, inner->args[loop->entry]);
        fr_add_operand(fn, phi, fr_block(fn, header)->insts.at[i]);
        inner->args[loop->entry] = phi;
    }
    return outer;
}

void fr_end_strip(FrBuilder *b, const FrCounted *loop, FrRef end, FrRef last)
{
    FrRef test = fr_reopen(b, loop->node->header);
    fr_inst(b->fn, test)->args[0] = fr_binary(b, FR_OP_LT, loop->counter.phi, end);
    fr_append_inst(b->fn, b->block, test);
    FrOpenBlock exit = fr_open_exit(b, loop);
    fr_close_block(b->fn, &exit, fr_begin_rare(b, fr_binary(b, FR_OP_EQ, end, last)));
}

void fr_repeat_strips(FrBuilder *b, FrBlockId header, FrFlags flags)
{
    fr_inst(b->fn, fr_jump(b, header))->flags |= FR_SCALAR_LOOP | flags;
}

FrRef fr_emit_last_count(const FrNests *n, const FrCounted *loop, FrBuilder *b)
{
    int64_t first = 0;
    if (!loop->origin && fr_is_int(n->fn, loop->first, &first) && first >= 0)
        return fr_binary(b, FR_OP_MAX, loop->first, loop->counter.bound);
    return fr_binary(b, FR_OP_ADD, loop->first, fr_emit_trips(n, loop, loop, b));
}
