/* Chooses the cuts. Uniformity is proved on demand: a branch that chooses between two ways out of
 * a piece must be uniform, and so must all that it depends on, which may ask for further cuts. */
#include "gpu/pieces.h"

#include <string.h>

#include "opt/rewrite.h"

enum { MAX_UNROLLED_SIZE = 400 };

const FrInst *fr_sync_at(const FrFunc *fn, FrBlockId id)
{
    const FrInst *first = fr_inst(fn, fr_block(fn, id)->insts.at[0]);
    return fr_op_info[first->op].effects & FR_SYNCS ? first : NULL;
}

static bool may_trap(const FrFunc *fn, const FrInst *inst)
{
    int64_t divisor = 0;
    switch (inst->op) {
    case FR_OP_LOAD:
        return true;
    case FR_OP_DIV:
    case FR_OP_REM:
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
        return inst->type->kind == FR_INT &&
               !(fr_is_int(fn, inst->args[1], &divisor) && divisor > 0);
    default:
        return false;
    }
}

bool fr_is_harmless(const FrFunc *fn, const FrInst *inst)
{
    return !(fr_op_info[inst->op].effects & ~(unsigned)FR_COMMUTES) && !may_trap(fn, inst);
}

bool fr_is_thread_coordinate(const FrInst *inst)
{
    return inst->op == FR_OP_COORDINATE && (inst->imm.i <= FR_THREAD_Z || inst->imm.i == FR_LANE);
}

/* Preparing: every place where a cut may be wanted becomes a jump. */

