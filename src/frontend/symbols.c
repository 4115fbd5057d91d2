/* Locals, cells and globals. */
#include "frontend/machine.h"

#include "base/spelling.h"

static FrSymbol *new_symbol(FrMachine *m, const PyCodeObject *code, uint32_t local)
{
    FrSymbol *symbol = FR_NEW(&m->scratch, FrSymbol, 1);
    const char *name = fr_text_of(m, PyTuple_GET_ITEM(code->co_localsplusnames, local));
    /* ".0" is the iterable of a comprehension. */
    symbol->variable.name = name[0] == '.' ? NULL : name;
    return symbol;
}

FrFrame *fr_new_frame(FrMachine *m, PyCodeObject *code)
{
    FrFrame *frame = FR_NEW(&m->scratch, FrFrame, 1);
    frame->caller = m->frame;
    frame->code = code;
    frame->symbols = FR_NEW(&m->scratch, FrSymbol *, code->co_nlocalsplus);
    for (uint32_t i = 0; i < (uint32_t)code->co_nlocalsplus; i++)
        frame->symbols[i] = new_symbol(m, code, i);
    return frame;
}

static FrSymbol *symbol_of(const FrFrame *frame, uint32_t local)
{
    for (uint32_t i = frame->stack.n; i-- > 0;) {
        const FrOperand *operand = frame->stack.at[i];
        if (operand->kind == FR_OPERAND_SHADOW && operand->local == local)
            return operand->symbol;
    }
    return frame->symbols[local];
}

static void consider_names(FrSuggestion *suggestion, PyObject *scope)
{
    PyObject *key;
    for (Py_ssize_t position = 0; PyDict_Check(scope) && PyDict_Next(scope, &position, &key, NULL);)
        if (PyUnicode_Check(key) && PyUnicode_IS_COMPACT_ASCII(key))
            fr_consider_name(suggestion, PyUnicode_DATA(key));
}

static void refuse_undefined(FrMachine *m, const char *name)
{
    FrSuggestion suggestion = {.typo = name, .size = strlen(name)};
    for (int i = 0; i < m->frame->code->co_nlocalsplus; i++) {
        const char *local = m->frame->symbols[i]->variable.name;
        if (local && strcmp(local, name) != 0)
            fr_consider_name(&suggestion, local);
    }
    consider_names(&suggestion, m->function->func_globals);
    consider_names(&suggestion, m->function->func_builtins);
    const char *message = fr_format(m->fn->arena, "name '%s' is not defined", name);
    if (suggestion.best)
        message = fr_format(m->fn->arena, "%s; did you mean '%s'?", message, suggestion.best);
    FR_PUT(m, PY_REFUSE, .imm.text = message, .name = name);
}

/* Takes a new reference; NULL without an exception means that the name is not defined. */
static void push_frozen(FrMachine *m, PyObject *object, const char *name)
{
    if (!object && !PyErr_Occurred())
        refuse_undefined(m, name);
    else
        fr_push(m, fr_constant_operand(m, fr_keep_object(m, object), name));
}

static PyObject *look_up(PyObject *scope, PyObject *name)
{
    if (PyDict_CheckExact(scope))
        return Py_XNewRef(PyDict_GetItemWithError(scope, name));
    PyObject *object = PyObject_GetItem(scope, name);
    if (!object && PyErr_ExceptionMatches(PyExc_KeyError))
        PyErr_Clear();
    return object;
}

void fr_load_global(FrMachine *m, PyObject *name)
{
    const char *text = fr_text_of(m, name);
    PyObject *object = look_up(m->function->func_globals, name);
    if (!object && !PyErr_Occurred())
        object = look_up(m->function->func_builtins, name);
    push_frozen(m, object, text);
}

void fr_load_symbol(FrMachine *m, FrSymbol *symbol)
{
    if (symbol->cell) {
        push_frozen(m, PyCell_Get(symbol->cell), symbol->variable.name);
        return;
    }
    symbol->is_used = true;
    fr_guard(m); /* it may be unset */
    FrRef value = fr_ssa_read(m->ssa, m->block, &symbol->variable, m->span);
    if (symbol->inner)
        fr_push(m, fr_operand(m, (FrOperand){.kind = FR_OPERAND_INNER, .inner = symbol->inner}));
    else
        fr_push(m, fr_value_operand(m, value));
}

