/* An array that stays local goes on the stack if it is known to be small. In a loop, it also does
 * whenever it turns out to be. */
#include "ir/loop_tree.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/uses.h"
#include "runtime/abi.h"

enum { MOST_KNOWN_BYTES = 1024, GUESSED_BYTES = 256, MOST_BYTES_IN_A_FRAME = 8192 };

typedef struct {
    FrFunc *fn;
    const FrRefs *users;
    FrReplacements moved;
    int64_t bytes_left;
} Placer;

/* Only the pointer to the data may be derived from the owner. */
static bool can_move(const Placer *p, FrRef ref)
{
    const FrInst *inst = fr_inst(p->fn, ref);
    if (inst->op != FR_OP_ALLOCATE || inst->imm.i == 0 || !fr_stays_local(p->fn, p->users, ref))
        return false;
    FR_EACH (user, p->users[ref]) {
        const FrInst *use = fr_inst(p->fn, *user);
        if (use->op == FR_OP_OFFSET && !fr_equals_int(p->fn, use->args[1], FR_DATA_OFFSET))
            return false;
    }
    return true;
}

static FrRef take_stack(Placer *p, FrBuilder *b, const FrInst *allocation, int64_t bytes)
{
    int64_t nslots = (bytes + (int64_t)sizeof(FrSlot) - 1) / (int64_t)sizeof(FrSlot);
    FrRef data = fr_stack(b, nslots);
    p->bytes_left -= bytes;
    if (allocation->flags & FR_ZEROED)
        FR_EMIT(b, CALL_C, fr_pointer, .imm.text = "memset",
                FR_ARGS(data, fr_zero(b->fn, fr_int32), fr_i64(b, bytes)));
    return data;
}

static void move(Placer *p, FrRef ref, FrRef owner, FrRef data)
{
    p->moved.by[ref] = owner;
    FR_EACH (user, p->users[ref])
        if (fr_inst(p->fn, *user)->op == FR_OP_OFFSET)
            p->moved.by[*user] = data;
}

static void choose_at_run_time(Placer *p, FrBuilder *b, FrRef ref)
{
    const FrInst *inst = fr_inst(p->fn, ref);
    FrBlockId small = fr_new_block(b->fn), large = fr_new_block(b->fn), done = fr_new_block(b->fn);
    FrRef count = fr_convert(b, inst->args[0], fr_uint64);
    fr_branch(b, fr_binary_int(b, FR_OP_LE, count, GUESSED_BYTES / inst->imm.i), small, large);
    b->block = small;
    FrRef on_stack = take_stack(p, b, inst, GUESSED_BYTES);
    fr_jump(b, done);
    b->block = large;
    FrRef owner = fr_emit(b, *inst), on_heap = fr_offset_bytes(b, owner, FR_DATA_OFFSET);
    fr_remember(b->fn->notes, fr_inst(b->fn, owner), "an array, unless it fits on the stack");
    fr_jump(b, done);
    b->block = done;
    owner = fr_merge(b, fr_zero(b->fn, fr_owner), owner);
    fr_inst(b->fn, owner)->flags |= FR_OR_STACK;
    move(p, ref, owner, fr_merge(b, on_stack, on_heap));
}

/* Says whether the allocation is gone. */
static bool place(Placer *p, FrBuilder *b, FrRef ref, bool is_in_loop)
{
    const FrInst *inst = fr_inst(p->fn, ref);
    int64_t count = 0;
    if (p->bytes_left <= 0 || !can_move(p, ref))
        return false;
    b->span = inst->span;
    if (!fr_is_int(p->fn, inst->args[0], &count)) {
        if (is_in_loop)
            choose_at_run_time(p, b, ref);
        return is_in_loop;
    }
    if (count < 0 || count > MOST_KNOWN_BYTES / inst->imm.i)
        return false;
    move(p, ref, fr_zero(p->fn, fr_owner), take_stack(p, b, inst, count * inst->imm.i));
    return true;
}

void fr_place_on_stack(FrFunc *fn, FrArena *scratch)
{
    /* A generator's stack does not outlast a yield. */
    if (fn->is_generator || !fr_contains_op(fn, FR_OP_ALLOCATE))
        return;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrLoopTree loops = fr_find_loop_tree(fn, &cfg, scratch);
    Placer p = {fn, fr_find_users(fn, scratch), fr_new_replacements(fn, scratch),
                MOST_BYTES_IN_A_FRAME};
    FR_EACH (id, cfg.order) {
        FrOpenBlock open = fr_open_block(fn, *id);
        FrBuilder b = {.fn = fn, .block = *id};
        for (uint32_t at = 0; at + 1 < open.old.insts.n; at++)
            if (!place(&p, &b, open.old.insts.at[at], loops.innermost[*id] != NULL))
                fr_append_inst(fn, b.block, open.old.insts.at[at]);
        fr_close_block(fn, &open, b.block);
    }
    fr_apply_replacements(&p.moved);
}
