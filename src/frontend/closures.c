/* An inner function that is passed to a call becomes a closure: its code and the values that its
 * variables have now. That is right only because the callee cannot run other code of the caller's,
 * and may not keep the function; lower/closures.c sees to that. */
#include "frontend/frontend.h"
#include "frontend/machine.h"

enum { DEEPEST_CLOSURE = 8 };

static bool is_primitive(const FrMachine *m, const FrOperand *callee)
{
    PyObject *function = fr_known_callee(m, callee);
    PyObject *home =
        function && PyFunction_Check(function) ? PyFunction_GET_MODULE(function) : NULL;
    return home && PyUnicode_Check(home) &&
           PyUnicode_CompareWithASCIIString(home, "ferrule.algorithms") == 0;
}

static FrRef closure_of(FrMachine *m, const FrInner *inner, int depth);

static FrRef captured_values(FrMachine *m, const FrInner *inner, int depth)
{
    FrRefs values = {0};
    for (int i = 0; i < inner->code->co_nfreevars && fr_is_running(m); i++) {
        if (!inner->captures[i]) {
            fr_refuse_malformed(m);
            break;
        }
        fr_load_symbol(m, inner->captures[i]);
        const FrOperand *operand = fr_pop(m);
        FrRef value = operand->kind == FR_OPERAND_INNER ? closure_of(m, operand->inner, depth + 1)
                                                        : fr_force(m, operand);
        FR_PUSH(&m->scratch, values, value);
    }
    return FR_PUT(m, PY_TUPLE, .args = values.at, .nargs = values.n);
}

static FrRef default_values(FrMachine *m, const FrInner *inner)
{
    FrRefs values = {0};
    for (int i = 0; i < inner->code->co_argcount && fr_is_running(m); i++)
        if (inner->defaults[i])
            FR_PUSH(&m->scratch, values,
                    fr_ssa_read(m->ssa, m->block, inner->defaults[i], m->span));
    return FR_PUT(m, PY_TUPLE, .args = values.at, .nargs = values.n);
}

/* A function object that only holds the code and the globals. Its cells are empty. */
static PyObject *new_holder(FrMachine *m, PyCodeObject *code)
{
    PyObject *cells = fr_keep_object(m, PyTuple_New(code->co_nfreevars));
    for (int i = 0; i < code->co_nfreevars && !m->failed; i++)
        PyTuple_SET_ITEM(cells, i, Py_NewRef(fr_keep_object(m, PyCell_New(NULL))));
    return m->failed ? NULL
                     : PyObject_CallFunction((PyObject *)&PyFunction_Type, "OOOOO", code,
                                             m->function->func_globals, Py_None, Py_None, cells);
}

static FrRef closure_of(FrMachine *m, const FrInner *inner, int depth)
{
    if (depth > DEEPEST_CLOSURE)
        fr_put_refusal(m, "an inner function cannot be recursive; define it at the top level");
    if (!fr_is_running(m))
        return 0;
    FrRef parts[3];
    PyObject *holder = fr_keep_object(m, new_holder(m, inner->code));
    parts[0] = fr_force(m, fr_constant_operand(m, holder, NULL));
    parts[1] = captured_values(m, inner, depth);
    parts[2] = default_values(m, inner);
    return FR_PUT(m, PY_BUILTIN, .imm.text = "ferrule._intrinsics.closure", .args = parts,
                  .nargs = 3);
}

static bool has_state(const FrInner *inner)
{
    bool has = inner->code->co_nfreevars > 0;
    for (uint32_t i = 0; i < fr_named_params(inner->code); i++)
        has |= inner->defaults[i] != NULL;
    return has;
}

FrRef fr_inner_as_value(FrMachine *m, const FrInner *inner)
{
    if (has_state(inner))
        fr_put_refusal(m, "an inner function with defaults or outer variables can only be called "
                          "or passed to a call");
    if (!fr_is_running(m))
        return 0;
    PyObject *object = fr_keep_object(m, new_holder(m, inner->code));
    FrRef holder = fr_force(m, fr_constant_operand(m, object, NULL));
    return FR_PUT(m, PY_BUILTIN, .imm.text = "ferrule._intrinsics.inner_function", .args = &holder,
                  .nargs = 1);
}

/* Does it give a generator, which calls the function after the call has returned? */
static bool is_lazy(const FrMachine *m, const FrOperand *callee)
{
    PyObject *object = fr_known_callee(m, callee);
    if (!object)
        return false;
    if (object == (PyObject *)&PyMap_Type || object == (PyObject *)&PyFilter_Type)
        return true;
    PyObject *function =
        PyFunction_Check(object) ? Py_NewRef(object) : PyObject_GetAttrString(object, "py_func");
    bool yields = function && PyFunction_Check(function) &&
                  (((PyCodeObject *)PyFunction_GET_CODE(function))->co_flags & CO_GENERATOR);
    Py_XDECREF(function);
    fr_ignore_exception();
    return yields;
}

static void pin_captures(const FrInner *inner)
{
    for (int i = 0; i < inner->code->co_nfreevars; i++) {
        FrSymbol *symbol = inner->captures[i];
        if (!symbol || symbol->is_pinned)
            continue;
        symbol->is_pinned = true;
        if (symbol->inner)
            pin_captures(symbol->inner);
    }
}

static void close_each(FrMachine *m, const FrOperand *callee, FrOperands *operands)
{
    FR_EACH (operand, *operands) {
        if ((*operand)->kind != FR_OPERAND_INNER)
            continue;
        if (fr_is_running(m) && is_lazy(m, callee))
            pin_captures((*operand)->inner);
        if (has_state((*operand)->inner) || is_primitive(m, callee))
            *operand = fr_value_operand(m, closure_of(m, (*operand)->inner, 0));
    }
}

void fr_close_arguments(FrMachine *m, const FrOperand *callee, FrArguments *arguments)
{
    close_each(m, callee, &arguments->positional);
    close_each(m, callee, &arguments->by_name);
}
