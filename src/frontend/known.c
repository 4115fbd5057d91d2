/* What can be told of a value before it has a type, from how it is written. */
#include "frontend/frontend.h"
#include "frontend/machine.h"

static PyObject *known_object(const FrMachine *m, FrRef ref)
{
    if (!ref || fr_ssa_is_stand_in(ref))
        return NULL;
    const FrInst *inst = fr_inst(m->fn, ref);
    if (inst->op == FR_OP_PY_CONST)
        return inst->imm.object;
    PyObject *owner = inst->op == FR_OP_PY_GETATTR ? known_object(m, inst->args[0]) : NULL;
    if (!owner || !PyModule_Check(owner))
        return NULL;
    /* A module that stands in for Numba's has its members from another. */
    PyObject *member = PyObject_GetAttrString(owner, inst->imm.text);
    bool is_kept = member && PyList_Append(m->keep, member) == 0;
    Py_XDECREF(member);
    fr_ignore_exception();
    return is_kept ? member : NULL;
}

PyObject *fr_known_callee(const FrMachine *m, const FrOperand *callee)
{
    if (callee->kind == FR_OPERAND_VALUE)
        return known_object(m, callee->ref);
    return callee->kind == FR_OPERAND_CONSTANT ? callee->object : NULL;
}

FrInst *fr_call_of_ours(const FrMachine *m, FrRef ref, const char *name)
{
    if (!ref || fr_ssa_is_stand_in(ref) || fr_inst(m->fn, ref)->op != FR_OP_PY_CALL)
        return NULL;
    FrInst *call = fr_inst(m->fn, ref);
    PyObject *package = PyDict_GetItemString(PyImport_GetModuleDict(), "ferrule");
    PyObject *callee = package ? known_object(m, call->args[0]) : NULL;
    return callee && callee == PyDict_GetItemString(PyModule_GetDict(package), name) ? call : NULL;
}

uint32_t fr_most_items(const FrMachine *m, FrRef call)
{
    enum { FOR_UNKNOWN_TUPLES = 32 };
    const FrInst *inst = fr_inst(m->fn, call);
    FrRef tuple = inst->args[inst->nargs - 1];
    PyObject *known = known_object(m, tuple);
    if (known && PyTuple_Check(known))
        return (uint32_t)PyTuple_GET_SIZE(known);
    if (!fr_ssa_is_stand_in(tuple) && fr_inst(m->fn, tuple)->op == FR_OP_PY_TUPLE)
        return fr_inst(m->fn, tuple)->nargs;
    return m->longest_tuple > FOR_UNKNOWN_TUPLES ? m->longest_tuple : FOR_UNKNOWN_TUPLES;
}
