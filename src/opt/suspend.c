/* A value that is live across a SUSPEND gets a stack slot, which is copied to the frame and back.
 * LLVM turns the slots into registers again, so loops between yields lose nothing. */
#include "opt/suspend.h"

#include "opt/rewrite.h"
#include "runtime/abi.h"

typedef struct {
    FrBlockId before, after;
    FrRefs live;
    bool *has_inner; /* by local generator: it may be under way */
} Pause;

typedef struct {
    FrBuilder b;
    FrArena *scratch;
    FrCfg cfg;
    FR_VEC(Pause) pauses;
    Pause **pause_before; /* by block, or NULL */
    const FrLocalGenerators *inner;
    uint32_t first_inner_slot;
    FrRef frame, stack;
    uint32_t *slot; /* by ref: its place in the frame and in `stack`, or 0 */
    uint32_t nslotted;
} Cutter;

static void find_pauses(Cutter *c)
{
    FrFunc *fn = c->b.fn;
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        FrRefs *insts = &fr_block(fn, id)->insts;
        for (uint32_t at = 0; at < insts->n; at++) {
            if (fr_inst(fn, insts->at[at])->op != FR_OP_SUSPEND)
                continue;
            Pause pause = {.before = id, .after = fr_split_block(fn, id, at + 1)};
            insts->n--;
            c->b.block = id;
            fr_jump(&c->b, pause.after);
            FR_PUSH(c->scratch, c->pauses, pause);
        }
    }
}

/* Gives what stands for a value in the builder's block, which is rebuilt from the block `home`. */
typedef FrRef Substitute(Cutter *c, FrRef value, FrBlockId home);

static void substitute_in(Cutter *c, FrBlockId id, Substitute *substitute)
{
    FrFunc *fn = c->b.fn;
    FrBlock *block = fr_block(fn, id);
    FrRefs old = block->insts;
    block->insts = (FrRefs){0};
    c->b.block = id;
    FR_EACH (ref, old) {
        FrInst *inst = fr_inst(fn, *ref);
        for (uint32_t i = 0; i < inst->nargs && inst->op != FR_OP_PHI; i++)
            inst->args[i] = substitute(c, inst->args[i], id);
        for (uint32_t i = 0; i < block->nsuccs && ref == old.at + old.n - 1; i++) {
            FrBlockId succ = block->succs[i];
            uint32_t edge = fr_pred_index(fn, succ, id), nphis = fr_count_phis(fn, succ);
            for (uint32_t k = 0; k < nphis; k++) {
                FrRef *input = &fr_inst(fn, fr_block(fn, succ)->insts.at[k])->args[edge];
                *input = substitute(c, *input, id);
            }
        }
        fr_append_inst(fn, id, *ref);
    }
}

static bool is_in_call_frame(const FrFunc *fn, FrRef address)
{
    FrOp base = fr_inst(fn, fr_base_of(fn, address))->op;
    return base == FR_OP_STACK || base == FR_OP_PARAM;
}

/* The stack and the parameters are elsewhere at each call, so no address in them may be saved. */
static FrRef compute_again(Cutter *c, FrRef value, FrBlockId home)
{
    const FrInst *inst = fr_inst(c->b.fn, value);
    if (inst->op != FR_OP_OFFSET || inst->block == home || !is_in_call_frame(c->b.fn, value))
        return value;
    return fr_offset(&c->b, compute_again(c, inst->args[0], home), inst->args[1], inst->args[2]);
}

static FrRef reload(Cutter *c, FrRef value, FrBlockId home)
{
    const FrInst *inst = fr_inst(c->b.fn, value);
    if (value >= c->nslotted || !c->slot[value] || inst->block == home)
        return value;
    return fr_load_slot(&c->b, c->stack, c->slot[value], inst->type, inst->flags & FR_EXTENT);
}

