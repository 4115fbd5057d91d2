/* LLVM's loop passes and its back end take far more than linear time on a very large function. */
#include "ir/lives.h"
#include "ir/loop_tree.h"
#include "opt/passes.h"

enum { MOST_INSTRUCTIONS = 20000, MOST_LOOPS = 200, MOST_LIFE = 1000000 };

static bool has_many_loops(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    FrLoopTree tree = fr_find_loop_tree(fn, cfg, scratch);
    uint32_t count = 0;
    FR_EACH (loop, tree.loops)
        count += !((*loop)->flags & FR_SCALAR_LOOP);
    return count > MOST_LOOPS;
}

static bool is_crowded(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    FrLives lives = fr_find_lives(fn, cfg, scratch);
    uint32_t left = MOST_LIFE;
    for (FrRef ref = 1; ref < fn->insts.n && left > 0; ref++)
        left -= fr_measure_life(&lives, ref, left);
    return left == 0;
}

/* What it does too much of, or NULL. */
static const char *find_excess(const FrFunc *fn, FrArena *scratch)
{
    if (fr_func_size(fn) > MOST_INSTRUCTIONS)
        return fr_format(scratch, "makes more than %d instructions", MOST_INSTRUCTIONS);
    if (fn->blocks.n <= MOST_LOOPS)
        return NULL;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    if (has_many_loops(fn, &cfg, scratch))
        return fr_format(scratch, "makes more than %d loops", MOST_LOOPS);
    return is_crowded(fn, &cfg, scratch) ? "keeps too many values alive for too long" : NULL;
}

void fr_mark_if_light(FrUnit *unit, FrFunc *fn, FrArena *scratch)
{
    fn->is_light = fr_only_launches(unit, fn, scratch);
    const char *excess = fn->is_light ? NULL : find_excess(fn, scratch);
    if (!excess)
        return;
    fn->is_light = true;
    FrDiag *warning = fr_diag(unit->lasting, FR_PERFORMANCE_WARNING,
                              "this function is only lightly optimised, because it %s", excess);
    fr_label(warning, (FrSpan){fn->source, fn->source->first_line, 0, 0}, NULL);
    fr_help(warning, "split it into functions with inline='never'");
    FR_PUSH(unit->lasting, unit->warnings, warning);
}
