/* Finds the functions that do little but start parallel loops. Starting one costs more than LLVM's
 * passes could save on the code around it, so they are optimised only lightly. No result changes.
 */
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/trips.h"

static FrBlockIds find_launches(const FrFunc *fn, FrArena *scratch)
{
    FrBlockIds blocks = {0};
    for (FrBlockId id = 0; id < fn->blocks.n; id++)
        FR_EACH (ref, fr_block(fn, id)->insts)
            if (fr_calls(fr_inst(fn, *ref), "fr_rt_parallel"))
                FR_PUSH(scratch, blocks, id);
    return blocks;
}

static bool is_count_of_chunks(const FrFunc *fn, FrRef ref)
{
    const FrInst *inst = fr_inst(fn, ref);
    while (inst->op == FR_OP_MIN || inst->op == FR_OP_MAX) {
        if (fr_inst(fn, inst->args[1])->op != FR_OP_CONST)
            return false;
        inst = fr_inst(fn, inst->args[0]);
    }
    return fr_calls(inst, "fr_rt_chunks");
}

static bool joins_chunks(const FrFunc *fn, const FrLoopNode *loop)
{
    FrCounter counter;
    return fr_find_counter(fn, loop, &counter) && is_count_of_chunks(fn, counter.bound);
}

static bool always_launches(const FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop,
                            FrBlockIds launches)
{
    FrBlockId last = fr_above_latches(fn, cfg, loop);
    FR_EACH (id, launches)
        if (fr_is_in_loop(loop, *id) && fr_dominates(cfg, *id, last))
            return true;
    return false;
}

bool fr_only_launches(const FrUnit *unit, const FrFunc *fn, FrArena *scratch)
{
    /* An inlined generator may leave cycles that are not in the tree of loops. */
    if (!unit->uses_threads || unit->generators.count)
        return false;
    FrBlockIds launches = find_launches(fn, scratch);
    if (!launches.n)
        return false;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrLoopTree tree = fr_find_loop_tree(fn, &cfg, scratch);
    for (uint32_t i = tree.loops.n; i-- > 0;) {
        const FrLoopNode *loop = tree.loops.at[i];
        if (always_launches(fn, &cfg, loop, launches))
            FR_PUSH(scratch, launches, loop->header); /* for the loops around it */
        else if (!joins_chunks(fn, loop))
            return false;
    }
    return true;
}
