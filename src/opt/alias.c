#include "opt/alias.h"

enum { FOREIGN = 1 << 0, UNKNOWN = 1 << 1, FIRST_ALLOCATION_BIT = 2 };

static bool is_copy(const FrInst *inst)
{
    return inst->op == FR_OP_PHI || inst->op == FR_OP_SELECT;
}

static uint64_t roots_of(const FrAliases *a, FrRef owner)
{
    const FrInst *inst = fr_inst(a->fn, owner);
    if (inst->op == FR_OP_PARAM)
        return FOREIGN;
    return inst->op == FR_OP_ALLOCATE || is_copy(inst) ? a->roots[owner] : UNKNOWN;
}

static void spread_roots(FrAliases *a, const FrRefs *copies)
{
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (ref, *copies) {
            const FrInst *inst = fr_inst(a->fn, *ref);
            uint64_t before = a->roots[*ref];
            for (uint32_t i = inst->op == FR_OP_SELECT; i < inst->nargs; i++)
                a->roots[*ref] |= roots_of(a, inst->args[i]);
            changed |= a->roots[*ref] != before;
        }
    }
}

static bool lets_escape(const FrInst *inst, uint32_t operand)
{
    bool only_accesses = inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE ||
                         inst->op == FR_OP_OFFSET || inst->op == FR_OP_VIEW;
    return !is_copy(inst) && !(only_accesses && operand == 0);
}

static void find_escapes(FrAliases *a)
{
    FR_EACH (id, a->cfg->order) {
        FR_EACH (ref, fr_block(a->fn, *id)->insts) {
            const FrInst *inst = fr_inst(a->fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                if (lets_escape(inst, i))
                    a->escaped |= a->roots[inst->args[i]];
        }
    }
}

static void find_first_writers(FrAliases *a, const FrBlock *block)
{
    FrRef writer = 0;
    for (uint32_t at = block->insts.n; at-- > 0;) {
        FrRef ref = block->insts.at[at];
        a->first_writer[ref] = writer;
        if (fr_op_info[fr_inst(a->fn, ref)->op].effects & FR_WRITES)
            writer = ref;
    }
}

FrAliases fr_analyse_aliases(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    FrAliases a = {
        .fn = fn,
        .cfg = cfg,
        .nrefs = fn->insts.n,
        .roots = FR_NEW(scratch, uint64_t, fn->insts.n),
        .time = FR_NEW(scratch, uint32_t, fn->insts.n),
        .block = FR_NEW(scratch, FrBlockId, fn->insts.n),
        .first_writer = FR_NEW(scratch, FrRef, fn->insts.n),
    };
    FrRefs copies = {0};
    uint32_t time = 0, nallocations = 0;
    FR_EACH (id, cfg->order) {
        find_first_writers(&a, fr_block(fn, *id));
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            a.time[*ref] = ++time;
            a.block[*ref] = *id;
            if (inst->op == FR_OP_ALLOCATE)
                a.roots[*ref] = (uint64_t)1 << (FIRST_ALLOCATION_BIT +
                                                nallocations++ % (64 - FIRST_ALLOCATION_BIT));
            else if (inst->type == fr_owner && is_copy(inst))
                FR_PUSH(scratch, copies, *ref);
        }
    }
    spread_roots(&a, &copies);
    find_escapes(&a);
    return a;
}

bool fr_precedes(const FrAliases *a, FrRef first, FrRef second)
{
    return a->time[first] < a->time[second] &&
           fr_dominates(a->cfg, a->block[first], a->block[second]);
}

/* A null owner says nothing of when its pointer was made. */
static bool is_allocated_after(const FrAliases *a, FrRef owner, FrRef other)
{
    return fr_inst(a->fn, owner)->op == FR_OP_ALLOCATE &&
           fr_inst(a->fn, other)->op != FR_OP_CONST && fr_precedes(a, other, owner);
}

static uint64_t possible_roots(const FrAliases *a, FrRef owner)
{
    uint64_t roots = roots_of(a, owner);
    return roots & UNKNOWN ? roots | FOREIGN | a->escaped : roots;
}

static bool are_separate_params(const FrInst *x, const FrInst *y)
{
    return x != y && x->op == FR_OP_PARAM && y->op == FR_OP_PARAM &&
           ((x->flags | y->flags) & FR_INDEPENDENT);
}

bool fr_may_alias(const FrAliases *a, FrRef x, FrRef y)
{
    if (are_separate_params(fr_inst(a->fn, x), fr_inst(a->fn, y)))
        return false;
    return !is_allocated_after(a, x, y) && !is_allocated_after(a, y, x) &&
           (possible_roots(a, x) & possible_roots(a, y));
}

bool fr_is_fresh(const FrAliases *a, FrRef owner, FrRef writer)
{
    if (fr_inst(a->fn, owner)->op != FR_OP_ALLOCATE)
        return false;
    return a->first_writer[owner] == writer;
}
