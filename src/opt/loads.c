/* Merges loads that nothing can change in between. Ranges can then prove `items[i]` to be within
 * `len(items)`, and the arm of `if a[i] > most: most = a[i]` reads no memory. */
#include "opt/passes.h"
#include "opt/rewrite.h"

#include "base/map.h"

/* Lists' headers change only by stores that say so, and by calls. */
typedef enum { HEADERS, NUMBERS } Memory;

/* Names a state of that memory: the last change, or the terminator of a block where states meet. */
typedef struct {
    FrRef ref;
    uint32_t is_meeting;
} Epoch;

typedef struct {
    const FrFunc *fn;
    Memory memory;
    FrCfg cfg;
    Epoch *at_entry, *at_exit; /* by block */
    bool *loop_changes;        /* by block: it heads a loop that may change the memory */
} Epochs;

static bool reads(const FrInst *inst, Memory memory)
{
    if (inst->op != FR_OP_LOAD)
        return false;
    return inst->imm.i == FR_IN_HEADER ? memory == HEADERS
                                       : memory == NUMBERS && fr_is_real(inst->type);
}

static bool may_change(const FrInst *inst, Memory memory)
{
    if (inst->op == FR_OP_STORE)
        return memory == NUMBERS || inst->imm.i == FR_IN_HEADER;
    return (fr_op_info[inst->op].effects & FR_WRITES) && inst->op != FR_OP_RETAIN &&
           inst->op != FR_OP_RELEASE && inst->op != FR_OP_KEEP;
}

static bool are_same(Epoch a, Epoch b)
{
    return a.ref == b.ref && a.is_meeting == b.is_meeting;
}

static bool is_forward(const Epochs *e, FrBlockId from, FrBlockId to)
{
    return e->cfg.position[from] < e->cfg.position[to];
}

static Epoch epoch_at_entry(const Epochs *e, FrBlockId id)
{
    const FrBlock *block = fr_block(e->fn, id);
    const Epoch *first = NULL, meeting = {block->insts.at[block->insts.n - 1], true};
    FR_EACH (pred, block->preds) {
        /* A loop may be waiting for a signal handler, or a thread, to change a number. */
        if (!is_forward(e, *pred, id) && e->memory == NUMBERS)
            return meeting;
        if (!is_forward(e, *pred, id))
            continue;
        if (first && !are_same(*first, e->at_exit[*pred]))
            return meeting;
        first = &e->at_exit[*pred];
    }
    return first && !e->loop_changes[id] ? *first : meeting;
}

static void find_epochs(Epochs *e)
{
    FR_EACH (id, e->cfg.order) {
        e->at_exit[*id] = e->at_entry[*id] = epoch_at_entry(e, *id);
        FR_EACH (ref, fr_block(e->fn, *id)->insts)
            if (may_change(fr_inst(e->fn, *ref), e->memory))
                e->at_exit[*id] = (Epoch){*ref, false};
    }
}

/* Every loop is taken to change nothing until it is seen to. Says whether another one was. */
static bool find_changing_loops(Epochs *e)
{
    bool has_found = false;
    FR_EACH (id, e->cfg.order) {
        FR_EACH (pred, fr_block(e->fn, *id)->preds) {
            if (fr_is_reachable(&e->cfg, *pred) && !is_forward(e, *pred, *id) &&
                !e->loop_changes[*id] && !are_same(e->at_exit[*pred], e->at_entry[*id]))
                has_found = e->loop_changes[*id] = true;
        }
    }
    return has_found;
}

/* A generator's `finally` runs where it is released, and those places are not yet known. */
static bool may_merge(const FrFunc *fn, Memory memory, FrArena *scratch)
{
    bool *is_read = FR_NEW(scratch, bool, fn->insts.n), reads_again = false;
    for (FrRef ref = 1; ref < fn->insts.n; ref++) {
        const FrInst *inst = fr_inst(fn, ref);
        if (fr_calls(inst, "fr_rt_resume"))
            return false;
        if (!reads(inst, memory))
            continue;
        reads_again |= is_read[inst->args[1]];
        is_read[inst->args[1]] = true;
    }
    return reads_again;
}

static void merge(FrFunc *fn, Memory memory, FrArena *scratch)
{
    if (!may_merge(fn, memory, scratch))
        return;
    Epochs e = {
        .fn = fn,
        .memory = memory,
        .cfg = fr_analyse_cfg(fn, scratch),
        .at_entry = FR_NEW(scratch, Epoch, fn->blocks.n),
        .at_exit = FR_NEW(scratch, Epoch, fn->blocks.n),
        .loop_changes = FR_NEW(scratch, bool, fn->blocks.n),
    };
    do
        find_epochs(&e);
    while (memory == HEADERS && find_changing_loops(&e));

    FrReplacements merged = fr_new_replacements(fn, scratch);
    FrMap latest = {0};
    FrBlockIds order = fr_dominator_order(&e.cfg, scratch);
    FR_EACH (id, order) {
        Epoch epoch = e.at_entry[*id];
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (may_change(inst, memory))
                epoch = (Epoch){*ref, false};
            if (!reads(inst, memory))
                continue;
            const uint32_t key[] = {inst->args[1], epoch.ref, epoch.is_meeting};
            uint64_t *earlier = &fr_map_slot(scratch, &latest, key, sizeof key)->number;
            const FrInst *other = *earlier ? fr_inst(fn, (FrRef)*earlier) : NULL;
            if (other && other->type == inst->type && fr_dominates(&e.cfg, other->block, *id))
                merged.by[*ref] = (FrRef)*earlier;
            else
                *earlier = *ref;
        }
    }
    fr_apply_replacements(&merged);
}

void fr_merge_loads(FrFunc *fn, FrArena *scratch)
{
    merge(fn, HEADERS, scratch);
    merge(fn, NUMBERS, scratch);
}
