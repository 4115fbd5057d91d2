/* Chooses the cuts. */
#include "executor/pieces.h"

#include <string.h>

#include "executor/in_step.h"
#include "opt/rewrite.h"

const FrInst *fr_sync_at(const FrFunc *fn, FrBlockId id)
{
    const FrInst *first = fr_inst(fn, fr_block(fn, id)->insts.at[0]);
    return fr_op_info[first->op].effects & FR_SYNCS ? first : NULL;
}

bool fr_is_thread_coordinate(const FrInst *inst)
{
    return inst->op == FR_OP_COORDINATE && (inst->imm.i <= FR_THREAD_Z || inst->imm.i == FR_LANE);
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
    FrCuts saved = fr_save_cuts(&p);
    /* Only states can be left and resumed, and a debugger wants to see every thread's accesses. */
    p.is_in_step = !spins && !kernel->syncs_grid && !kernel->is_debug && fr_keep_in_step(&p);
    if (!p.is_in_step) {
        fr_restore_cuts(&p, saved);
        fr_partition(&p);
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
    p.is_in_step = fr_keep_in_step(&p);
    return p;
}

FrPieces fr_cut_kernel(const FrKernel *kernel, FrArena *scratch)
{
    fr_prepare_for_cuts(kernel->unit->funcs.at[0], scratch);
    FrPieces p = cut_where_needed(kernel, scratch);
    /* Local arrays stay in registers only while the kernel is one piece. */
    bool may_interchange = p.is_in_step && p.local_arrays.n == 0;
    FrBlockIds peeled = may_interchange ? fr_peel_common_loops(&p) : (FrBlockIds){0};
    if (peeled.n > 0)
        p = cut_again(&p);
    if (p.is_in_step) {
        FrCuts saved = fr_save_cuts(&p);
        fr_share_what_is_uniform(&p, saved);
        if (may_interchange)
            fr_interchange_loops(&p, saved, &peeled);
    }
    fr_unroll_short_loops(&p);
    return p;
}
