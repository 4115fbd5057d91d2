#include "ir/lives.h"

static void note_uses(FrLives *lives, FrBlockId id, const FrInst *inst, FrArena *scratch)
{
    for (uint32_t i = 0; i < inst->nargs; i++) {
        FrBlockId user = inst->op == FR_OP_PHI ? fr_block(lives->fn, id)->preds.at[i] : id;
        FrBlockId maker = fr_defining_block(lives->fn, inst->args[i]);
        if (maker != FR_NO_BLOCK && maker != user)
            FR_PUSH(scratch, lives->uses[inst->args[i]], user);
    }
}

FrLives fr_find_lives(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    FrLives lives = {
        .fn = fn,
        .cfg = cfg,
        .uses = FR_NEW(scratch, FrBlockIds, fn->insts.n),
        .visitor = FR_NEW(scratch, FrRef, fn->blocks.n),
        .found = FR_NEW(scratch, FrBlockId, fn->blocks.n),
    };
    FR_EACH (id, cfg->order)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            note_uses(&lives, *id, fr_inst(fn, *ref), scratch);
    return lives;
}

uint32_t fr_measure_life(FrLives *lives, FrRef ref, uint32_t most)
{
    const FrBlockIds *next = &lives->uses[ref];
    for (uint32_t count = 0, done = 0;; next = &fr_block(lives->fn, lives->found[done++])->preds) {
        FR_EACH (id, *next) {
            if (count == most)
                return most;
            if (lives->visitor[*id] == ref || *id == fr_defining_block(lives->fn, ref) ||
                !fr_is_reachable(lives->cfg, *id))
                continue;
            lives->visitor[*id] = ref;
            lives->found[count++] = *id;
        }
        if (done == count)
            return count;
    }
}
