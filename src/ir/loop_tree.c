#include "ir/loop_tree.h"

bool fr_is_in_loop(const FrLoopNode *loop, FrBlockId id)
{
    const FrLoopNode *around = id < loop->nblocks ? loop->innermost[id] : NULL;
    while (around && around->depth > loop->depth)
        around = around->parent;
    return around == loop;
}

bool fr_may_leave(const FrFunc *fn, const FrLoopNode *loop, FrBlockId id)
{
    const FrBlock *block = fr_block(fn, id);
    return block->nsuccs == 2 && fr_is_in_loop(loop, id) &&
           !(fr_is_in_loop(loop, block->succs[0]) && fr_is_in_loop(loop, block->succs[1]));
}

/* A loop's own test comes before its breaks in the source. Likely branches are checks. */
static void move_to_earlier_test(const FrFunc *fn, FrLoopNode *loop, FrBlockId id)
{
    const FrInst *last = fr_terminator(fn, id);
    if (last->flags & FR_LIKELY || last->span.source != loop->span.source)
        return;
    if (last->span.line < loop->span.line ||
        (last->span.line == loop->span.line && id == loop->header))
        loop->span = last->span;
}

/* Outer loops come first, so the innermost has the last word. `pending` has room for each block. */
static void claim_blocks(const FrFunc *fn, const FrCfg *cfg, FrLoopNode *loop, FrBlockId *pending)
{
    uint32_t count = 0;
    loop->innermost[loop->header] = loop;
    pending[count++] = loop->header;
    while (count > 0) {
        const FrBlock *block = fr_block(fn, pending[--count]);
        FR_EACH (pred, block->preds) {
            if (loop->innermost[*pred] == loop || !fr_is_reachable(cfg, *pred) ||
                !fr_dominates(cfg, loop->header, *pred))
                continue;
            loop->innermost[*pred] = loop;
            pending[count++] = *pred;
        }
    }
}

FrLoopTree fr_find_loop_tree(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    FrLoopTree tree = {.innermost = FR_NEW(scratch, FrLoopNode *, fn->blocks.n)};
    FrBlockId *pending = FR_NEW(scratch, FrBlockId, fn->blocks.n);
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
        found.innermost = tree.innermost;
        found.nblocks = fn->blocks.n;
        found.stretch.at = header;
        found.index = tree.loops.n;
        found.depth = found.parent ? found.parent->depth + 1 : 1;
        FrLoopNode *loop = fr_copy(scratch, &found, sizeof found);
        FR_PUSH(scratch, tree.loops, loop);
        claim_blocks(fn, cfg, loop, pending);
    }
    FR_EACH (id, cfg->order) {
        for (FrLoopNode *around = tree.innermost[*id]; around; around = around->parent)
            around->stretch.n = (uint32_t)(id - around->stretch.at) + 1;
        FrLoopNode *loop = tree.innermost[*id];
        for (; loop && fr_may_leave(fn, loop, *id); loop = loop->parent)
            move_to_earlier_test(fn, loop, *id);
    }
    return tree;
}
