/* LLVM's loop passes and its back end take far more than linear time on a very large function. */
#include "ir/loop_tree.h"
#include "opt/passes.h"

enum { MOST_INSTRUCTIONS = 20000, MOST_LOOPS = 200 };

static bool is_large(const FrFunc *fn, FrArena *scratch)
{
    if (fr_func_size(fn) > MOST_INSTRUCTIONS)
        return true;
    if (fn->blocks.n <= MOST_LOOPS)
        return false;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrLoopTree tree = fr_find_loop_tree(fn, &cfg, scratch);
    uint32_t count = 0;
    FR_EACH (loop, tree.loops)
        count += !((*loop)->flags & FR_SCALAR_LOOP);
    return count > MOST_LOOPS;
}

void fr_mark_if_light(FrUnit *unit, FrFunc *fn, FrArena *scratch)
{
    fn->is_light = fr_only_launches(unit, fn, scratch);
    if (fn->is_light || !is_large(fn, scratch))
        return;
    fn->is_light = true;
    FrDiag *warning = fr_diag(unit->lasting, FR_PERFORMANCE_WARNING,
                              "this function is only lightly optimised, because it makes more than "
                              "%d loops or %d instructions",
                              MOST_LOOPS, MOST_INSTRUCTIONS);
    fr_label(warning, (FrSpan){fn->source, fn->source->first_line, 0, 0}, NULL);
    fr_help(warning, "split it into functions with inline='never'");
    FR_PUSH(unit->lasting, unit->warnings, warning);
}
