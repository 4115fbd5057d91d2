/* The control flow of a batch. Where all lanes agree, branches stay as they are. A masked part
 * becomes one line of blocks, and each loop in it goes round while any lane does. */
#include "loops/batch_emit.h"

/* Masked loops do not poll for signals, since a call would cost them their registers. After so many
 * iterations the batch bails instead, to code that does. */
enum { MOST_MASKED_ITERATIONS = 1 << 20 };

typedef struct {
    FrRef mask; /* of the lanes that take it */
    FrRef slot; /* gathers them over all iterations, if it leaves a masked loop */
} Edge;

typedef struct {
    FrBatchEmitter *e;
    const FrBatch *batch;
    FrBuilder *b;
    FrRef fuel;      /* a slot with the iterations that masked loops have left */
    FrBlockId after; /* the masked loop at hand */
    /* All by place. */
    FrBlockId copies[FR_MOST_REGION_BLOCKS + 1];
    FrRef masks[FR_MOST_REGION_BLOCKS];
    Edge edges[FR_MOST_REGION_BLOCKS][2];
} Flow;

static const FrLoopNode *loop_of(const Flow *f, FrBlockId id)
{
    return f->batch->all->tree.innermost[id];
}

static bool varies(const Flow *f, FrRef ref)
{
    return f->batch->all->shapes[ref].spread == FR_VARYING;
}

static FrRefs phis_of(const Flow *f, FrBlockId id)
{
    return (FrRefs){fr_block(f->b->fn, id)->insts.at, fr_count_phis(f->b->fn, id), 0};
}

static void define_phi(Flow *f, FrRef phi, FrRef value)
{
    FrShape shape = f->batch->all->shapes[phi];
    f->e->values[phi].value = value;
    f->e->values[phi].step = shape.spread == FR_LINEAR ? fr_i64(f->b, shape.step) : 0;
}

static FrBlockId copy_of(Flow *f, FrBlockId id)
{
    FrFunc *fn = f->b->fn;
    FrBlockId *copy = &f->copies[fr_place_of(f->batch, id)];
    if (*copy)
        return *copy;
    *copy = fr_new_block(fn);
    FrRefs phis = phis_of(f, id);
    FR_EACH (phi, phis) {
        const FrType *type = fr_type_of(fn, *phi);
        define_phi(f, *phi, fr_add_phi(fn, *copy, varies(f, *phi) ? fr_lanes_type(type) : type));
    }
    return *copy;
}

static Edge *edge_of(Flow *f, FrBlockId from, FrBlockId to)
{
    return &f->edges[fr_place_of(f->batch, from)][fr_block(f->b->fn, from)->succs[0] != to];
}

static FrRef lanes_on_edge(Flow *f, FrBlockId from, FrBlockId to)
{
    const Edge *edge = edge_of(f, from, to);
    return edge->slot ? fr_load_lanes(f->b, edge->slot, fr_int64) : edge->mask;
}

/* What the phi gets from those of its predecessors that are in `sources`. */
static FrRef incoming(Flow *f, FrRef ref, FrBlockSet sources)
{
    const FrInst *phi = fr_inst(f->b->fn, ref);
    const FrBlockIds *preds = &fr_block(f->b->fn, phi->block)->preds;
    FrRef result = 0, only = 0;
    for (uint32_t i = 0; i < preds->n; i++) {
        if (!(sources & fr_block_bit(f->batch, preds->at[i])) || phi->args[i] == only)
            continue;
        FrRef value = varies(f, ref) ? fr_each_lane(f->e, phi->args[i], phi->block)
                                     : fr_lane_value(f->e, phi->args[i], phi->block).value;
        only = result ? 0 : phi->args[i];
        result = result ? fr_blend(f->b, lanes_on_edge(f, preds->at[i], phi->block), value, result)
                        : value;
    }
    return result;
}

/* Readies the phis for one more edge to the block's copy, and gives that. */
static FrBlockId enter(Flow *f, FrBlockId to, FrBlockSet sources)
{
    FrBlockId copy = copy_of(f, to);
    FrRefs phis = phis_of(f, to);
    for (uint32_t i = 0; i < phis.n; i++)
        fr_add_operand(f->b->fn, fr_block(f->b->fn, copy)->insts.at[i],
                       incoming(f, phis.at[i], sources));
    return copy;
}

/* Masked parts */

static FrRef lanes_from(Flow *f, FrBlockId to, FrBlockSet sources)
{
    FrRef mask = 0;
    FR_EACH (pred, fr_block(f->b->fn, to)->preds) {
        if (!(sources & fr_block_bit(f->batch, *pred)))
            continue;
        FrRef own = lanes_on_edge(f, *pred, to);
        mask = mask ? fr_binary(f->b, FR_OP_OR, mask, own) : own;
    }
    return mask;
}