static void split_before_cuts(FrFunc *fn, FrBlockId id)
{
    for (uint32_t at = fr_block(fn, id)->insts.n; at-- > 0;) {
        const FrInst *inst = fr_inst(fn, fr_block(fn, id)->insts.at[at]);
        if (fr_op_info[inst->op].effects & FR_SYNCS || may_trap(fn, inst))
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

static void prepare(FrFunc *fn, FrArena *scratch)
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

/* Adds heads until each piece has one way in. */
static void partition(const FrPieces *p)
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

/* False if it may differ between threads. */
static bool require_uniform(const FrPieces *p, FrRef root)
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
        } else if (inst->op == FR_OP_PHI || may_trap(p->fn, inst)) {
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

static FrRef last_of(const FrPieces *p, FrBlockId id)
{
    const FrRefs *insts = &fr_block(p->fn, id)->insts;
    return insts->at[insts->n - 1];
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
                    return last_of(p, id);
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
        partition(p);
        FrRef choice = find_choice(p);
        if (!choice)
            return true;
        if (!require_uniform(p, choice))
            return false;
    }
}

typedef struct {
    bool *is_head, *is_uniform;
} Snapshot;

static Snapshot new_snapshot(const FrPieces *p)
{
    return (Snapshot){fr_copy(p->scratch, p->is_head, p->nblocks),
                      fr_copy(p->scratch, p->is_uniform, p->nrefs)};
}

static void copy_cuts(const FrPieces *p, Snapshot to, Snapshot from)
{
    memcpy(to.is_head, from.is_head, p->nblocks);
    memcpy(to.is_uniform, from.is_uniform, p->nrefs);
}

static Snapshot current(const FrPieces *p)
{
    return (Snapshot){p->is_head, p->is_uniform};
}

/* Keeps what was changed since `saved` if the threads stay in step, and else goes back. */
static bool keep_if(const FrPieces *p, Snapshot saved, bool is_possible)
{
    if (is_possible && settle(p)) {
        copy_cuts(p, saved, current(p));
        return true;
    }
    copy_cuts(p, current(p), saved);
    if (is_possible)
        settle(p);
    return false;
}

static bool is_early_exit(const FrPieces *p, FrBlockId id)
{
    const FrBlock *block = fr_block(p->fn, id);
    return block->nsuccs == 2 && !p->is_uniform[last_of(p, id)] &&
           !p->way_on[block->succs[0]] != !p->way_on[block->succs[1]];
}

/* A uniform exit needs no record of who is left, and a uniform phi needs no column. */
static void share_what_is_uniform(const FrPieces *p, Snapshot saved)
{
    FR_EACH (id, p->cfg.order)
        if (is_early_exit(p, *id))
            keep_if(p, saved, require_uniform(p, last_of(p, *id)));
    FR_EACH (id, p->cfg.order) {
        const FrRefs *insts = &fr_block(p->fn, *id)->insts;
        for (uint32_t i = 0, count = fr_count_phis(p->fn, *id); p->is_head[*id] && i < count; i++)
            if (!p->is_uniform[insts->at[i]])
                keep_if(p, saved, require_uniform(p, insts->at[i]));
    }
}

/* The kernel's own loops */

static bool is_whole_loop(const FrPieces *p, FrBlockId id)
{
    return !p->is_head[id] && fr_is_loop_header(p, id);
}

static bool has_early_exit(const FrPieces *p)
{
    FR_EACH (id, p->cfg.order)
        if (is_early_exit(p, *id))
            return true;
    return false;
}

/* Cutting a loop at its header puts the loop over threads inside it. After early exits,
 * only neighbouring accesses are a sign that enough of them take part. */
static void try_interchange(const FrPieces *p, FrBlockId header, FrAccessPattern pattern,
                            Snapshot saved)
{
    if (pattern == FR_SCATTERED)
        return;
    Snapshot before = new_snapshot(p);
    p->is_head[header] = true;
    if (!keep_if(p, saved, true))
        return;
    share_what_is_uniform(p, saved);
    if (pattern == FR_NEIGHBOURING || !has_early_exit(p))
        return;
    copy_cuts(p, current(p), before);
    keep_if(p, saved, true);
}

static bool is_short(const FrPieces *p, FrBlockId header, const bool *inside)
{
    return fr_unrolled_size(p, header, inside) <= MAX_UNROLLED_SIZE;
}

/* What a peeled loop has left is too little to be worth it. */
static void interchange_loops(const FrPieces *p, Snapshot saved, const FrBlockIds *peeled)
{
    const int64_t *slopes = fr_guess_slopes(p);
    FR_EACH (id, p->cfg.order) {
        if (fr_is_listed(peeled, *id) || !is_whole_loop(p, *id))
            continue;
        const bool *inside = fr_loop_blocks(p->fn, &p->cfg, *id, p->scratch);
        if (!is_short(p, *id, inside))
            try_interchange(p, *id, fr_access_pattern(p, slopes, inside), saved);
    }
}

/* Whether all threads reach the loop together, but may leave it at different times. */
static bool only_leaves_apart(const FrPieces *p, FrBlockId header, Snapshot saved)
{
    bool leaves_together = require_uniform(p, last_of(p, header));
    copy_cuts(p, current(p), saved);
    p->is_head[p->cfg.idom[header]] = true;
    return keep_if(p, saved, !leaves_together);
}

/* Gives the headers. If there are any, `p` is out of date. */
static FrBlockIds peel_loops(const FrPieces *p)
{
    const int64_t *slopes = fr_guess_slopes(p);
    Snapshot saved = new_snapshot(p);
    FrBlockIds headers = {0};
    FR_VEC(const bool *) bodies = {0};
    FR_EACH (id, p->cfg.order) {
        if (!is_whole_loop(p, *id))
            continue;
        const bool *inside = fr_loop_blocks(p->fn, &p->cfg, *id, p->scratch);
        if (fr_can_peel(p, *id, inside) &&
            fr_access_pattern(p, slopes, inside) == FR_NEIGHBOURING &&
            only_leaves_apart(p, *id, saved)) {
            FR_PUSH(p->scratch, headers, *id);
            FR_PUSH(p->scratch, bodies, inside);
        }
    }
    for (uint32_t i = 0; i < headers.n; i++)
        fr_peel_common_iterations(p, headers.at[i], bodies.at[i]);
    return headers;
}

/* Outer loops come first. */
static void unroll_short_loops(const FrPieces *p)
{
    FR_EACH (header, p->cfg.order) {
        if (!is_whole_loop(p, *header))
            continue;
        const bool *inside = fr_loop_blocks(p->fn, &p->cfg, *header, p->scratch);
        if (!p->is_in_loop[*header] && is_short(p, *header, inside)) {
            FR_EACH (pred, fr_block(p->fn, *header)->preds)
                p->unrolls[*pred] = inside[*pred];
            continue;
        }
        FR_EACH (id, p->cfg.order)
            p->is_in_loop[*id] |= inside[*id];
    }
}

/* Says whether any loop spins. */
static bool cut_spinning_loops(const FrPieces *p)
{
    bool spins = false;
    FR_EACH (header, p->cfg.order) {
        if (!fr_is_loop_header(p, *header))
            continue;
        const bool *inside = fr_loop_blocks(p->fn, &p->cfg, *header, p->scratch);
        FrRef poll = fr_spins_on(p, *header, inside);
        FR_EACH (pred, fr_block(p->fn, *header)->preds) {
            if (poll && inside[*pred]) {
                p->spins_on[*pred] = poll;
                spins = p->is_head[*pred] = true;
            }
        }
    }
    return spins;
}

/* A barrier gives every thread the same, and a warp's lanes must agree on whom they wait for. */
static bool keep_in_step(const FrPieces *p)
{
    FR_EACH (id, p->cfg.order) {
        const FrInst *sync = fr_sync_at(p->fn, *id);
        if (sync && sync->op == FR_OP_BARRIER)
            p->is_uniform[fr_block(p->fn, *id)->insts.at[0]] = true;
        else if (sync && sync->nargs > 0 && !require_uniform(p, sync->args[0]))
            return false;
    }
    return settle(p);
}

static FrRefs find_local_arrays(const FrFunc *fn, FrArena *scratch)
{
    FrRefs arrays = {0};
    bool *is_found = FR_NEW(scratch, bool, fn->insts.n);
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            for (const FrRef *arg = inst->args; arg < inst->args + inst->nargs; arg++) {
                if (fr_inst(fn, *arg)->op == FR_OP_STACK && !is_found[*arg])
                    FR_PUSH(scratch, arrays, *arg);
                is_found[*arg] = true;
            }
        }
    }
    return arrays;
}

