/* Arguments that are written for NumPy's functions, and that no type could hold as they stand. */
#include "frontend/machine.h"

#include <string.h>

enum { LONGEST_UNROLLED_LIST = 16 };

static bool is_numpy_module(const FrInst *inst)
{
    if (inst->op != FR_OP_PY_CONST || !PyModule_Check((PyObject *)inst->imm.object))
        return false;
    PyObject *name = PyDict_GetItemString(PyModule_GetDict(inst->imm.object), "__name__");
    return name && PyUnicode_Check(name) && PyUnicode_CompareWithASCIIString(name, "numpy") == 0;
}

/* The instruction, if the value is written as an attribute. */
static const FrInst *as_attribute(const FrMachine *m, FrRef ref)
{
    if (!ref || fr_ssa_is_stand_in(ref))
        return NULL;
    const FrInst *inst = fr_inst(m->fn, ref);
    return inst->op == FR_OP_PY_GETATTR ? inst : NULL;
}

static bool is_in_numpy(const FrMachine *m, const FrInst *attribute)
{
    FrRef owner = attribute->args[0];
    return !fr_ssa_is_stand_in(owner) && is_numpy_module(fr_inst(m->fn, owner));
}

/* NumPy's name for an object that was imported from it. */
static const char *name_in_numpy(FrMachine *m, PyObject *object)
{
    PyObject *numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy"), *name, *member;
    if (!numpy || !PyModule_Check(numpy))
        return NULL;
    for (Py_ssize_t at = 0; PyDict_Next(PyModule_GetDict(numpy), &at, &name, &member);)
        if (member == object && PyUnicode_Check(name))
            return fr_text_of(m, name);
    return NULL;
}

/* The name of the callee, if it is imported from NumPy, or written as np.f, as np.module.f or as a
 * method of shapes. */
static const char *numpy_name(FrMachine *m, const FrOperand *callee)
{
    if (callee->kind == FR_OPERAND_CONSTANT)
        return name_in_numpy(m, callee->object);
    const FrInst *inst = callee->kind == FR_OPERAND_VALUE ? as_attribute(m, callee->ref) : NULL;
    if (!inst)
        return NULL;
    const FrInst *parent = as_attribute(m, inst->args[0]);
    const char *name = inst->imm.text;
    bool takes_shape = strcmp(name, "reshape") == 0 || strcmp(name, "transpose") == 0;
    return takes_shape || is_in_numpy(m, parent ? parent : inst) ? name : NULL;
}

/* A tuple has a known length, may mix types, and is not allocated. */
static const FrOperand *without_lists(FrMachine *m, const FrOperand *operand)
{
    FrOperands items = {0};
    if ((operand->kind != FR_OPERAND_LIST && operand->kind != FR_OPERAND_TUPLE) ||
        fr_known_items(m, operand, &items) || items.n > LONGEST_UNROLLED_LIST)
        return operand;
    FR_EACH (item, items)
        *item = without_lists(m, *item);
    FrOperand tuple = {.kind = FR_OPERAND_TUPLE, .span = operand->span};
    tuple.items = fr_add_items(m, NULL, items.at, items.n);
    return fr_operand(m, tuple);
}

static bool any_may_change(const FrOperands *operands)
{
    FR_EACH (operand, *operands)
        if ((*operand)->kind != FR_OPERAND_VALUE && (*operand)->kind != FR_OPERAND_CONSTANT)
            return true;
    return false;
}

const FrInner *fr_adapt_numpy_call(FrMachine *m, const FrOperand *callee, FrArguments *arguments)
{
    if (!any_may_change(&arguments->positional) && !any_may_change(&arguments->by_name))
        return NULL;
    const char *name = numpy_name(m, callee);
    if (!name)
        return NULL;
    FR_EACH (argument, arguments->positional)
        *argument = without_lists(m, *argument);
    FR_EACH (argument, arguments->by_name)
        *argument = without_lists(m, *argument);

    const FrOperand **first = arguments->positional.at;
    if (strcmp(name, "fromfunction") != 0 || !first || (*first)->kind != FR_OPERAND_INNER)
        return NULL;
    const FrInner *inner = (*first)->inner;
    *first = fr_constant_operand(m, Py_Ellipsis, NULL);
    return inner;
}

const FrOperand *fr_apply_to_grids(FrMachine *m, const FrInner *inner, FrRef grids)
{
    FrArguments arguments = {0};
    int count = inner->code->co_argcount;
    FrRef tuple = FR_PUT(m, PY_UNPACK, .args = &grids, .nargs = 1, .imm.i = count);
    for (int i = 0; i < count; i++) {
        FrRef grid = FR_PUT(m, PY_ITEM, .args = &tuple, .nargs = 1, .imm.i = i);
        FR_PUSH(&m->scratch, arguments.positional, fr_value_operand(m, grid));
    }
    return fr_inline_call(m, inner, &arguments);
}
