/* A variable may change its rank or dtype in a loop's first pass, as in `x = 0` and then `x = x +
 * a`. That pass is then typed apart. If the variable is read after the loop, the loop is taken to
 * run, and lowering refuses it unless that proves to be sure. */
#include "infer/inference.h"

#include "ir/peel.h"
#include "lower/points.h"

enum { MOST_OPERATIONS = 4000 };

static bool is_header(const FrTyped *typed, FrBlockId id)
{
    FR_EACH (pred, fr_block(typed->fn, id)->preds)
        if (fr_dominates(&typed->cfg, id, *pred))
            return true;
    return false;
}

static bool mixes_arrays(const FrTyped *typed, const FrInst *phi)
{
    bool has_array = false;
    for (uint32_t i = 0; i < phi->nargs; i++) {
        const FrType *type = typed->types[phi->args[i]];
        if (type && type->kind != FR_ARRAY && !fr_is_number(type))
            return false;
        has_array |= type && type->kind == FR_ARRAY;
    }
    return has_array;
}

static bool starts_unset(const FrFunc *fn, FrRef ref, FrBlockId header)
{
    const FrInst *phi = fr_inst(fn, ref);
    for (uint32_t i = 0; phi->op == FR_OP_PHI && phi->block == header && i < phi->nargs; i++)
        if (fr_inst(fn, phi->args[i])->op == FR_OP_PY_UNSET)
            return true;
    return false;
}

/* Threads share all of a loop, and a read of what is never set in the first pass has no type. */
static bool stops_peeling(const FrTyped *typed, const FrInst *inst, FrBlockId header)
{
    if (inst->op == FR_OP_PY_MORE && inst->block == header && typed->options.parallel) {
        const FrType *iterator = typed->types[inst->args[0]];
        return !iterator || fr_is_parallel(iterator->item->items[0]);
    }
    for (uint32_t i = 0; inst->op != FR_OP_PHI && i < inst->nargs; i++)
        if (starts_unset(typed->fn, inst->args[i], header))
            return true;
    return inst->op == FR_OP_TRY || inst->op == FR_OP_PY_YIELD;
}

static bool peel(FrInference *in, FrBlockId header)
{
    FrTyped *typed = in->typed;
    if (!is_header(typed, header) || typed->fn->insts.n > MOST_OPERATIONS)
        return false;
    const bool *inside = fr_loop_blocks(typed->fn, &typed->cfg, header, in->l.arena);
    FR_EACH (id, typed->cfg.order)
        FR_EACH (ref, fr_block(typed->fn, *id)->insts)
            if (inside[*id] && stops_peeling(typed, fr_inst(typed->fn, *ref), header))
                return false;
    fr_peel_loop((FrFunc *)typed->fn, &typed->cfg, header, in->l.arena);
    return true;
}

static bool leads_to_loop(const FrTyped *typed, FrBlockId block)
{
    FR_EACH (id, typed->cfg.order)
        if (fr_dominates(&typed->cfg, block, *id) && is_header(typed, *id))
            return true;
    return false;
}

/* If a branch either runs a loop or goes straight to `merge`, marks it as running the loop. */
static bool assume_loop_runs(const FrTyped *typed, FrBlockId merge)
{
    FrBlockId fork = typed->cfg.idom[merge];
    FrInst *branch = fr_terminator(typed->fn, fork);
    if (branch->op != FR_OP_BRANCH || typed->live_edges[fork] != 3 || is_header(typed, fork))
        return false;
    const FrBlockId *succs = fr_block(typed->fn, fork)->succs;
    bool loops[2];
    for (int i = 0; i < 2; i++)
        loops[i] = succs[i] != merge && leads_to_loop(typed, succs[i]);
    branch->imm.i = loops[0] == loops[1] ? 0 : 1 << loops[1];
    return branch->imm.i != 0;
}

/* The phi that this error is about, or NULL. */
static const FrInst *conflict_of(const FrInference *in, const FrDiag *error)
{
    for (FrRef ref = 1; error && ref < in->typed->fn->insts.n; ref++)
        if (in->errors[ref] == error && fr_inst(in->typed->fn, ref)->op == FR_OP_PHI)
            return fr_inst(in->typed->fn, ref);
    return NULL;
}

bool fr_part_first_pass(FrInference *in, bool may_retry)
{
    FrTyped *typed = in->typed;
    const FrInst *phi = conflict_of(in, typed->error);
    if (!phi || typed->fn->source->is_library || !mixes_arrays(typed, phi))
        return false;
    may_retry &= in->owner == in && !in->is_called_back && !in->is_unsettled;
    if (may_retry && typed->conflict && !is_header(typed, phi->block) &&
        assume_loop_runs(typed, phi->block))
        return true;
    if (!typed->conflict)
        typed->conflict = typed->error;
    typed->error = typed->conflict;
    return may_retry && peel(in, phi->block);
}
