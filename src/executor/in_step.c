/* Uniformity is proved on demand: a branch that chooses between two ways out of a piece must be
 * uniform, and so must all that it depends on, which may ask for further cuts. */
#include "executor/in_step.h"

#include <string.h>

#include "opt/rewrite.h"

/* Partitioning */

static bool is_entered_from_two_pieces(const FrPieces *p, FrBlockId id)
{
    FR_EACH (pred, fr_block(p->fn, id)->preds)
        if (p->head[*pred] != p->head[p->cfg.idom[id]])
            return true;
    return false;
}

static void assign_heads(const FrPieces *p)
{
    FR_EACH (id, p->cfg.order)
        p->head[*id] = p->is_head[*id] ? *id : p->head[p->cfg.idom[*id]];
}

void fr_partition(const FrPieces *p)
{
    for (bool changed = true; changed;) {
        changed = false;
        assign_heads(p);
        FR_EACH (id, p->cfg.order)
            if (!p->is_head[*id] && is_entered_from_two_pieces(p, *id))
                changed = p->is_head[*id] = true;
    }
}

/* Uniformity */

bool fr_require_uniform(const FrPieces *p, FrRef root)
{
    FrRefs pending = {0};
    FR_PUSH(p->scratch, pending, root);
    while (pending.n > 0) {
        FrRef ref = pending.at[--pending.n];
        const FrInst *inst = fr_inst(p->fn, ref);
        if (p->is_uniform[ref])
            continue;
        if (inst->op == FR_OP_BRANCH) {
            const FrBlockId *succs = fr_block(p->fn, inst->block)->succs;
            p->is_head[succs[0]] = p->is_head[succs[1]] = true;
        } else if (inst->op == FR_OP_PHI || fr_may_trap(p->fn, inst)) {
            p->is_head[inst->block] = true;
        } else if (fr_is_thread_coordinate(inst) || !fr_is_harmless(p->fn, inst)) {
            return false;
        }
        p->is_uniform[ref] = true;
        for (uint32_t i = 0; i < inst->nargs; i++)
            FR_PUSH(p->scratch, pending, inst->args[i]);
    }
    return true;
}

static bool has_uniform_phi(const FrPieces *p, FrBlockId id)
{
    for (uint32_t i = 0, count = fr_count_phis(p->fn, id); i < count; i++)
        if (p->is_uniform[fr_block(p->fn, id)->insts.at[i]])
            return true;
    return false;
}

/* Jumps to one head are the same way on, unless they bring it different uniform values. */
static uint32_t way_through(const FrPieces *p, FrBlockId from, FrBlockId to)
{
    if (!p->is_head[to])
        return p->way_on[to];
    bool is_particular = fr_block(p->fn, from)->nsuccs == 2 || has_uniform_phi(p, to);
    return is_particular ? 2 * from + 1 : 2 * to + 2;
}

/* Fills `way_on`, or stops at a branch that chooses between two ways. */
static FrRef find_choice(const FrPieces *p)
{
    memset(p->way_on, 0, p->nblocks * sizeof *p->way_on);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = p->cfg.order.n; i-- > 0;) {
            FrBlockId id = p->cfg.order.at[i];
            const FrBlock *block = fr_block(p->fn, id);
            uint32_t way = 0;
            for (uint32_t k = 0; k < block->nsuccs; k++) {
                uint32_t other = way_through(p, id, block->succs[k]);
                if (way && other && way != other)
                    return fr_last_of(p, id);
                way = way ? way : other;
            }
            changed |= way != p->way_on[id];
            p->way_on[id] = way;
        }
    }
    return 0;
}

/* Whether the threads can keep in step across the cuts made so far. */
static bool settle(const FrPieces *p)
{
    for (;;) {
        fr_partition(p);
        FrRef choice = find_choice(p);
        if (!choice)
            return true;
        if (!fr_require_uniform(p, choice))
            return false;
    }
}

FrCuts fr_save_cuts(const FrPieces *p)
{
    return (FrCuts){fr_copy(p->scratch, p->is_head, p->nblocks),
                    fr_copy(p->scratch, p->is_uniform, p->nrefs)};
}

static void copy_cuts(const FrPieces *p, FrCuts to, FrCuts from)
{
    memcpy(to.is_head, from.is_head, p->nblocks);
    memcpy(to.is_uniform, from.is_uniform, p->nrefs);
}

void fr_restore_cuts(const FrPieces *p, FrCuts saved)
{
    copy_cuts(p, (FrCuts){p->is_head, p->is_uniform}, saved);
}

bool fr_keep_cuts_if(const FrPieces *p, FrCuts saved, bool is_possible)
{
    if (is_possible && settle(p)) {
        copy_cuts(p, saved, (FrCuts){p->is_head, p->is_uniform});
        return true;
    }
    fr_restore_cuts(p, saved);
    if (is_possible)
        settle(p);
    return false;
}

bool fr_is_early_exit(const FrPieces *p, FrBlockId id)
{
    const FrBlock *block = fr_block(p->fn, id);
    return block->nsuccs == 2 && !p->is_uniform[fr_last_of(p, id)] &&
           !p->way_on[block->succs[0]] != !p->way_on[block->succs[1]];
}

/* A uniform exit needs no record of who is left, and a uniform phi needs no column. */
void fr_share_what_is_uniform(const FrPieces *p, FrCuts saved)
{
    FR_EACH (id, p->cfg.order)
        if (fr_is_early_exit(p, *id))
            fr_keep_cuts_if(p, saved, fr_require_uniform(p, fr_last_of(p, *id)));
    FR_EACH (id, p->cfg.order) {
        const FrRefs *insts = &fr_block(p->fn, *id)->insts;
        for (uint32_t i = 0, count = fr_count_phis(p->fn, *id); p->is_head[*id] && i < count; i++)
            if (!p->is_uniform[insts->at[i]])
                fr_keep_cuts_if(p, saved, fr_require_uniform(p, insts->at[i]));
    }
}

/* A barrier gives every thread the same, and a warp's lanes must agree on whom they wait for. */
bool fr_keep_in_step(const FrPieces *p)
{
    FR_EACH (id, p->cfg.order) {
        const FrInst *sync = fr_sync_at(p->fn, *id);
        if (sync && sync->op == FR_OP_BARRIER)
            p->is_uniform[fr_block(p->fn, *id)->insts.at[0]] = true;
        else if (sync && sync->nargs > 0 && !fr_require_uniform(p, sync->args[0]))
            return false;
    }
    return settle(p);
}
