/* An `if` at the end of a loop, or a `continue`, gives it several back edges. LLVM would take those
 * for a nest of loops, which it neither vectorises nor turns into selects. */
#include "opt/passes.h"
#include "opt/rewrite.h"

static FrBlockIds latches_of(const FrFunc *fn, const FrCfg *cfg, FrBlockId header, FrArena *scratch)
{
    FrBlockIds latches = {0};
    FR_EACH (pred, fr_block(fn, header)->preds)
        if (fr_dominates(cfg, header, *pred))
            FR_PUSH(scratch, latches, *pred);
    return latches;
}

/* What the header's phi gets from the latches, as one value in the block that joins them. */
static FrRef joined_value(FrFunc *fn, FrRef ref, const FrBlockIds *latches, FrBlockId joint)
{
    const FrInst *phi = fr_inst(fn, ref);
    FrRef first = phi->args[fr_pred_index(fn, phi->block, latches->at[0])];
    bool differs = false;
    FR_EACH (latch, *latches)
        differs |= phi->args[fr_pred_index(fn, phi->block, *latch)] != first;
    if (!differs)
        return first;
    FrRef joined = fr_add_phi(fn, joint, phi->type);
    FR_EACH (latch, *latches)
        fr_add_operand(fn, joined, phi->args[fr_pred_index(fn, phi->block, *latch)]);
    return joined;
}

static void join(FrFunc *fn, FrBlockId header, FrBlockIds *latches)
{
    FrBuilder b = {.fn = fn, .block = fr_new_block(fn)};
    FrFlags flags = 0;
    FR_EACH (latch, *latches) {
        if (fr_terminator(fn, *latch)->op != FR_OP_JUMP)
            *latch = fr_split_edge(fn, *latch, header);
        FrInst *jump = fr_terminator(fn, *latch);
        b.span = jump->span;
        flags |= jump->flags;
        jump->flags = 0;
    }
    for (uint32_t i = 0, count = fr_count_phis(fn, header); i < count; i++) {
        FrRef phi = fr_block(fn, header)->insts.at[i];
        fr_add_operand(fn, phi, joined_value(fn, phi, latches, b.block));
    }
    fr_inst(fn, fr_jump(&b, header))->flags = flags;
    FR_EACH (latch, *latches) {
        fr_remove_edge(fn, *latch, header);
        fr_add_edge(fn, *latch, b.block);
    }
}

void fr_join_latches(FrFunc *fn, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FR_EACH (id, cfg.order) {
        FrBlockIds latches = latches_of(fn, &cfg, *id, scratch);
        if (latches.n > 1)
            join(fn, *id, &latches);
    }
}

/* A `while` loop already tests at its bottom. But if the way back leads through an empty block,
 * LLVM rotates it once more, which copies the body and parts a quotient from its remainder. */
static bool is_empty_latch(const FrFunc *fn, const FrCfg *cfg, FrBlockId id)
{
    const FrBlock *latch = fr_block(fn, id);
    const FrInst *jump = fr_terminator(fn, id);
    if (latch->insts.n != 1 || jump->op != FR_OP_JUMP || jump->flags || latch->preds.n != 1 ||
        latch->preds.at[0] != latch->succs[0])
        return false;
    /* One branch cannot carry the hints of two loops. */
    const FrBlock *body = fr_block(fn, latch->succs[0]);
    return body->nsuccs == 2 && !fr_dominates(cfg, body->succs[body->succs[0] == id], id);
}

void fr_drop_empty_latches(FrFunc *fn, FrArena *scratch)
{
    if (fn->blocks.n == 0)
        return;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FR_EACH (id, cfg.order) {
        if (!is_empty_latch(fn, &cfg, *id))
            continue;
        FrBlock *latch = fr_block(fn, *id);
        FrBlockId header = latch->succs[0];
        FrBlock *body = fr_block(fn, header);
        body->preds.at[fr_pred_index(fn, header, *id)] = header;
        body->succs[body->succs[1] == *id] = header;
        *latch = (FrBlock){0};
    }
}