static FrRef all_lanes(const Flow *f)
{
    return fr_int(f->b->fn, fr_lanes_type(fr_int64), -1);
}

/* Where the ways from a block all meet again, the same lanes are there. */
static FrRef mask_of(Flow *f, FrBlockId id)
{
    FrBlockId above = f->batch->all->cfg.idom[id];
    FrBlockSet beyond =
        fr_block_bit(f->batch, f->batch->end) | fr_block_bit(f->batch, loop_of(f, id)->header);
    if (loop_of(f, above) == loop_of(f, id) && !(fr_reach(f->batch, above, id) & beyond))
        return f->masks[fr_place_of(f->batch, above)];
    return lanes_from(f, id, ~(FrBlockSet)0);
}

static void gather_lanes(Flow *f, const Edge *edge)
{
    FrRef earlier = fr_load_lanes(f->b, edge->slot, fr_int64);
    fr_store_lanes(f->b, edge->slot, fr_binary(f->b, FR_OP_OR, earlier, edge->mask));
}

/* A uniform test that every iteration passes ends the loop for all of its lanes at once. */
static bool emit_common_exit(Flow *f, FrBlockId id)
{
    FrBuilder *b = f->b;
    const FrLoopNode *loop = loop_of(f, id);
    const FrCfg *cfg = &f->batch->all->cfg;
    if (!fr_is_masked(f->batch, loop->header) || !fr_may_leave(b->fn, loop, id) ||
        !fr_dominates(cfg, id, fr_above_latches(b->fn, cfg, loop)))
        return false;
    FrRef condition = fr_terminator(b->fn, id)->args[0];
    if (fr_shape_at(f->batch, condition, id).spread != FR_UNIFORM)
        return false;
    Edge *edges = f->edges[fr_place_of(f->batch, id)];
    FrBlockId ways[] = {fr_new_block(b->fn), fr_new_block(b->fn)};
    bool leaving = !edges[0].slot;
    edges[0].mask = edges[1].mask = f->masks[fr_place_of(f->batch, id)];
    fr_branch(b, fr_lane_value(f->e, condition, id).value, ways[0], ways[1]);
    b->block = ways[leaving];
    gather_lanes(f, &edges[leaving]);
    fr_jump(b, f->after);
    b->block = ways[!leaving];
    return true;
}

static void emit_masked_edges(Flow *f, FrBlockId id)
{
    const FrInst *last = fr_terminator(f->b->fn, id);
    FrRef mask = f->masks[fr_place_of(f->batch, id)];
    if (emit_common_exit(f, id))
        return;
    for (uint32_t i = 0; i < fr_block(f->b->fn, id)->nsuccs; i++) {
        Edge *edge = &f->edges[fr_place_of(f->batch, id)][i];
        edge->mask = mask ? mask : all_lanes(f);
        if (last->op == FR_OP_BRANCH)
            edge->mask =
                fr_narrow_mask(f->b, mask, fr_lane_value(f->e, last->args[0], id).value, i == 0);
        if (edge->slot)
            gather_lanes(f, edge);
    }
}

static void emit_instructions(Flow *f, FrBlockId id)
{
    const FrRefs *insts = &fr_block(f->b->fn, id)->insts;
    for (uint32_t at = fr_count_phis(f->b->fn, id); at + 1 < insts->n; at++)
        fr_emit_for_lanes(f->e, insts->at[at]);
    f->b->span = fr_terminator(f->b->fn, id)->span;
}

static bool needs_a_lane(const Flow *f, FrBlockId id)
{
    FR_EACH (ref, fr_block(f->b->fn, id)->insts)
        if (!fr_can_run_idle(f->batch, *ref))
            return true;
    return fr_is_costly_block(f->batch, id);
}

static void pass_on(Flow *f, FrRef first_new, FrRef *value)
{
    const FrInst *inst = fr_inst(f->b->fn, *value);
    if (*value >= first_new && inst->block != FR_NO_BLOCK && inst->type != fr_void)
        *value = fr_merge(f->b, fr_zero(f->b->fn, inst->type), *value);
}

