#include "opt/blocks.h"

#include "opt/polls.h"
#include "opt/rewrite.h"

/* How many instructions may move out of a failing block, to run when nothing fails too. */
enum { MAX_SPECULATED = 8 };

static void remove_successors(FrFunc *fn, FrBlockId id)
{
    const FrBlock *block = fr_block(fn, id);
    while (block->nsuccs > 0)
        fr_remove_edge(fn, id, block->succs[0]);
}

static void drop_successor(FrFunc *fn, FrBlockId id, uint32_t index)
{
    FrInst *branch = fr_terminator(fn, id);
    branch->op = FR_OP_JUMP;
    branch->nargs = 0;
    branch->flags &= ~FR_LIKELY;
    fr_remove_edge(fn, id, fr_block(fn, id)->succs[index]);
}

static bool always_fails(const FrFunc *fn, const FrInst *inst)
{
    return inst->op == FR_OP_CHECK && fr_equals_int(fn, inst->args[0], 0);
}

static bool cut_after_failure(FrFunc *fn, FrBlockId id)
{
    FrRefs *insts = &fr_block(fn, id)->insts;
    for (uint32_t i = 0; i + 1 < insts->n; i++) {
        const FrInst *inst = fr_inst(fn, insts->at[i]);
        if (!always_fails(fn, inst))
            continue;
        if (fr_inst(fn, insts->at[i + 1])->op == FR_OP_UNREACHABLE)
            return false;
        insts->n = i + 1;
        remove_successors(fn, id);
        FrBuilder b = {.fn = fn, .block = id, .span = inst->span};
        FR_EMIT(&b, UNREACHABLE, fr_void);
        return true;
    }
    return false;
}

static bool decide_branch(FrFunc *fn, FrBlockId id)
{
    const FrInst *last = fr_terminator(fn, id);
    int64_t condition = 0;
    if (last->op != FR_OP_BRANCH || !fr_is_int(fn, last->args[0], &condition))
        return false;
    drop_successor(fn, id, condition ? 1 : 0);
    return true;
}

static bool remove_unreachable(FrFunc *fn, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    bool changed = false;
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        FrBlock *block = fr_block(fn, id);
        if (fr_is_reachable(&cfg, id))
            continue;
        for (uint32_t i = block->nsuccs; i-- > 0;) {
            if (fr_is_reachable(&cfg, block->succs[i])) {
                fr_remove_edge(fn, id, block->succs[i]);
                changed = true;
            }
        }
        *block = (FrBlock){0};
    }
    return changed;
}

bool fr_can_speculate(const FrInst *inst)
{
    switch (inst->op) {
    case FR_OP_DIV:
    case FR_OP_REM:
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
    case FR_OP_MATH:
    case FR_OP_BOUNDED:
        return false;
    default:
        return fr_is_pure(inst);
    }
}

static bool only_fails(const FrFunc *fn, const FrBlock *block)
{
    uint32_t count = block->insts.n;
    if (count < 2 || count - 2 > (block->preds.n == 1 ? MAX_SPECULATED : 0) || block->nsuccs > 0 ||
        !always_fails(fn, fr_inst(fn, block->insts.at[count - 2])))
        return false;
    for (uint32_t i = 0; i < count - 2; i++)
        if (!fr_can_speculate(fr_inst(fn, block->insts.at[i])))
            return false;
    return true;
}

static void check_instead_of_branching(FrFunc *fn, FrBlockId id, uint32_t failing)
{
    FrBlock *block = fr_block(fn, id), *failure = fr_block(fn, block->succs[failing]);
    FrRef branch = block->insts.at[--block->insts.n], condition = fr_inst(fn, branch)->args[0];
    uint32_t nmoved = failure->insts.n - 2;
    for (uint32_t i = 0; i < nmoved; i++)
        fr_append_inst(fn, id, failure->insts.at[i]);

    FrRef check = fr_new_inst(fn, fr_inst(fn, failure->insts.at[nmoved]));
    FrBuilder b = {.fn = fn, .block = id, .span = fr_inst(fn, branch)->span};
    fr_inst(fn, check)->args[0] = failing == 0 ? fr_not(&b, condition) : condition;
    fr_append_inst(fn, id, check);
    fr_append_inst(fn, id, branch);
    drop_successor(fn, id, failing);
    if (failure->preds.n == 0)
        *failure = (FrBlock){0};
}

static bool make_check(FrFunc *fn, FrBlockId id)
{
    if (fr_terminator(fn, id)->op != FR_OP_BRANCH)
        return false;
    for (uint32_t i = 0; i < 2; i++) {
        if (only_fails(fn, fr_block(fn, fr_block(fn, id)->succs[i]))) {
            check_instead_of_branching(fn, id, i);
            return true;
        }
    }
    return false;
}

static bool absorb_successor(FrReplacements *phis, FrBlockId id)
{
    FrFunc *fn = phis->fn;
    FrBlock *block = fr_block(fn, id);
    if (block->nsuccs != 1 || fr_block(fn, block->succs[0])->preds.n != 1 ||
        fr_terminator(fn, id)->imm.i == FR_AFTER_DEFERRED)
        return false;
    FrOpenBlock next = fr_open_block(fn, block->succs[0]);
    block->insts.n--;
    block->nsuccs = 0;
    for (uint32_t i = 0; i + 1 < next.old.insts.n; i++) {
        FrRef ref = next.old.insts.at[i];
        if (fr_inst(fn, ref)->op == FR_OP_PHI)
            phis->by[ref] = fr_inst(fn, ref)->args[0];
        else
            fr_append_inst(fn, id, ref);
    }
    fr_close_block(fn, &next, id);
    *fr_block(fn, next.id) = (FrBlock){0};
    return true;
}

bool fr_tidy_blocks(FrFunc *fn, FrArena *scratch)
{
    bool changed = false, joined = false;
    for (FrBlockId id = 0; id < fn->blocks.n; id++)
        if (fr_block(fn, id)->insts.n > 0)
            changed |= cut_after_failure(fn, id) || decide_branch(fn, id);
    changed |= remove_unreachable(fn, scratch);

    FrReplacements phis = fr_new_replacements(fn, scratch);
    for (FrBlockId id = 0; id < fn->blocks.n; id++)
        while (fr_block(fn, id)->insts.n > 0 && (make_check(fn, id) || absorb_successor(&phis, id)))
            joined = true;
    if (joined)
        fr_apply_replacements(&phis);
    return changed || joined;
}
