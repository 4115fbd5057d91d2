/* The opcodes of jumps, loops, exceptions, generators and 'with'. Targets are units here. */
#include "frontend/decoder.h"

static void jump_if_none(Decoder *d, bool is_none, uint32_t target)
{
    add(d, FR_STEP_CONST, 0)->object = Py_None;
    builtin(d, is_none ? "operator.is_" : "operator.is_not", 2);
    add(d, FR_STEP_JUMP_IF, true)->target = target;
}

static bool decode_branch(Decoder *d, int opcode, uint32_t arg)
{
    uint32_t forward = d->next + arg;
    switch (opcode) {
#if SINCE(12)
    case POP_JUMP_IF_FALSE:
    case POP_JUMP_IF_TRUE:
        add(d, FR_STEP_JUMP_IF, opcode == POP_JUMP_IF_TRUE)->target = forward;
        return true;
    case POP_JUMP_IF_NONE:
    case POP_JUMP_IF_NOT_NONE:
        jump_if_none(d, opcode == POP_JUMP_IF_NONE, forward);
        return true;
#else
    case POP_JUMP_FORWARD_IF_FALSE:
    case POP_JUMP_FORWARD_IF_TRUE:
        add(d, FR_STEP_JUMP_IF, opcode == POP_JUMP_FORWARD_IF_TRUE)->target = forward;
        return true;
    case POP_JUMP_BACKWARD_IF_FALSE:
    case POP_JUMP_BACKWARD_IF_TRUE:
        add(d, FR_STEP_JUMP_IF, opcode == POP_JUMP_BACKWARD_IF_TRUE)->target = d->next - arg;
        return true;
    case POP_JUMP_FORWARD_IF_NONE:
    case POP_JUMP_FORWARD_IF_NOT_NONE:
        jump_if_none(d, opcode == POP_JUMP_FORWARD_IF_NONE, forward);
        return true;
    case POP_JUMP_BACKWARD_IF_NONE:
    case POP_JUMP_BACKWARD_IF_NOT_NONE:
        jump_if_none(d, opcode == POP_JUMP_BACKWARD_IF_NONE, d->next - arg);
        return true;
    case JUMP_IF_FALSE_OR_POP:
    case JUMP_IF_TRUE_OR_POP:
        add(d, FR_STEP_COPY, 1);
        add(d, FR_STEP_JUMP_IF, opcode == JUMP_IF_TRUE_OR_POP)->target = forward;
        add(d, FR_STEP_POP, 0);
        return true;
#endif
    default:
        return false;
    }
}

static bool decode_exception(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case RAISE_VARARGS:
        if (arg == 0)
            add(d, FR_STEP_HANDLING, 0);
        else if (arg == 2)
            builtin(d, "exception.with_cause", 2);
        add(d, FR_STEP_RAISE, 0);
        return true;
    case RERAISE:
        add(d, FR_STEP_RAISE, 0);
        return true;
    case PUSH_EXC_INFO:
        add(d, FR_STEP_HANDLE, 0);
        return true;
    case POP_EXCEPT:
        add(d, FR_STEP_POP, 0);
        return true;
    case CHECK_EXC_MATCH:
        add(d, FR_STEP_COPY, 2);
        add(d, FR_STEP_SWAP, 2);
        builtin(d, "builtins.isinstance", 2);
        return true;
    default:
        return false;
    }
}

static bool decode_jump(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case JUMP_FORWARD:
        add(d, FR_STEP_JUMP, 0)->target = d->next + arg;
        return true;
    case JUMP_BACKWARD:
    case JUMP_BACKWARD_NO_INTERRUPT:
        add(d, FR_STEP_JUMP, 0)->target = d->next - arg;
        return true;
    case FOR_ITER:
        add(d, FR_STEP_BEGIN_LOOP, SINCE(15) ? 1 : 0);
        add(d, FR_STEP_NEXT, SINCE(12) ? 0 : 1)->target = d->next + arg;
        return true;
#ifdef RETURN_CONST
    case RETURN_CONST:
        fr_decode_name(d, LOAD_CONST, arg);
        add(d, FR_STEP_RETURN, 0);
        return true;
#endif
    case RETURN_VALUE:
        add(d, FR_STEP_RETURN, 0);
        return true;
    default:
        return false;
    }
}

/* Nothing can be sent, so `yield from` is a loop. The iterable is beneath a None, its result. */
static void yield_from(Decoder *d, uint32_t end)
{
    add(d, FR_STEP_SWAP, 2);
    d->step_of_unit[d->unit] = d->steps.n;
    add(d, FR_STEP_BEGIN_LOOP, 0);
    add(d, FR_STEP_NEXT, 1)->target = end;
    add(d, FR_STEP_YIELD, 0);
    add(d, FR_STEP_POP, 0);
    add(d, FR_STEP_JUMP, 0)->target = d->unit;
    d->next = end;
}

static bool decode_generator(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case RETURN_GENERATOR:
        if (d->code->co_flags & CO_GENERATOR)
            add(d, FR_STEP_CONST, 0)->object = Py_None;
        else
            refuse(d, "'async' functions are not supported");
        return true;
    case YIELD_VALUE:
        add(d, FR_STEP_YIELD, 0);
        return true;
    case SEND:
        yield_from(d, d->next + arg);
        return true;
#if !SINCE(15)
    case GET_YIELD_FROM_ITER:
#endif
#if SINCE(12)
    case END_SEND:
#endif
        return true;
    default:
        return false;
    }
}

/* Since 3.15 a loop keeps an index beside its iterator. `yield from`, which gives GET_ITER an
 * argument, is decoded without one. */
static bool decode_iterator(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case GET_ITER:
        if (SINCE(15) && arg == 0)
            add(d, FR_STEP_NULL, 0);
        return true;
#if SINCE(14)
    case POP_ITER:
        add(d, FR_STEP_POP, 0);
        if (SINCE(15))
            add(d, FR_STEP_POP, 0);
        return true;
#endif
    default:
        return false;
    }
}

/* Only np.errstate can be entered, and leaving it does nothing. So its __exit__ is any harmless
 * function of three Nones. */
static bool decode_with(Decoder *d, int opcode, uint32_t arg)
{
#if SINCE(14)
    if (opcode != LOAD_SPECIAL)
        return false;
    builtin(d, "ferrule._intrinsics.enter", 1);
    add(d, FR_STEP_POP, 0);
    fr_add_constant(d, arg == 0 ? (PyObject *)&PyTuple_Type : (PyObject *)&PySlice_Type);
    add(d, FR_STEP_NULL, 0);
#else
    (void)arg;
    if (opcode != BEFORE_WITH)
        return false;
    builtin(d, "ferrule._intrinsics.enter", 1);
    fr_add_constant(d, (PyObject *)&PySlice_Type);
    add(d, FR_STEP_SWAP, 2);
#endif
    return true;
}

bool fr_decode_control(Decoder *d, int opcode, uint32_t arg)
{
    return decode_jump(d, opcode, arg) || decode_branch(d, opcode, arg) ||
           decode_exception(d, opcode, arg) || decode_generator(d, opcode, arg) ||
           decode_iterator(d, opcode, arg) || decode_with(d, opcode, arg);
}