static void emit_unless_idle(Flow *f, FrBlockId id)
{
    FrBuilder *b = f->b;
    FrBlockId work = fr_new_block(b->fn), after = fr_new_block(b->fn);
    fr_branch(b, fr_any_lane(b, f->e->mask), work, after);
    FrRef first_new = b->fn->insts.n;
    b->block = work;
    emit_instructions(f, id);
    fr_jump(b, after);
    b->block = after;
    FR_EACH (ref, fr_block(b->fn, id)->insts) {
        pass_on(f, first_new, &f->e->values[*ref].value);
        pass_on(f, first_new, &f->e->values[*ref].step);
    }
}

/* Its phis are defined already. */
static void emit_masked_block(Flow *f, FrBlockId id, FrRef mask)
{
    FrBuilder *b = f->b;
    f->e->mask = f->masks[fr_place_of(f->batch, id)] = mask;
    if (mask && id != loop_of(f, id)->header && needs_a_lane(f, id))
        emit_unless_idle(f, id);
    else
        emit_instructions(f, id);
    FR_EACH (ref, fr_block(b->fn, id)->insts) {
        FrRef kept = f->e->values[*ref].kept;
        if (kept)
            fr_store_lanes(b, kept,
                           fr_blend(b, mask, fr_each_lane(f->e, *ref, id),
                                    fr_load_lanes(b, kept, fr_type_of(b->fn, *ref))));
    }
    emit_masked_edges(f, id);
}

static FrBlockSet blocks_in(const Flow *f, const FrLoopNode *loop)
{
    FrBlockSet blocks = 0;
    FR_EACH (id, f->batch->all->blocks_of[loop->index])
        blocks |= fr_block_bit(f->batch, *id);
    return blocks;
}

/* An edge that leaves several loops is cleared before the outermost. */
static void clear_exits(Flow *f, const FrLoopNode *loop)
{
    FR_EACH (id, f->batch->all->blocks_of[loop->index]) {
        const FrBlock *block = fr_block(f->b->fn, *id);
        for (const FrBlockId *to = block->succs; to < block->succs + block->nsuccs; to++)
            if (!fr_is_in_loop(loop, *to) && fr_is_in_loop(loop->parent, *to))
                edge_of(f, *id, *to)->slot = fr_new_lanes_slot(f->b, fr_int64);
    }
}

static FrRef add_to_slot(FrBuilder *b, FrRef slot, FrRef amount)
{
    FrRef sum = fr_binary(b, FR_OP_ADD, fr_load_slot(b, slot, 0, fr_int64, 0), amount);
    fr_store_slot(b, slot, 0, sum);
    return sum;
}

static void count_active_lanes(Flow *f, FrRef mask)
{
    FrBuilder *b = f->b;
    FrRef bits = fr_lane_bits(b, mask);
    FrRef count = FR_EMIT(b, MATH, fr_int64, .imm.i = FR_MATH_POPCOUNT, FR_ARGS(bits));
    add_to_slot(b, f->e->credit, fr_binary_int(b, FR_OP_SUB, count, f->batch->fewest_lanes));
}

static void emit_masked_line(Flow *f, const FrLoopNode *loop, FrBlockSet blocks);

/* Its header has a lane whenever it runs. */
static void emit_masked_loop(Flow *f, const FrLoopNode *loop)
{
    FrBuilder *b = f->b;
    FrBlockSet inside = blocks_in(f, loop);
    FrBlockId before = fr_new_block(b->fn), again = fr_new_block(b->fn),
              after = fr_new_block(b->fn);
    clear_exits(f, loop);
    FrRef mask = lanes_from(f, loop->header, ~inside);
    fr_branch(b, fr_any_lane(b, mask), before, after);
    b->block = before;
    if (!fr_is_masked(f->batch, loop->parent->header))
        fr_store_slot(b, f->fuel, 0, fr_i64(b, MOST_MASKED_ITERATIONS));
    FrBlockId outer_after = f->after;
    f->after = after;
    FrBlockId header = enter(f, loop->header, ~inside);
    fr_jump(b, header);

    b->block = header;
    FrRef active = fr_add_phi(b->fn, header, fr_type_of(b->fn, mask));
    fr_add_operand(b->fn, active, mask);
    emit_masked_block(f, loop->header, active);
    emit_masked_line(f, loop, inside & ~fr_block_bit(f->batch, loop->header));
    mask = lanes_from(f, loop->header, inside);
    fr_branch(b, fr_any_lane(b, mask), again, after);

    b->block = again;
    b->span = loop->span;
    count_active_lanes(f, mask);
    fr_bail_unless(f->e, fr_binary_int(b, FR_OP_NE, add_to_slot(b, f->fuel, fr_i64(b, -1)), 0));
    fr_add_operand(b->fn, active, mask);
    fr_inst(b->fn, fr_jump(b, enter(f, loop->header, inside)))->flags |=
        FR_BATCHED | FR_SCALAR_LOOP | FR_BUILT_IN;
    b->block = after;
    f->after = outer_after;
}

