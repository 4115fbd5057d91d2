/* Merges the loads of a list's header that nothing can change in between, so that ranges can prove
 * `items[i]` to be within `len(items)`. */
#include "opt/passes.h"
#include "opt/rewrite.h"

#include "base/map.h"

/* Names a state of all headers: the last change, or the terminator of a block where states meet. */
typedef struct {
    FrRef ref;
    uint32_t is_meeting;
} Epoch;

typedef struct {
    const FrFunc *fn;
    FrCfg cfg;
    Epoch *at_entry, *at_exit; /* by block */
    bool *loop_changes;        /* by block: it heads a loop that may change a header */
} Epochs;

static bool is_in_header(const FrInst *inst, FrOp op)
{
    return inst->op == op && inst->imm.i == FR_IN_HEADER;
}

static bool may_change_header(const FrInst *inst)
{
    if (inst->op == FR_OP_STORE)
        return is_in_header(inst, FR_OP_STORE);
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
        if (!is_forward(e, *pred, id))
            continue;
        if (first && !are_same(*first, e->at_exit[*pred]))
            return meeting;
        first = &e->at_exit[*pred];
    }
    return first && !e->loop_changes[id] ? *first : meeting;
}

/* Takes every loop to change nothing until it is seen to. Says whether another one was. */
static bool find_epochs(Epochs *e)
{
    FR_EACH (id, e->cfg.order) {
        e->at_exit[*id] = e->at_entry[*id] = epoch_at_entry(e, *id);
        FR_EACH (ref, fr_block(e->fn, *id)->insts)
            if (may_change_header(fr_inst(e->fn, *ref)))
                e->at_exit[*id] = (Epoch){*ref, false};
    }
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
static bool may_merge(const FrFunc *fn)
{
    bool reads_a_header = false;
    for (FrRef ref = 1; ref < fn->insts.n; ref++) {
        if (fr_calls(fr_inst(fn, ref), "fr_rt_resume"))
            return false;
        reads_a_header |= is_in_header(fr_inst(fn, ref), FR_OP_LOAD);
    }
    return reads_a_header;
}

void fr_merge_header_loads(FrFunc *fn, FrArena *scratch)
{
    if (!may_merge(fn))
        return;
    Epochs e = {
        .fn = fn,
        .cfg = fr_analyse_cfg(fn, scratch),
        .at_entry = FR_NEW(scratch, Epoch, fn->blocks.n),
        .at_exit = FR_NEW(scratch, Epoch, fn->blocks.n),
        .loop_changes = FR_NEW(scratch, bool, fn->blocks.n),
    };
    while (find_epochs(&e))
        continue;

    FrReplacements merged = fr_new_replacements(fn, scratch);
    FrMap latest = {0};
    FrBlockIds order = fr_dominator_order(&e.cfg, scratch);
    FR_EACH (id, order) {
        Epoch epoch = e.at_entry[*id];
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (may_change_header(inst))
                epoch = (Epoch){*ref, false};
            if (!is_in_header(inst, FR_OP_LOAD))
                continue;
            const uint32_t key[] = {inst->args[1], epoch.ref, epoch.is_meeting};
            uint64_t *earlier = &fr_map_slot(scratch, &latest, key, sizeof key)->number;
            if (*earlier && fr_dominates(&e.cfg, fr_inst(fn, (FrRef)*earlier)->block, *id))
                merged.by[*ref] = (FrRef)*earlier;
            else
                *earlier = *ref;
        }
    }
    fr_apply_replacements(&merged);
}
