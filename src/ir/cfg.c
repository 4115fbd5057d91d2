#include "ir/cfg.h"

FrBlockIds fr_blocks_from(const FrFunc *fn, FrBlockId start, FrArena *scratch)
{
    uint32_t count = fn->blocks.n, depth = 0;
    uint8_t *tried = FR_NEW(scratch, uint8_t, count);
    bool *seen = FR_NEW(scratch, bool, count);
    FrBlockId *stack = FR_NEW(scratch, FrBlockId, count);
    FrBlockId *order = FR_NEW(scratch, FrBlockId, count);
    uint32_t first = count;

    stack[depth++] = start;
    seen[start] = true;
    while (depth > 0) {
        FrBlockId id = stack[depth - 1];
        const FrBlock *block = fr_block(fn, id);
        if (tried[id] == block->nsuccs) {
            order[--first] = stack[--depth];
            continue;
        }
        /* Last successor first, so that a loop's body comes before its exit. */
        FrBlockId succ = block->succs[block->nsuccs - ++tried[id]];
        if (!seen[succ]) {
            seen[succ] = true;
            stack[depth++] = succ;
        }
    }
    return (FrBlockIds){order + first, count - first, count - first};
}

static void order_blocks(const FrFunc *fn, FrCfg *cfg, FrArena *scratch)
{
    cfg->order = fr_blocks_from(fn, 0, scratch);
    for (FrBlockId id = 0; id < fn->blocks.n; id++)
        cfg->position[id] = cfg->idom[id] = FR_NO_BLOCK;
    for (uint32_t i = 0; i < cfg->order.n; i++)
        cfg->position[cfg->order.at[i]] = i;
}

/* A short cut up the dominator tree. Their lengths are such that any climb takes few of them. */
typedef struct {
    FrBlockId to;
    uint32_t length;
} Leap;

static Leap leap_through(const Leap *leaps, FrBlockId idom)
{
    Leap first = leaps[idom], second = leaps[first.to];
    return first.length == second.length ? (Leap){second.to, 2 * first.length + 1}
                                         : (Leap){idom, 1};
}

static FrBlockId climb(const FrCfg *cfg, const Leap *leaps, FrBlockId from, FrBlockId limit)
{
    FrBlockId far = leaps[from].to;
    return cfg->position[far] >= cfg->position[limit] ? far : cfg->idom[from];
}

static FrBlockId common_dominator(const FrCfg *cfg, const Leap *leaps, FrBlockId a, FrBlockId b)
{
    while (a != b) {
        if (cfg->position[a] > cfg->position[b])
            a = climb(cfg, leaps, a, b);
        else
            b = climb(cfg, leaps, b, a);
    }
    return a;
}

static void find_dominators(const FrFunc *fn, FrCfg *cfg, FrArena *scratch)
{
    Leap *leaps = FR_NEW(scratch, Leap, fn->blocks.n);
    cfg->idom[0] = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < cfg->order.n; i++) {
            FrBlockId id = cfg->order.at[i], idom = cfg->idom[id];
            FR_EACH (pred, fr_block(fn, id)->preds)
                if (cfg->idom[*pred] != FR_NO_BLOCK)
                    idom = idom == FR_NO_BLOCK ? *pred : common_dominator(cfg, leaps, idom, *pred);
            changed |= cfg->idom[id] != idom;
            cfg->idom[id] = idom;
            leaps[id] = leap_through(leaps, idom);
        }
    }
}

/* Gives each block an interval as long as its subtree, inside its dominator's. */
static void number_tree(FrCfg *cfg, uint32_t nblocks, FrArena *scratch)
{
    uint32_t *size = FR_NEW(scratch, uint32_t, nblocks), *used = FR_NEW(scratch, uint32_t, nblocks);
    for (uint32_t i = cfg->order.n; i-- > 1;) {
        FrBlockId id = cfg->order.at[i];
        size[cfg->idom[id]] += ++size[id];
    }
    cfg->leave[0] = size[0];
    for (uint32_t i = 1; i < cfg->order.n; i++) {
        FrBlockId id = cfg->order.at[i], parent = cfg->idom[id];
        cfg->enter[id] = cfg->enter[parent] + 1 + used[parent];
        cfg->leave[id] = cfg->enter[id] + size[id] - 1;
        used[parent] += size[id];
    }
}

FrCfg fr_analyse_cfg(const FrFunc *fn, FrArena *scratch)
{
    uint32_t count = fn->blocks.n;
    FrCfg cfg = {
        .position = FR_NEW(scratch, uint32_t, count),
        .idom = FR_NEW(scratch, FrBlockId, count),
        .enter = FR_NEW(scratch, uint32_t, count),
        .leave = FR_NEW(scratch, uint32_t, count),
    };
    order_blocks(fn, &cfg, scratch);
    find_dominators(fn, &cfg, scratch);
    number_tree(&cfg, count, scratch);
    return cfg;
}

bool *fr_loop_blocks(const FrFunc *fn, const FrCfg *cfg, FrBlockId header, FrArena *scratch)
{
    bool *inside = FR_NEW(scratch, bool, fn->blocks.n);
    FrBlockIds pending = {0};
    inside[header] = true;
    FR_PUSH(scratch, pending, header);
    while (pending.n > 0) {
        FrBlockId id = pending.at[--pending.n];
        FR_EACH (pred, fr_block(fn, id)->preds) {
            if (inside[*pred] || !fr_is_reachable(cfg, *pred) || !fr_dominates(cfg, header, *pred))
                continue;
            inside[*pred] = true;
            FR_PUSH(scratch, pending, *pred);
        }
    }
    return inside;
}