/* By ref: the other blocks that use it. A phi uses its operands in its predecessors. */
static FrBlockIds *find_far_uses(const Cutter *c)
{
    const FrFunc *fn = c->b.fn;
    FrBlockIds *uses = FR_NEW(c->scratch, FrBlockIds, fn->insts.n);
    FR_EACH (id, c->cfg.order) {
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++) {
                FrBlockId user = inst->op == FR_OP_PHI ? fr_block(fn, *id)->preds.at[i] : *id;
                FrBlockId home = fr_inst(fn, inst->args[i])->block;
                if (home != FR_NO_BLOCK && home != user)
                    FR_PUSH(c->scratch, uses[inst->args[i]], user);
            }
        }
    }
    return uses;
}

static void keep_across(Cutter *c, Pause *pause, FrRef value)
{
    FrFunc *fn = c->b.fn;
    FR_PUSH(c->scratch, pause->live, value);
    if (!c->slot[value]) {
        c->slot[value] = fn->frame.n;
        FR_PUSH(fn->arena, fn->frame, fr_type_of(fn, value));
    }
}

/* Marks the blocks that the value is live into, walking back from `pending`. */
static void mark_live(Cutter *c, FrRef value, FrBlockIds pending, FrRef *marks)
{
    FrBlockId home = fr_inst(c->b.fn, value)->block;
    while (pending.n > 0) {
        FrBlockId id = pending.at[--pending.n];
        if (id == home || marks[id] == value)
            continue;
        marks[id] = value;
        if (c->pause_before[id])
            keep_across(c, c->pause_before[id], value);
        FR_EACH (pred, fr_block(c->b.fn, id)->preds)
            FR_PUSH(c->scratch, pending, *pred);
    }
}

static void assign_slots(Cutter *c)
{
    FrFunc *fn = c->b.fn;
    const FrBlockIds *uses = find_far_uses(c);
    FrRef *marks = FR_NEW(c->scratch, FrRef, fn->blocks.n);
    c->nslotted = fn->insts.n;
    c->slot = FR_NEW(c->scratch, uint32_t, c->nslotted);
    c->pause_before = FR_NEW(c->scratch, Pause *, fn->blocks.n);
    FR_EACH (pause, c->pauses)
        c->pause_before[pause->after] = pause;
    for (FrRef ref = 1; ref < c->nslotted; ref++)
        mark_live(c, ref, uses[ref], marks);
    c->stack = fr_stack(&c->b, fn->frame.n);
}

/* The position of the first block that begins a loop, or else the number of blocks. */
static uint32_t find_first_loop(const Cutter *c)
{
    for (uint32_t at = 0; at < c->cfg.order.n; at++)
        FR_EACH (pred, fr_block(c->b.fn, c->cfg.order.at[at])->preds)
            if (c->cfg.position[*pred] >= at)
                return at;
    return c->cfg.order.n;
}

static void copy_slot(Cutter *c, FrRef from, FrRef to, FrRef value)
{
    uint32_t slot = c->slot[value];
    fr_store_slot(&c->b, to, slot, fr_load_slot(&c->b, from, slot, c->b.fn->frame.at[slot], 0));
}

static void make_room_for_inner(Cutter *c)
{
    FrFunc *fn = c->b.fn;
    c->first_inner_slot = fn->frame.n;
    FR_EACH (inner, *c->inner)
        FR_EACH (type, (*inner)->resume->frame)
            FR_PUSH(fn->arena, fn->frame, *type);
    FR_EACH (pause, c->pauses) {
        pause->has_inner = FR_NEW(c->scratch, bool, c->inner->n);
        for (uint32_t i = 0; i < c->inner->n; i++)
            pause->has_inner[i] = fr_dominates(
                &c->cfg, fr_inst(fn, c->inner->at[i]->first_store)->block, pause->before);
    }
}

static void copy_inner(Cutter *c, const Pause *pause, bool is_saving)
{
    enum { HEAD = offsetof(FrGenerator, frame) / sizeof(FrSlot) };
    uint32_t first = c->first_inner_slot;
    for (uint32_t k = 0; k < c->inner->n; first += c->inner->at[k++]->resume->frame.n) {
        const FrLocalGenerator *inner = c->inner->at[k];
        for (uint32_t i = 0; pause->has_inner[k] && i < inner->resume->frame.n; i++) {
            FrRef slots[] = {c->frame, inner->memory};
            uint32_t places[] = {first + i, HEAD + i};
            FrRef value = fr_load_slot(&c->b, slots[is_saving], places[is_saving],
                                       inner->resume->frame.at[i], 0);
            fr_store_slot(&c->b, slots[!is_saving], places[!is_saving], value);
        }
    }
}

