#include "frontend/machine.h"

FrRef fr_put(FrMachine *m, FrInst inst)
{
    if (!fr_is_running(m))
        return 0;
    if (!inst.span.source)
        inst.span = m->span;
    unsigned effects = fr_op_info[inst.op].effects;
    if ((effects & FR_RAISES) || inst.op == FR_OP_PY_LIST)
        fr_guard(m);
    else if (effects & FR_JUMPS)
        fr_end_guard(m);
    FrRef ref = fr_new_inst(m->fn, &inst);
    fr_append_inst(m->fn, m->block, ref);
    if (effects & FR_JUMPS) {
        m->block = FR_NO_BLOCK;
        m->is_guarded = false;
    }
    return ref;
}

void fr_put_jump(FrMachine *m, FrBlockId to)
{
    fr_add_edge(m->fn, m->block, to);
    FR_PUT(m, JUMP, .span = m->span);
}

FrBlockId fr_put_branch(FrMachine *m, FrRef condition)
{
    FrBlockId if_true = fr_new_block(m->fn), if_false = fr_new_block(m->fn);
    fr_add_edge(m->fn, m->block, if_true);
    fr_add_edge(m->fn, m->block, if_false);
    FR_PUT(m, BRANCH, .args = &condition, .nargs = 1);
    m->block = if_true;
    return if_false;
}

void fr_put_refusal(FrMachine *m, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    FR_PUT(m, PY_REFUSE, .imm.text = fr_vformat(m->fn->arena, format, args));
    va_end(args);
}

void fr_refuse_malformed(FrMachine *m)
{
    fr_put_refusal(m, "this function's bytecode is not of a form that Python's compiler makes");
}

void fr_give_up(FrMachine *m)
{
    m->failed = true;
    m->block = FR_NO_BLOCK;
}

PyObject *fr_keep_object(FrMachine *m, PyObject *object)
{
    bool is_kept = object && PyList_Append(m->keep, object) == 0;
    Py_XDECREF(object);
    if (!is_kept)
        fr_give_up(m);
    return is_kept ? object : Py_None;
}

const char *fr_text_of(FrMachine *m, PyObject *string)
{
    if (PyUnicode_IS_COMPACT_ASCII(string))
        return fr_strdup(m->fn->arena, PyUnicode_DATA(string));
    /* The name of a file may hold surrogates. */
    PyObject *bytes = PyUnicode_AsEncodedString(string, "utf-8", "backslashreplace");
    if (!bytes) {
        fr_give_up(m);
        return "";
    }
    const char *text = fr_strdup(m->fn->arena, PyBytes_AS_STRING(bytes));
    Py_DECREF(bytes);
    return text;
}

const FrOperand *fr_operand(FrMachine *m, FrOperand operand)
{
    if (!operand.span.source)
        operand.span = m->span;
    return fr_copy(&m->scratch, &operand, sizeof operand);
}

const FrOperand *fr_value_operand(FrMachine *m, FrRef ref)
{
    return fr_operand(m, (FrOperand){.kind = FR_OPERAND_VALUE, .ref = ref});
}

const FrOperand *fr_constant_operand(FrMachine *m, PyObject *object, const char *name)
{
    return fr_operand(m, (FrOperand){.kind = FR_OPERAND_CONSTANT, .object = object, .name = name});
}

void fr_push(FrMachine *m, const FrOperand *operand)
{
    FR_PUSH(&m->scratch, m->frame->stack, operand);
}

const FrOperand **fr_peek(FrMachine *m, uint32_t count)
{
    FrOperands *stack = &m->frame->stack;
    while (stack->n < count) {
        fr_refuse_malformed(m);
        fr_push(m, fr_value_operand(m, 0));
    }
    return count ? stack->at + stack->n - count : NULL;
}

const FrOperand **fr_pop_many(FrMachine *m, uint32_t count)
{
    const FrOperand **operands = fr_peek(m, count);
    m->frame->stack.n -= count;
    return operands;
}

const FrOperand *fr_pop(FrMachine *m)
{
    return *fr_pop_many(m, 1);
}

void fr_swap(FrMachine *m, uint32_t depth)
{
    const FrOperand **slots = fr_peek(m, depth), *deepest = slots[0];
    slots[0] = slots[depth - 1];
    slots[depth - 1] = deepest;
}
