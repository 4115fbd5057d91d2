#include "lower/narrow.h"

#include <string.h>

static bool is_none_constant(const FrTyped *typed, FrRef ref)
{
    return fr_inst(typed->fn, ref)->op == FR_OP_PY_CONST && typed->types[ref] == fr_none;
}

/* Does `condition` test `ref` against None? If so, `if_none` is its value when that holds. */
static bool tests_for_none(const FrTyped *typed, FrRef condition, FrRef ref, bool *if_none)
{
    const FrInst *test = fr_inst(typed->fn, condition);
    if (test->op != FR_OP_PY_BUILTIN || test->nargs != 2)
        return false;
    *if_none = strcmp(test->imm.text, "operator.is_") == 0;
    if (!*if_none && strcmp(test->imm.text, "operator.is_not") != 0)
        return false;
    return (test->args[0] == ref && is_none_constant(typed, test->args[1])) ||
           (test->args[1] == ref && is_none_constant(typed, test->args[0]));
}

const FrType *fr_narrowed_type(const FrTyped *typed, FrRef ref, FrBlockId block)
{
    const FrType *type = typed->types[ref];
    if (!type || type->kind != FR_OPTIONAL)
        return type;
    for (; block != 0; block = typed->cfg.idom[block]) {
        const FrBlockIds *preds = &fr_block(typed->fn, block)->preds;
        const FrInst *end = fr_terminator(typed->fn, preds->at[0]);
        bool if_none = false;
        if (preds->n != 1 || end->op != FR_OP_BRANCH ||
            !tests_for_none(typed, end->args[0], ref, &if_none))
            continue;
        bool is_true = fr_block(typed->fn, preds->at[0])->succs[0] == block;
        return is_true == if_none ? fr_none : type->item;
    }
    return type;
}

FrValue fr_narrow_value(FrLowering *l, FrRef ref, FrBlockId block, FrValue value)
{
    if (!value.type || value.type->kind != FR_OPTIONAL)
        return value;
    const FrType *type = fr_narrowed_type(l->typed, ref, block);
    if (type == fr_none)
        return fr_partless(fr_none);
    return type == value.type->item ? fr_payload(value) : value;
}

FrValue fr_narrow_operand(FrLowering *l, FrRef ref, FrBlockId block, FrValue value)
{
    FrValue narrowed = fr_narrow_value(l, ref, block, value);
    return narrowed.type == fr_none ? value : narrowed;
}
