/* Gathers a call's arguments, however the bytecode passes them. */
#include "frontend/machine.h"

static bool add_keyword(FrMachine *m, FrArguments *arguments, const FrOperand *name,
                        const FrOperand *value)
{
    if (name->kind != FR_OPERAND_CONSTANT || !PyUnicode_Check(name->object)) {
        fr_refuse_malformed(m);
        return false;
    }
    FR_PUSH(&m->scratch, arguments->names, name->object);
    FR_PUSH(&m->scratch, arguments->by_name, value);
    return true;
}

bool fr_add_keywords(FrMachine *m, FrArguments *arguments, const FrOperand *dict)
{
    if (dict->kind != FR_OPERAND_DICT) {
        fr_put_refusal(m, "'**' arguments are not supported");
        return false;
    }
    FrOperands items = {0};
    fr_known_items(m, &(FrOperand){.kind = FR_OPERAND_TUPLE, .items = dict->items}, &items);
    for (uint32_t i = 0; i + 1 < items.n; i += 2)
        if (!add_keyword(m, arguments, items.at[i], items.at[i + 1]))
            return false;
    return true;
}

/* Either slot may be the empty one. If neither is, the second is an argument. */
static const FrOperand *callee_of(FrMachine *m, const FrOperand *const *slots,
                                  FrArguments *arguments)
{
    if (slots[0]->kind == FR_OPERAND_NULL)
        return slots[1];
    if (slots[1]->kind != FR_OPERAND_NULL)
        FR_PUSH(&m->scratch, arguments->positional, slots[1]);
    return slots[0];
}

static const FrOperand *pop_call(FrMachine *m, const FrStep *step, FrArguments *arguments)
{
    FrOperands names = {0};
    if (step->op == FR_STEP_CALL_KEYWORDS)
        fr_known_items(m, fr_pop(m), &names);
    const FrOperand **slots = fr_pop_many(m, step->arg + 2);
    const FrOperand *callee = callee_of(m, slots, arguments);
    for (uint32_t i = 0; i < step->arg; i++) {
        uint32_t remaining = step->arg - i;
        if (remaining > names.n)
            FR_PUSH(&m->scratch, arguments->positional, slots[2 + i]);
        else
            add_keyword(m, arguments, names.at[names.n - remaining], slots[2 + i]);
    }
    return callee;
}

static const FrOperand *pop_spread_call(FrMachine *m, FrArguments *arguments)
{
    const FrOperand **slots = fr_pop_many(m, 4);
    const FrOperand *callee = callee_of(m, slots, arguments);
    arguments->spread = fr_known_items(m, slots[2], &arguments->positional);
    if (slots[3]->kind != FR_OPERAND_NULL)
        fr_add_keywords(m, arguments, slots[3]);
    return callee;
}

static const FrCallShape *shape_of(FrMachine *m, const FrArguments *arguments)
{
    const char **keywords = FR_NEW(m->fn->arena, const char *, arguments->names.n);
    for (uint32_t i = 0; i < arguments->names.n; i++)
        keywords[i] = fr_text_of(m, arguments->names.at[i]);
    FrCallShape shape = {arguments->names.n, keywords, arguments->spread != NULL};
    return fr_copy(m->fn->arena, &shape, sizeof shape);
}

static FrRef put_call(FrMachine *m, const FrOperand *callee, const FrArguments *arguments)
{
    FrRefs refs = {0};
    FR_PUSH(&m->scratch, refs, fr_force(m, callee));
    FR_EACH (argument, arguments->positional)
        FR_PUSH(&m->scratch, refs, fr_force(m, *argument));
    if (arguments->spread)
        FR_PUSH(&m->scratch, refs, fr_force(m, arguments->spread));
    FR_EACH (argument, arguments->by_name)
        FR_PUSH(&m->scratch, refs, fr_force(m, *argument));
    return FR_PUT(m, PY_CALL, .args = refs.at, .nargs = refs.n, .imm.call = shape_of(m, arguments));
}

void fr_run_call(FrMachine *m, const FrStep *step)
{
    FrArguments arguments = {0};
    const FrOperand *callee = step->op == FR_STEP_CALL_SPREAD ? pop_spread_call(m, &arguments)
                                                              : pop_call(m, step, &arguments);
    const FrOperand *lazy = callee->kind == FR_OPERAND_INNER
                                ? fr_defer_generator(m, callee->inner, &arguments)
                                : fr_consume_generator(m, callee, &arguments);
    if (lazy) {
        fr_push(m, lazy);
        return;
    }
    const FrInner *of_grids = fr_adapt_numpy_call(m, callee, &arguments);
    if (callee->kind != FR_OPERAND_INNER)
        fr_close_arguments(m, callee, &arguments);
    if (callee->kind == FR_OPERAND_INNER)
        fr_push(m, fr_inline_call(m, callee->inner, &arguments));
    else if (of_grids)
        fr_push(m, fr_apply_to_grids(m, of_grids, put_call(m, callee, &arguments)));
    else
        fr_push(m, fr_value_operand(m, put_call(m, callee, &arguments)));
}