static void emit_masked_line(Flow *f, const FrLoopNode *loop, FrBlockSet blocks)
{
    FR_EACH (id, f->batch->blocks) {
        const FrLoopNode *inner = loop_of(f, *id);
        if (!(blocks & fr_block_bit(f->batch, *id)))
            continue;
        if (inner == loop) {
            FrRefs phis = phis_of(f, *id);
            FR_EACH (phi, phis)
                define_phi(f, *phi, incoming(f, *phi, ~(FrBlockSet)0));
            emit_masked_block(f, *id, mask_of(f, *id));
        } else if (inner->parent == loop && inner->header == *id) {
            emit_masked_loop(f, inner);
        }
    }
}

static void keep_if_it_leaves(Flow *f, FrBlockSet blocks, FrRef ref, FrBlockId user)
{
    if (fr_has_left_loop(f->batch, ref, user) && !f->e->values[ref].kept &&
        blocks & fr_block_bit(f->batch, fr_inst(f->b->fn, ref)->block))
        f->e->values[ref].kept = fr_new_lanes_slot(f->b, fr_type_of(f->b->fn, ref));
}

static void make_room_for_last_values(Flow *f, FrBlockSet blocks)
{
    FR_EACH (id, f->batch->all->blocks_of[f->batch->loop->index]) {
        FR_EACH (ref, fr_block(f->b->fn, *id)->insts) {
            const FrInst *inst = fr_inst(f->b->fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                keep_if_it_leaves(f, blocks, inst->args[i], *id);
        }
    }
}

/* The region */

static void mark_back_edge(const Flow *f, FrRef jump, FrBlockId from, FrBlockId to)
{
    if (!fr_dominates(&f->batch->all->cfg, to, from))
        return;
    FrInst *inst = fr_inst(f->b->fn, jump);
    inst->flags |= FR_BATCHED | (loop_of(f, to)->flags & (FR_BUILT_IN | FR_UNROLLED));
    inst->flags |= fr_unrolled_trips(f->batch, loop_of(f, to)) ? 0 : FR_SCALAR_LOOP;
    inst->span = loop_of(f, to)->span;
}

static void emit_masked_part(Flow *f, FrBlockId entry, FrMaskedPart part)
{
    make_room_for_last_values(f, part.blocks);
    emit_masked_edges(f, entry);
    emit_masked_line(f, loop_of(f, entry), part.blocks);
    f->e->mask = 0;
    FrBlockId next = enter(f, part.join, part.blocks | fr_block_bit(f->batch, entry));
    mark_back_edge(f, fr_jump(f->b, next), entry, part.join);
}

static void emit_terminator(Flow *f, FrBlockId id)
{
    const FrBlock *block = fr_block(f->b->fn, id);
    const FrInst *last = fr_terminator(f->b->fn, id);
    FrBlockId to[2] = {0, 0};
    for (uint32_t i = 0; i < block->nsuccs; i++)
        to[i] = enter(f, block->succs[i], fr_block_bit(f->batch, id));
    FrRef jump = last->op == FR_OP_JUMP
                     ? fr_jump(f->b, to[0])
                     : fr_branch(f->b, fr_lane_value(f->e, last->args[0], id).value, to[0], to[1]);
    fr_inst(f->b->fn, jump)->flags |= last->flags & FR_LIKELY;
    for (uint32_t i = 0; i < block->nsuccs; i++)
        mark_back_edge(f, jump, id, block->succs[i]);
}

void fr_emit_region(FrBatchEmitter *e)
{
    const FrBatch *batch = e->batch;
    Flow *f = FR_NEW(batch->all->scratch, Flow, 1);
    f->e = e;
    f->batch = batch;
    f->b = &e->b;
    f->fuel = fr_stack(f->b, 1);
    FR_EACH (id, batch->blocks) {
        if (fr_is_masked(batch, *id))
            continue;
        if (id != batch->blocks.at) {
            e->b.block = copy_of(f, *id);
            emit_instructions(f, *id);
        }
        FrMaskedPart part = batch->parts[fr_place_of(batch, *id)];
        if (part.join)
            emit_masked_part(f, *id, part);
        else
            emit_terminator(f, *id);
    }
    e->b.block = copy_of(f, batch->end);
    for (uint32_t at = fr_count_phis(batch->fn, batch->end); at < batch->end_size; at++)
        fr_emit_for_lanes(e, fr_block(batch->fn, batch->end)->insts.at[at]);
}