static FrPieces new_pieces(FrFunc *fn, FrArena *scratch)
{
    uint32_t nblocks = fn->blocks.n;
    FrPieces p = {
        .fn = fn,
        .scratch = scratch,
        .cfg = fr_analyse_cfg(fn, scratch),
        .local_arrays = find_local_arrays(fn, scratch),
        .nrefs = fn->insts.n,
        .nblocks = nblocks,
        .is_head = FR_NEW(scratch, bool, nblocks),
        .head = FR_NEW(scratch, FrBlockId, nblocks),
        .spins_on = FR_NEW(scratch, FrRef, nblocks),
        .unrolls = FR_NEW(scratch, bool, nblocks),
        .is_in_loop = FR_NEW(scratch, bool, nblocks),
        .is_uniform = FR_NEW(scratch, bool, fn->insts.n),
        .way_on = FR_NEW(scratch, uint32_t, nblocks),
    };
    for (FrRef ref = 0; ref < p.nrefs; ref++) {
        FrOp op = fr_inst(fn, ref)->op;
        p.is_uniform[ref] = fr_op_info[op].effects & FR_FLOATS && op != FR_OP_STACK;
    }
    FR_EACH (id, p.cfg.order)
        p.is_head[*id] = *id == 0 || fr_sync_at(fn, *id);
    return p;
}

/* Makes only the cuts that are needed. */
static FrPieces cut_where_needed(const FrKernel *kernel, FrArena *scratch)
{
    FrPieces p = new_pieces(kernel->unit->funcs.at[0], scratch);
    bool spins = cut_spinning_loops(&p);
    Snapshot saved = new_snapshot(&p);
    /* Only states can be left and resumed, and a debugger wants to see every thread's accesses. */
    p.is_in_step = !spins && !kernel->syncs_grid && !kernel->is_debug && keep_in_step(&p);
    if (!p.is_in_step) {
        copy_cuts(&p, current(&p), saved);
        partition(&p);
    }
    return p;
}

/* The cuts so far have left room for the barriers that peeling added, so they hold as they are. */
static FrPieces cut_again(const FrPieces *old)
{
    FrPieces p = new_pieces(old->fn, old->scratch);
    for (FrBlockId id = 0; id < old->nblocks; id++)
        p.is_head[id] |= old->is_head[id];
    memcpy(p.is_uniform, old->is_uniform, old->nrefs);
    p.is_in_step = keep_in_step(&p);
    return p;
}

FrPieces fr_cut_kernel(const FrKernel *kernel, FrArena *scratch)
{
    prepare(kernel->unit->funcs.at[0], scratch);
    FrPieces p = cut_where_needed(kernel, scratch);
    /* Local arrays stay in registers only while the kernel is one piece. */
    bool may_interchange = p.is_in_step && p.local_arrays.n == 0;
    FrBlockIds peeled = may_interchange ? peel_loops(&p) : (FrBlockIds){0};
    if (peeled.n > 0)
        p = cut_again(&p);
    if (p.is_in_step) {
        Snapshot saved = new_snapshot(&p);
        share_what_is_uniform(&p, saved);
        if (may_interchange)
            interchange_loops(&p, saved, &peeled);
    }
    unroll_short_loops(&p);
    return p;
}
