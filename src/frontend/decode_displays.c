/* The opcodes that add to lists, dicts and sets, or unpack with a star. */
#include "frontend/decoder.h"

/* Applies `name` to the value at `depth` and the `count` operands above all else. */
static void change_beneath(Decoder *d, const char *name, uint32_t depth, uint32_t count)
{
    add(d, FR_STEP_COPY, depth + count);
    for (uint32_t place = count + 1; place > 1; place--)
        add(d, FR_STEP_SWAP, place);
    builtin(d, name, count + 1);
    add(d, FR_STEP_POP, 0);
}

/* Calls a method of the list or dict at `depth` with the operand above all else. */
static void call_beneath(Decoder *d, const char *method, uint32_t depth)
{
    PyObject *name = PyUnicode_InternFromString(method);
    if (!name) {
        PyErr_Clear();
        refuse(d, "out of memory");
        return;
    }
    Py_DECREF(name); /* The built-in class keeps it. */
    add(d, FR_STEP_COPY, depth + 1);
    add(d, FR_STEP_GETATTR, 0)->object = name;
    add(d, FR_STEP_SWAP, 2);
    add(d, FR_STEP_NULL, 0);
    add(d, FR_STEP_SWAP, 2);
    add(d, FR_STEP_CALL, 1);
    add(d, FR_STEP_POP, 0);
}

/* A display of constants is an empty set that a frozenset updates. */
static bool make_constant_set(Decoder *d)
{
    FrStep *items = &d->steps.at[d->steps.n - 1], *set = items - 1;
    if (items->op != FR_STEP_CONST || !PyFrozenSet_CheckExact(items->object) ||
        set->op != FR_STEP_BUILTIN || set->arg != 0)
        return false;
    *set = *items;
    d->steps.n--;
    builtin(d, "set.constant", 1);
    return true;
}

static bool decode_container(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case BUILD_MAP:
        add(d, FR_STEP_DICT, 2 * arg);
        return true;
    case MAP_ADD:
        if (arg == 1)
            add(d, FR_STEP_ADD_ITEMS, 2);
        else
            change_beneath(d, "operator.setitem", arg, 2);
        return true;
    case LIST_APPEND:
        /* A comprehension's list has an iterator above it; a display has nothing. */
        add(d, arg == 1 ? FR_STEP_ADD_ITEMS : FR_STEP_APPEND, arg);
        return true;
    case LIST_EXTEND:
        if (arg == 1)
            add(d, FR_STEP_SPREAD, 1);
        else
            call_beneath(d, "extend", arg);
        return true;
    case DICT_UPDATE:
        if (arg == 1)
            add(d, FR_STEP_MERGE, 0);
        else
            call_beneath(d, "update", arg);
        return true;
    case BUILD_SET:
        builtin(d, "set.display", arg);
        return true;
    case SET_ADD:
        change_beneath(d, "set.add", arg, 1);
        return true;
    case SET_UPDATE:
        if (!make_constant_set(d))
            change_beneath(d, "ferrule._intrinsics.spread_in_set", arg, 1);
        return true;
    default:
        return false;
    }
}

/* The low byte counts the targets before the starred one, and the rest those after it. */
static bool decode_starred(Decoder *d, int opcode, uint32_t arg)
{
    if (opcode != UNPACK_EX)
        return false;
    uint32_t before = arg & UINT8_MAX, after = arg >> 8U;
    if (after > UINT8_MAX) {
        refuse(d, "at most 255 targets can follow a starred one");
        return true;
    }
    fr_add_singleton(d, PyLong_FromLong(before));
    fr_add_singleton(d, PyLong_FromLong(after));
    builtin(d, "ferrule._intrinsics.unpack_starred", 3);
    add(d, FR_STEP_UNPACK, before + 1 + after);
    return true;
}

bool fr_decode_display(Decoder *d, int opcode, uint32_t arg)
{
    return decode_container(d, opcode, arg) || decode_starred(d, opcode, arg);
}
