/* Inner functions, lambdas and 3.11's comprehensions are inlined at each call. */
#include "frontend/machine.h"

enum { MAX_DEPTH = 32 };

enum { NO_PARAM = -1 };

static void make_function(FrMachine *m)
{
    const FrOperand *code = fr_pop(m);
    if (code->kind != FR_OPERAND_CONSTANT || !PyCode_Check(code->object)) {
        fr_refuse_malformed(m);
        return;
    }
    FrInner *inner = FR_NEW(&m->scratch, FrInner, 1);
    inner->code = (PyCodeObject *)code->object;
    inner->captures = FR_NEW(&m->scratch, FrSymbol *, inner->code->co_nfreevars);
    inner->defaults = FR_NEW(&m->scratch, FrVariable *, fr_named_params(inner->code));
    fr_push(m, fr_operand(m, (FrOperand){.kind = FR_OPERAND_INNER, .inner = inner}));
}

static int keyword_param(const PyCodeObject *code, PyObject *name)
{
    for (int i = code->co_posonlyargcount; i < (int)fr_named_params(code); i++)
        if (PyUnicode_Compare(PyTuple_GET_ITEM(code->co_localsplusnames, i), name) == 0)
            return i;
    return NO_PARAM;
}

/* A default goes through a variable because its definition need not dominate the call. */
static void set_default(FrMachine *m, FrInner *inner, int param, const FrOperand *operand)
{
    if (param < 0)
        fr_refuse_malformed(m);
    FrRef value = fr_force(m, operand);
    if (!fr_is_running(m))
        return;
    inner->defaults[param] = FR_NEW(&m->scratch, FrVariable, 1);
    fr_ssa_write(m->ssa, m->block, inner->defaults[param], value);
}

static void set_part(FrMachine *m, FrInner *inner, FrFunctionPart part, const FrOperand *value)
{
    const PyCodeObject *code = inner->code;
    FrArguments given = {0};
    const FrOperands *items = &given.positional;
    if (part == FR_DEFAULTS || part == FR_CLOSURE)
        fr_known_items(m, value, &given.positional);
    else if (part == FR_KEYWORD_DEFAULTS)
        fr_add_keywords(m, &given, value);

    for (uint32_t i = 0; i < items->n; i++) {
        if (part == FR_DEFAULTS)
            set_default(m, inner, code->co_argcount - (int)(items->n - i), items->at[i]);
        else if (items->at[i]->kind == FR_OPERAND_CAPTURE && i < (uint32_t)code->co_nfreevars)
            inner->captures[i] = items->at[i]->symbol;
    }
    for (uint32_t i = 0; i < given.names.n; i++)
        set_default(m, inner, keyword_param(code, given.names.at[i]), given.by_name.at[i]);
}

void fr_run_definition(FrMachine *m, const FrStep *step)
{
    if (step->op == FR_STEP_FUNCTION) {
        make_function(m);
        return;
    }
    const FrOperand *function = fr_pop(m), *value = fr_pop(m);
    if (function->kind == FR_OPERAND_INNER)
        set_part(m, function->inner, step->arg, value);
    else
        fr_refuse_malformed(m);
    fr_push(m, function);
}

static void refuse_call(FrMachine *m, const FrInner *inner, const char *fault, PyObject *name)
{
    const char *callee = fr_text_of(m, inner->code->co_name);
    if (name)
        fr_put_refusal(m, "%s() %s '%s'", callee, fault, fr_text_of(m, name));
    else
        fr_put_refusal(m, "%s() %s", callee, fault);
}

/* An operand for each parameter, *args last. */
static const FrOperand **bind(FrMachine *m, const FrInner *inner, const FrArguments *arguments)
{
    const PyCodeObject *code = inner->code;
    uint32_t nnamed = fr_named_params(code);
    const FrOperand **bound = FR_NEW(&m->scratch, const FrOperand *, nnamed + 1);
    FrOperand rest = {.kind = FR_OPERAND_TUPLE};
    for (uint32_t i = 0; i < arguments->positional.n; i++) {
        if (i < (uint32_t)code->co_argcount)
            bound[i] = arguments->positional.at[i];
        else
            rest.items = fr_add_items(m, rest.items, &arguments->positional.at[i], 1);
    }
    if (code->co_flags & CO_VARARGS)
        bound[nnamed] = fr_operand(m, rest);
    else if (rest.items)
        refuse_call(m, inner, "got too many positional arguments", NULL);

    for (uint32_t i = 0; i < arguments->names.n; i++) {
        PyObject *name = arguments->names.at[i];
        int param = keyword_param(code, name);
        if (param == NO_PARAM)
            refuse_call(m, inner, "got an unexpected keyword argument", name);
        else if (bound[param])
            refuse_call(m, inner, "got multiple values for argument", name);
        else
            bound[param] = arguments->by_name.at[i];
    }
    for (uint32_t i = 0; i < nnamed && fr_is_running(m); i++) {
        if (!bound[i] && inner->defaults[i])
            bound[i] =
                fr_value_operand(m, fr_ssa_read(m->ssa, m->block, inner->defaults[i], m->span));
        else if (!bound[i])
            refuse_call(m, inner, "is missing the argument",
                        PyTuple_GET_ITEM(code->co_localsplusnames, i));
    }
    return bound;
}

static void check_inlining(FrMachine *m, const FrInner *inner, const FrArguments *arguments)
{
    if (arguments->spread)
        fr_put_refusal(m, "'*' arguments to an inner function are not supported");
    uint32_t depth = 0;
    for (const FrFrame *frame = m->frame; frame; frame = frame->caller, depth++)
        if (frame->code == inner->code)
            fr_put_refusal(m, "an inner function cannot be recursive; define it at the top level");
    if (depth > MAX_DEPTH)
        fr_put_refusal(
            m, "inner functions call each other more than %d deep; define some at the top level",
            MAX_DEPTH);
    for (int i = 0; i < inner->code->co_nfreevars; i++)
        if (!inner->captures[i])
            fr_refuse_malformed(m);
}

FrFrame *fr_enter_inner(FrMachine *m, const FrInner *inner, const FrArguments *arguments)
{
    PyCodeObject *code = inner->code;
    check_inlining(m, inner, arguments);
    FrFrame *frame = fr_new_frame(m, code);
    const FrOperand **bound = code->co_flags & CO_VARKEYWORDS ? NULL : bind(m, inner, arguments);
    for (uint32_t i = 0; i < (uint32_t)code->co_nlocalsplus && fr_is_running(m); i++) {
        if (i >= fr_first_free(code))
            frame->symbols[i] = inner->captures[i - fr_first_free(code)];
        else if (bound && i <= fr_named_params(code) && bound[i])
            fr_assign(m, frame->symbols[i], bound[i]);
        else /* A call in a loop must not see the last call's locals. */
            fr_ssa_unset(m->ssa, m->block, &frame->symbols[i]->variable);
    }
    return frame;
}

const FrOperand *fr_inline_call(FrMachine *m, const FrInner *inner, const FrArguments *arguments)
{
    if (inner->code->co_flags & CO_GENERATOR)
        fr_put_refusal(m, "an inner function cannot be a generator; define it at the top level");
    return fr_run_frame(m, fr_enter_inner(m, inner, arguments));
}