/* What is set before any loop goes to the frame at once, and the rest at each pause. */
static void save_values(Cutter *c)
{
    FrFunc *fn = c->b.fn;
    bool *is_saved = FR_NEW(c->scratch, bool, c->nslotted);
    uint32_t first_loop = find_first_loop(c);
    for (FrRef ref = 1; ref < c->nslotted; ref++) {
        if (!c->slot[ref])
            continue;
        is_saved[ref] = c->cfg.position[fr_inst(fn, ref)->block] < first_loop;
        FrRef last = fr_reopen(&c->b, fr_inst(fn, ref)->block);
        fr_store_slot(&c->b, c->stack, c->slot[ref], ref);
        if (is_saved[ref])
            fr_store_slot(&c->b, c->frame, c->slot[ref], ref);
        fr_append_inst(fn, c->b.block, last);
    }
    FR_EACH (pause, c->pauses) {
        fr_reopen(&c->b, pause->before);
        fr_remove_edge(fn, pause->before, pause->after);
        FR_EACH (value, pause->live)
            if (!is_saved[*value])
                copy_slot(c, c->stack, c->frame, *value);
        copy_inner(c, pause, true);
        fr_store_slot(&c->b, c->frame, FR_STATE, fr_i64(&c->b, pause - c->pauses.at + 1));
        fr_return_success(&c->b);
    }
}

static void go_to_if(Cutter *c, FrRef state, int64_t wanted, FrBlockId target)
{
    FrBlockId otherwise = fr_new_block(c->b.fn);
    fr_branch(&c->b, fr_binary_int(&c->b, FR_OP_EQ, state, wanted), target, otherwise);
    c->b.block = otherwise;
}

/* It counts as finished while it runs, so that only a pause need set the state. */
static void add_dispatch(Cutter *c)
{
    FrFunc *fn = c->b.fn;
    FrBlockId start = fr_split_block(fn, 0, 0);
    c->b.block = 0;
    FrRef state = fr_load_slot(&c->b, c->frame, FR_STATE, fr_int64, 0);
    fr_store_slot(&c->b, c->frame, FR_STATE, fr_i64(&c->b, FR_FINISHED));
    FR_EACH (pause, c->pauses) {
        FrBlockId restore = fr_new_block(fn);
        go_to_if(c, state, pause - c->pauses.at + 1, restore);
        FrBlockId next = c->b.block;
        c->b.block = restore;
        FR_EACH (value, pause->live)
            copy_slot(c, c->frame, c->stack, *value);
        copy_inner(c, pause, false);
        fr_jump(&c->b, pause->after);
        c->b.block = next;
    }
    go_to_if(c, state, FR_UNSTARTED, start);
    fr_return_success(&c->b);
}

static void translate_faults(Cutter *c)
{
    FR_EACH (id, c->cfg.order) {
        FrInst *last = fr_terminator(c->b.fn, *id);
        if (last->op != FR_OP_RETURN || fr_equals_int(c->b.fn, last->args[0], 0))
            continue;
        FrRef end = fr_reopen(&c->b, *id);
        last->args[0] = FR_EMIT(&c->b, CALL_C, fr_pointer, .imm.text = "fr_host_leave_generator",
                                FR_ARGS(last->args[0]));
        fr_append_inst(c->b.fn, *id, end);
    }
}

void fr_cut_generator(FrFunc *fn, const FrLocalGenerators *inner, FrArena *scratch)
{
    Cutter c = {.b = {.fn = fn}, .scratch = scratch, .inner = inner, .frame = fn->params.at[0]};
    find_pauses(&c);
    c.cfg = fr_analyse_cfg(fn, scratch);
    translate_faults(&c);
    FR_EACH (id, c.cfg.order)
        substitute_in(&c, *id, compute_again);
    assign_slots(&c);
    FR_EACH (id, c.cfg.order)
        substitute_in(&c, *id, reload);
    make_room_for_inner(&c);
    save_values(&c);
    add_dispatch(&c);
}
