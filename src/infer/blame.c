/* Ties an error to the user's variables. */
#include "infer/inference.h"

enum { MOST_NAMED = 3 };

typedef struct {
    FrInference *in;
    FrRef named[MOST_NAMED];
    uint32_t count;
    FrText text;
} Blame;

static void add_variable(Blame *blame, FrRef ref)
{
    const FrTyped *typed = blame->in->typed;
    const FrType *type = typed->types[ref];
    if (!type || type->kind == FR_OBJECT || blame->count == MOST_NAMED)
        return;
    for (uint32_t i = 0; i < blame->count; i++)
        if (blame->named[i] == ref)
            return;
    fr_append(blame->in->l.arena, &blame->text, "%s'%s' is %s", blame->count ? ", " : "",
              fr_inst(typed->fn, ref)->name, type->plain->name);
    blame->named[blame->count++] = ref;
}

/* Looks through a method to its receiver, and through a tuple of indices to its items. */
static void add_operands(Blame *blame, const FrInst *inst, bool looks_inside)
{
    const FrTyped *typed = blame->in->typed;
    for (uint32_t i = 0; i < inst->nargs; i++) {
        const FrInst *operand = fr_inst(typed->fn, inst->args[i]);
        bool is_method =
            operand->op == FR_OP_PY_GETATTR && typed->types[inst->args[i]]->kind == FR_METHOD;
        if (operand->name)
            add_variable(blame, inst->args[i]);
        else if (looks_inside && (is_method || operand->op == FR_OP_PY_TUPLE))
            add_operands(blame, operand, false);
    }
}

void fr_place_error(FrInference *in, FrRef ref)
{
    const FrInst *inst = fr_inst(in->typed->fn, ref);
    FrDiag *error = in->l.error;
    if (error->labels.n == 0)
        fr_label(error, inst->span, NULL);
    FrLabel *label = &error->labels.at[0];
    bool is_here = label->span.source == inst->span.source && label->span.line == inst->span.line;
    if (label->text || !is_here || error->callers.n > 0 || inst->op == FR_OP_PHI)
        return;
    Blame blame = {.in = in};
    add_operands(&blame, inst, true);
    if (blame.count > 0)
        label->text = fr_strdup(error->arena, blame.text.at);
}

FrDiag *fr_error_at(FrInference *in, FrSpan span, const char *message, const char *help)
{
    FrDiag *error = fr_diag(&in->typed->arena, FR_TYPING_ERROR, "%s", message);
    fr_label(error, span, NULL);
    if (help)
        fr_help(error, "%s", help);
    return error;
}
