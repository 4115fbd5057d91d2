/* A 'with objmode(...)' block becomes one call, which ferrule._language.objmode makes from the
 * bytecode. */
#include "frontend/machine.h"

static PyObject *describe_variables(const FrFrame *frame)
{
    PyObject *variables = PyTuple_New(frame->code->co_nlocalsplus);
    for (int i = 0; variables && i < frame->code->co_nlocalsplus; i++) {
        const FrSymbol *symbol = frame->symbols[i];
        PyTuple_SET_ITEM(variables, i,
                         symbol->cell ? Py_NewRef(symbol->cell) : PyBool_FromLong(symbol->is_used));
    }
    return variables;
}

static PyObject *outline(FrMachine *m, const FrStep *step, const FrCallShape *shape)
{
    PyObject *outputs = PyTuple_New(shape->nkeywords);
    for (uint32_t i = 0; outputs && i < shape->nkeywords; i++) {
        PyObject *name = PyUnicode_FromString(shape->keywords[i]);
        if (name)
            PyTuple_SET_ITEM(outputs, i, name);
        else
            Py_CLEAR(outputs);
    }
    PyObject *module =
        fr_keep_object(m, outputs) ? PyImport_ImportModule("ferrule._language.objmode") : NULL;
    if (!fr_keep_object(m, module))
        return NULL;
    return fr_keep_object(m, PyObject_CallMethod(module, "outline", "OOIION", m->function,
                                                 m->frame->code, step->offsets[0], step->offsets[1],
                                                 outputs, describe_variables(m->frame)));
}

static FrSymbol *symbol_at(const FrMachine *m, PyObject *positions, Py_ssize_t index)
{
    return m->frame->symbols[PyLong_AsLong(PyTuple_GET_ITEM(positions, index))];
}

static void put_block(FrMachine *m, PyObject *outlined, FrRef declared)
{
    enum { CALLEE, INPUTS, OUTPUTS, LOST };
    PyObject *const *parts = PySequence_Fast_ITEMS(outlined);
    FrRefs args = {0};
    FR_PUSH(&m->scratch, args, fr_force(m, fr_constant_operand(m, parts[CALLEE], NULL)));
    FR_PUSH(&m->scratch, args, declared);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(parts[INPUTS]); i++) {
        fr_load_symbol(m, symbol_at(m, parts[INPUTS], i));
        FR_PUSH(&m->scratch, args, fr_force(m, fr_pop(m)));
    }
    FrRef results = FR_PUT(m, PY_CALL, .args = args.at, .nargs = args.n,
                           .imm.call = FR_NEW(m->fn->arena, FrCallShape, 1));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(parts[OUTPUTS]); i++) {
        FrRef item = FR_PUT(m, PY_ITEM, .args = &results, .nargs = 1, .imm.i = i);
        fr_assign(m, symbol_at(m, parts[OUTPUTS], i), fr_value_operand(m, item));
    }
    /* What the block sets but does not declare is not seen to have its old value afterwards. */
    fr_end_guard(m);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(parts[LOST]) && fr_is_running(m); i++)
        fr_ssa_unset(m->ssa, m->block, &symbol_at(m, parts[LOST], i)->variable);
}

bool fr_run_objmode(FrMachine *m, const FrStep *step)
{
    const FrOperand *manager = *fr_peek(m, 1);
    FrInst *call =
        manager->kind == FR_OPERAND_VALUE ? fr_call_of_ours(m, manager->ref, "objmode") : NULL;
    if (!call)
        return false;
    FrRef declared = fr_pop(m)->ref;
    const FrCallShape *shape = call->imm.call;
    if (call->nargs != 1 + shape->nkeywords) {
        fr_put_refusal(m, "objmode takes only keywords, which give the types of its outputs");
        return true;
    }
    PyObject *outlined = outline(m, step, shape);
    call->op = FR_OP_PY_TUPLE;
    call->args++;
    call->nargs--;
    if (outlined && PyUnicode_Check(outlined))
        fr_put_refusal(m, "%s", fr_text_of(m, outlined));
    else if (outlined)
        put_block(m, outlined, declared);
    return true;
}
