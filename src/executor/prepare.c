/* Makes a jump of every place where a cut may be wanted. */
#include "executor/pieces.h"
#include "opt/rewrite.h"

static void split_before_cuts(FrFunc *fn, FrBlockId id)
{
    for (uint32_t at = fr_block(fn, id)->insts.n; at-- > 0;) {
        const FrInst *inst = fr_inst(fn, fr_block(fn, id)->insts.at[at]);
        if (fr_op_info[inst->op].effects & FR_SYNCS || fr_may_trap(fn, inst))
            fr_jump(&(FrBuilder){.fn = fn, .block = id}, fr_split_block(fn, id, at));
    }
}

/* A return that several pieces shared would be a piece of its own. */
static void return_at_once(FrFunc *fn, FrBlockId id)
{
    const FrBlock *block = fr_block(fn, id);
    if (block->nsuccs != 1)
        return;
    FrBlockId next = block->succs[0];
    if (fr_block(fn, next)->insts.n != 1 || fr_terminator(fn, next)->op != FR_OP_RETURN)
        return;
    FrInst *last = fr_terminator(fn, id);
    *last = *fr_terminator(fn, next);
    last->block = id;
    fr_remove_edge(fn, id, next);
}

/* The new block takes over the loop's flags. */
static void split_back_edges(FrFunc *fn, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FR_EACH (id, cfg.order) {
        const FrBlock *block = fr_block(fn, *id);
        /* A branch cannot lead straight to a cut. */
        bool is_bare = block->insts.n == 1 && *id && fr_block(fn, block->preds.at[0])->nsuccs == 1;
        if (block->nsuccs == 1 && !is_bare && fr_dominates(&cfg, block->succs[0], *id))
            fr_jump(&(FrBuilder){.fn = fn, .block = *id},
                    fr_split_block(fn, *id, block->insts.n - 1));
    }
}

void fr_prepare_for_cuts(FrFunc *fn, FrArena *scratch)
{
    for (FrBlockId id = 0, count = fn->blocks.n; id < count; id++) {
        const FrBlock *block = fr_block(fn, id);
        for (uint32_t i = 0; block->nsuccs == 2 && i < 2; i++)
            fr_split_edge(fn, id, block->succs[i]);
        split_before_cuts(fn, id);
    }
    split_back_edges(fn, scratch);
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    for (uint32_t i = cfg.order.n; i-- > 0;)
        return_at_once(fn, cfg.order.at[i]);
}
