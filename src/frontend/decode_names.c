/* The opcodes that load constants, globals and attributes, or use variables. */
#include "frontend/decoder.h"

static bool holds_slice(PyObject *object)
{
    for (Py_ssize_t i = 0; PyTuple_Check(object) && i < PyTuple_GET_SIZE(object); i++)
        if (PySlice_Check(PyTuple_GET_ITEM(object, i)))
            return true;
    return false;
}

/* 3.14 folds slices, and subscripts that hold them, to constants; this unfolds them. */
void fr_add_constant(Decoder *d, PyObject *object)
{
    if (PySlice_Check(object)) {
        const PySliceObject *slice = (const PySliceObject *)object;
        fr_add_constant(d, slice->start);
        fr_add_constant(d, slice->stop);
        if (slice->step != Py_None)
            fr_add_constant(d, slice->step);
        builtin(d, "builtins.slice", slice->step == Py_None ? 2 : 3);
    } else if (holds_slice(object)) {
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(object); i++)
            fr_add_constant(d, PyTuple_GET_ITEM(object, i));
        add(d, FR_STEP_TUPLE, (uint32_t)PyTuple_GET_SIZE(object));
    } else {
        add(d, FR_STEP_CONST, 0)->object = object;
    }
}

void fr_add_singleton(Decoder *d, PyObject *object)
{
    Py_DECREF(object);
    fr_add_constant(d, object);
}

static void listed_constant(Decoder *d, uint32_t index)
{
    fr_add_constant(d, PyTuple_GET_ITEM(d->code->co_consts, index));
}

#if SINCE(14)
static void common_constant(Decoder *d, uint32_t index)
{
    enum { ASSERTION_ERROR = 0, EMPTY_STRING = 8, TRUE = 9, FALSE = 10, MINUS_ONE = 11 };
    if (index == ASSERTION_ERROR)
        fr_add_constant(d, PyExc_AssertionError);
    else if (index == EMPTY_STRING)
        fr_add_singleton(d, PyUnicode_New(0, 0));
    else if (index == TRUE || index == FALSE)
        fr_add_constant(d, index == TRUE ? Py_True : Py_False);
    else if (index == MINUS_ONE)
        fr_add_singleton(d, PyLong_FromLong(-1));
    else /* None itself, or the guard of a shortcut for all() or the like, which None turns down. */
        fr_add_constant(d, Py_None);
}
#endif

static bool decode_load(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case LOAD_CONST:
        listed_constant(d, arg);
        return true;
#if SINCE(14)
    case LOAD_SMALL_INT:
        fr_add_singleton(d, PyLong_FromLong(arg));
        return true;
    case LOAD_COMMON_CONSTANT:
        common_constant(d, arg);
        return true;
#else
    case LOAD_ASSERTION_ERROR:
        fr_add_constant(d, PyExc_AssertionError);
        return true;
#endif
    case LOAD_GLOBAL:
        if (!SINCE(13) && arg & 1)
            add(d, FR_STEP_NULL, 0);
        named(d, FR_STEP_GLOBAL, arg >> 1);
        if (SINCE(13) && arg & 1)
            add(d, FR_STEP_NULL, 0);
        return true;
    case LOAD_ATTR:
        named(d, FR_STEP_GETATTR, SINCE(12) ? arg >> 1 : arg);
        if (SINCE(12) && arg & 1)
            add(d, FR_STEP_NULL, 0);
        return true;
#if !SINCE(12)
    case LOAD_METHOD:
        named(d, FR_STEP_GETATTR, arg);
        add(d, FR_STEP_NULL, 0);
        return true;
#endif
    default:
        return false;
    }
}

static bool decode_variable(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case LOAD_FAST:
    case LOAD_DEREF:
#if SINCE(12)
    case LOAD_FAST_CHECK:
#endif
#if SINCE(14)
    case LOAD_FAST_BORROW:
#endif
#if !SINCE(13)
    case LOAD_CLOSURE:
#endif
        add(d, FR_STEP_LOAD, arg);
        return true;
    case STORE_FAST:
    case STORE_DEREF:
        add(d, FR_STEP_STORE, arg);
        return true;
    case DELETE_FAST:
    case DELETE_DEREF:
        add(d, FR_STEP_UNSET, arg);
        return true;
#if SINCE(12)
    case LOAD_FAST_AND_CLEAR:
        add(d, FR_STEP_SHADOW, arg);
        return true;
#endif
#if SINCE(14)
    case LOAD_FAST_BORROW_LOAD_FAST_BORROW:
#endif
#if SINCE(13)
    case LOAD_FAST_LOAD_FAST:
    case STORE_FAST_LOAD_FAST:
    case STORE_FAST_STORE_FAST:
        add(d,
            opcode == STORE_FAST_LOAD_FAST || opcode == STORE_FAST_STORE_FAST ? FR_STEP_STORE
                                                                              : FR_STEP_LOAD,
            arg >> 4);
        /* The pair has the first one's position, so the second has only a line. */
        d->span.column = d->span.end_column = 0;
        add(d, opcode == STORE_FAST_STORE_FAST ? FR_STEP_STORE : FR_STEP_LOAD, arg & 15);
        return true;
#endif
    default:
        return false;
    }
}

bool fr_decode_name(Decoder *d, int opcode, uint32_t arg)
{
    return decode_variable(d, opcode, arg) || decode_load(d, opcode, arg);
}
