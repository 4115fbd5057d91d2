#include "opt/rewrite.h"

#include "runtime/abi.h"

#include <string.h>

FrReplacements fr_new_replacements(FrFunc *fn, FrArena *scratch)
{
    return (FrReplacements){fn, FR_NEW(scratch, FrRef, fn->insts.n), fn->insts.n};
}

FrRef fr_resolve(const FrReplacements *r, FrRef ref)
{
    while (ref < r->count && r->by[ref])
        ref = r->by[ref];
    return ref;
}

void fr_resolve_operands(const FrReplacements *r, FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        inst->args[i] = fr_resolve(r, inst->args[i]);
}

void fr_apply_replacements(const FrReplacements *r)
{
    FR_EACH (block, r->fn->blocks) {
        FrRefs *insts = &(*block)->insts;
        uint32_t kept = 0;
        FR_EACH (ref, *insts) {
            if (fr_resolve(r, *ref) != *ref)
                continue;
            fr_resolve_operands(r, fr_inst(r->fn, *ref));
            insts->at[kept++] = *ref;
        }
        insts->n = kept;
    }
}

void fr_keep_only(FrFunc *fn, const bool *kept)
{
    FR_EACH (block, fn->blocks) {
        FrRefs *insts = &(*block)->insts;
        uint32_t count = 0;
        FR_EACH (ref, *insts)
            if (kept[*ref])
                insts->at[count++] = *ref;
        insts->n = count;
    }
}

FrBlockIds fr_dominator_order(const FrCfg *cfg, FrArena *scratch)
{
    FrBlockIds order = {FR_NEW(scratch, FrBlockId, cfg->order.n), cfg->order.n, cfg->order.n};
    FR_EACH (id, cfg->order)
        order.at[cfg->enter[*id]] = *id;
    return order;
}

uint32_t fr_count_phis(const FrFunc *fn, FrBlockId block)
{
    const FrRefs *insts = &fr_block(fn, block)->insts;
    uint32_t count = 0;
    while (count < insts->n && fr_inst(fn, insts->at[count])->op == FR_OP_PHI)
        count++;
    return count;
}

bool fr_contains_op(const FrFunc *fn, FrOp op)
{
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            if (fr_inst(fn, *ref)->op == op)
                return true;
    return false;
}

bool fr_may_trap(const FrFunc *fn, const FrInst *inst)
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
    return fr_is_pure(inst) && !fr_may_trap(fn, inst);
}

bool fr_calls(const FrInst *inst, const char *symbol)
{
    return inst->op == FR_OP_CALL_C && strcmp(inst->imm.text, symbol) == 0;
}

bool fr_is_division_check(const FrInst *inst)
{
    return inst->op == FR_OP_CHECK && inst->nargs == 1 && inst->imm.fault->builtin &&
           inst->imm.fault->format && strcmp(inst->imm.fault->builtin, "ZeroDivisionError") == 0;
}

bool fr_divides_integers(const FrInst *inst)
{
    return inst->op == FR_OP_REM || inst->op == FR_OP_FLOOR_DIV || inst->op == FR_OP_FLOOR_MOD ||
           (inst->op == FR_OP_DIV && inst->type->kind == FR_INT);
}

bool fr_calls_math(const FrInst *inst)
{
    return inst->op == FR_OP_MATH && inst->imm.i >= FR_MATH_SIN && inst->type->kind == FR_FLOAT;
}

FrOpenBlock fr_open_block(FrFunc *fn, FrBlockId id)
{
    FrBlock *block = fr_block(fn, id);
    FrOpenBlock open = {id, *block};
    *block = (FrBlock){.preds = block->preds};
    return open;
}

void fr_close_block(FrFunc *fn, const FrOpenBlock *open, FrBlockId last)
{
    FrBlock *block = fr_block(fn, last);
    fr_append_inst(fn, last, open->old.insts.at[open->old.insts.n - 1]);
    for (uint32_t i = 0; i < open->old.nsuccs; i++) {
        FrBlockId succ = open->old.succs[i];
        block->succs[block->nsuccs++] = succ;
        fr_block(fn, succ)->preds.at[fr_pred_index(fn, succ, open->id)] = last;
    }
}
