#include "ir/loop_tree.h"

bool fr_may_leave(const FrFunc *fn, const FrLoopNode *loop, FrBlockId id)
{
    const FrBlock *block = fr_block(fn, id);
    return loop->blocks[id] && block->nsuccs == 2 &&
           !(loop->blocks[block->succs[0]] && loop->blocks[block->succs[1]]);
}

/* A loop's own test comes before its breaks in the source. Likely branches are checks. */
static void move_to_first_test(const FrFunc *fn, const FrCfg *cfg, FrLoopNode *loop)
{
    FR_EACH (id, cfg->order) {
        const FrInst *last = fr_terminator(fn, *id);
        if (!fr_may_leave(fn, loop, *id) || last->flags & FR_LIKELY ||
            last->span.source != loop->span.source)
            continue;
        if (last->span.line < loop->span.line ||
            (last->span.line == loop->span.line && *id == loop->header))
            loop->span = last->span;
    }
}

FrLoopTree fr_find_loop_tree(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    FrLoopTree tree = {.innermost = FR_NEW(scratch, FrLoopNode *, fn->blocks.n)};
    FR_EACH (header, cfg->order) {
        FrLoopNode found = {.header = *header, .parent = tree.innermost[*header]};
        const FrInst *back_edge = NULL;
        FR_EACH (pred, fr_block(fn, *header)->preds) {
            if (fr_is_reachable(cfg, *pred) && fr_dominates(cfg, *header, *pred)) {
                back_edge = fr_terminator(fn, *pred);
                found.flags |= back_edge->flags;
            }
        }
        if (!back_edge)
            continue;
        found.span = back_edge->span;
        found.blocks = fr_loop_blocks(fn, cfg, *header, scratch);
        found.index = tree.loops.n;
        move_to_first_test(fn, cfg, &found);
        FrLoopNode *loop = fr_copy(scratch, &found, sizeof found);
        FR_PUSH(scratch, tree.loops, loop);
        FR_EACH (id, cfg->order)
            if (loop->blocks[*id])
                tree.innermost[*id] = loop;
    }
    return tree;
}