static bool may_change(FrMachine *m, const FrSymbol *symbol)
{
    if (symbol->cell)
        fr_put_refusal(m, "changing '%s', a variable of an enclosing function, is not supported",
                       symbol->variable.name);
    if (symbol->is_pinned)
        fr_put_refusal(m,
                       "'%s' cannot change after a function that uses it is given to map(), "
                       "filter() or a generator; give the function its value as a default",
                       symbol->variable.name);
    return fr_is_running(m);
}

void fr_assign(FrMachine *m, FrSymbol *symbol, const FrOperand *operand)
{
    const char *name = symbol->variable.name;
    bool is_inner = operand->kind == FR_OPERAND_INNER;
    if (!may_change(m, symbol))
        return;
    /* Calls are inlined before the graph is known, so the name must tell which function it is. */
    if (symbol->inner || (is_inner && symbol->is_used)) {
        fr_put_refusal(m, "'%s' names an inner function, so it must be set once and before any use",
                       name);
        return;
    }
    symbol->is_used = true;
    symbol->inner = is_inner ? operand->inner : NULL;
    /* The variable of an inner function only records that the definition has run. */
    FrRef value = fr_force(m, is_inner ? fr_constant_operand(m, Py_None, NULL) : operand);
    if (name && !is_inner)
        value =
            FR_PUT(m, PY_ASSIGN, .args = &value, .nargs = 1, .name = name, .span = operand->span);
    fr_end_guard(m);
    if (fr_is_running(m))
        fr_ssa_write(m->ssa, m->block, &symbol->variable, value);
}

/* Defaults and cells have one place for each definition. So that no name outlives their values,
 * a function gets one name, in the scope that defines it. */
static bool may_name(const FrFrame *frame, uint32_t local, const FrInner *inner)
{
    FR_EACH (operand, frame->stack)
        if ((*operand)->kind == FR_OPERAND_SHADOW)
            return false;
    return !inner->is_named && local < fr_first_free(frame->code);
}

static void store(FrMachine *m, uint32_t local)
{
    const FrOperand *operand = fr_pop(m);
    if (operand->kind == FR_OPERAND_SHADOW)
        return;
    if (operand->kind == FR_OPERAND_INNER) {
        if (!may_name(m->frame, local, operand->inner))
            fr_force(m, operand);
        operand->inner->is_named = true;
    }
    fr_assign(m, symbol_of(m->frame, local), operand);
}

static void unset(FrMachine *m, FrSymbol *symbol)
{
    if (!may_change(m, symbol))
        return;
    fr_guard(m);
    fr_ssa_read(m->ssa, m->block, &symbol->variable, m->span);
    fr_end_guard(m);
    fr_ssa_unset(m->ssa, m->block, &symbol->variable);
}

static void shadow(FrMachine *m, uint32_t local)
{
    FrSymbol *symbol = new_symbol(m, m->frame->code, local);
    if (fr_is_running(m))
        fr_ssa_unset(m->ssa, m->block, &symbol->variable);
    fr_push(
        m, fr_operand(m, (FrOperand){.kind = FR_OPERAND_SHADOW, .local = local, .symbol = symbol}));
}

void fr_run_variable(FrMachine *m, const FrStep *step)
{
    FrSymbol *symbol = symbol_of(m->frame, step->arg);
    switch (step->op) {
    case FR_STEP_LOAD:
        fr_load_symbol(m, symbol);
        break;
    case FR_STEP_STORE:
        store(m, step->arg);
        break;
    case FR_STEP_UNSET:
        unset(m, symbol);
        break;
    case FR_STEP_CAPTURE:
        fr_push(m, fr_operand(m, (FrOperand){.kind = FR_OPERAND_CAPTURE, .symbol = symbol}));
        break;
    default:
        shadow(m, step->arg);
        break;
    }
}
