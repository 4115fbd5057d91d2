/* The opcodes that neither jump nor end a block. */
#include "frontend/decoder.h"

enum { INTRINSIC_POSITIVE = 5, INTRINSIC_TO_TUPLE = 6 };

static const char *const binary_names[] = {
    [NB_ADD] = "operator.add",
    [NB_AND] = "operator.and_",
    [NB_FLOOR_DIVIDE] = "operator.floordiv",
    [NB_LSHIFT] = "operator.lshift",
    [NB_MATRIX_MULTIPLY] = "operator.matmul",
    [NB_MULTIPLY] = "operator.mul",
    [NB_REMAINDER] = "operator.mod",
    [NB_OR] = "operator.or_",
    [NB_POWER] = "operator.pow",
    [NB_RSHIFT] = "operator.rshift",
    [NB_SUBTRACT] = "operator.sub",
    [NB_TRUE_DIVIDE] = "operator.truediv",
    [NB_XOR] = "operator.xor",
    [NB_INPLACE_ADD] = "operator.iadd",
    [NB_INPLACE_AND] = "operator.iand",
    [NB_INPLACE_FLOOR_DIVIDE] = "operator.ifloordiv",
    [NB_INPLACE_LSHIFT] = "operator.ilshift",
    [NB_INPLACE_MATRIX_MULTIPLY] = "operator.imatmul",
    [NB_INPLACE_MULTIPLY] = "operator.imul",
    [NB_INPLACE_REMAINDER] = "operator.imod",
    [NB_INPLACE_OR] = "operator.ior",
    [NB_INPLACE_POWER] = "operator.ipow",
    [NB_INPLACE_RSHIFT] = "operator.irshift",
    [NB_INPLACE_SUBTRACT] = "operator.isub",
    [NB_INPLACE_TRUE_DIVIDE] = "operator.itruediv",
    [NB_INPLACE_XOR] = "operator.ixor",
#if SINCE(14)
    [NB_SUBSCR] = "operator.getitem",
#endif
};

static const char *const comparison_names[] = {
    [Py_LT] = "operator.lt", [Py_LE] = "operator.le", [Py_EQ] = "operator.eq",
    [Py_NE] = "operator.ne", [Py_GT] = "operator.gt", [Py_GE] = "operator.ge",
};

static const char *const conversion_names[] = {
    [FVC_STR] = "builtins.str", [FVC_REPR] = "builtins.repr", [FVC_ASCII] = "builtins.ascii"};

static void named(Decoder *d, FrStepOp op, uint32_t name)
{
    add(d, op, 0)->object = PyTuple_GET_ITEM(d->code->co_names, name);
}

static bool holds_slice(PyObject *object)
{
    for (Py_ssize_t i = 0; PyTuple_Check(object) && i < PyTuple_GET_SIZE(object); i++)
        if (PySlice_Check(PyTuple_GET_ITEM(object, i)))
            return true;
    return false;
}

/* 3.14 folds slices, and subscripts that hold them, to constants; this unfolds them. */
static void constant(Decoder *d, PyObject *object)
{
    if (PySlice_Check(object)) {
        const PySliceObject *slice = (const PySliceObject *)object;
        constant(d, slice->start);
        constant(d, slice->stop);
        if (slice->step != Py_None)
            constant(d, slice->step);
        builtin(d, "builtins.slice", slice->step == Py_None ? 2 : 3);
    } else if (holds_slice(object)) {
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(object); i++)
            constant(d, PyTuple_GET_ITEM(object, i));
        add(d, FR_STEP_TUPLE, (uint32_t)PyTuple_GET_SIZE(object));
    } else {
        add(d, FR_STEP_CONST, 0)->object = object;
    }
}

/* For the objects that the interpreter never frees: small integers and the empty string. */
static void singleton(Decoder *d, PyObject *object)
{
    Py_DECREF(object);
    constant(d, object);
}

static void listed_constant(Decoder *d, uint32_t index)
{
    constant(d, PyTuple_GET_ITEM(d->code->co_consts, index));
}

#if SINCE(14)
static void common_constant(Decoder *d, uint32_t index)
{
    enum { ASSERTION_ERROR = 0, EMPTY_STRING = 8, TRUE = 9, FALSE = 10, MINUS_ONE = 11 };
    if (index == ASSERTION_ERROR)
        constant(d, PyExc_AssertionError);
    else if (index == EMPTY_STRING)
        singleton(d, PyUnicode_New(0, 0));
    else if (index == TRUE || index == FALSE)
        constant(d, index == TRUE ? Py_True : Py_False);
    else if (index == MINUS_ONE)
        singleton(d, PyLong_FromLong(-1));
    else /* None itself, or the guard of a shortcut for all() or the like, which None turns down. */
        constant(d, Py_None);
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
        singleton(d, PyLong_FromLong(arg));
        return true;
    case LOAD_COMMON_CONSTANT:
        common_constant(d, arg);
        return true;
#else
    case LOAD_ASSERTION_ERROR:
        constant(d, PyExc_AssertionError);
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

/* From (value, container, index). */
/* The value, the object and the key are on the stack. */
static void store(Decoder *d, const char *setter)
{
    add(d, FR_STEP_SWAP, 2);
    add(d, FR_STEP_SWAP, 3);
    builtin(d, setter, 3);
    add(d, FR_STEP_POP, 0);
}

/* `name.shape = value` gives the variable another array. */
static bool rebinds_for_shape(Decoder *d, uint32_t name)
{
    FrStep last = d->steps.at[d->steps.n - 1];
    if (last.op != FR_STEP_LOAD ||
        PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(d->code->co_names, name), "shape") != 0)
        return false;
    builtin(d, "ferrule._intrinsics.with_shape", 2);
    add(d, FR_STEP_STORE, last.arg);
    return true;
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
    constant(d, arg == 0 ? (PyObject *)&PyTuple_Type : (PyObject *)&PySlice_Type);
    add(d, FR_STEP_NULL, 0);
#else
    (void)arg;
    if (opcode != BEFORE_WITH)
        return false;
    builtin(d, "ferrule._intrinsics.enter", 1);
    constant(d, (PyObject *)&PySlice_Type);
    add(d, FR_STEP_SWAP, 2);
#endif
    return true;
}

static bool decode_subscript(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case BUILD_SLICE:
        builtin(d, "builtins.slice", arg);
        return true;
#if !SINCE(14)
    case BINARY_SUBSCR:
        builtin(d, "operator.getitem", 2);
        return true;
#endif
    case STORE_ATTR:
        if (rebinds_for_shape(d, arg))
            return true;
        named(d, FR_STEP_CONST, arg);
        store(d, "builtins.setattr");
        return true;
    case STORE_SUBSCR:
        store(d, "operator.setitem");
        return true;
    case DELETE_SUBSCR:
        builtin(d, "operator.delitem", 2);
        add(d, FR_STEP_POP, 0);
        return true;
#if SINCE(12)
    case BINARY_SLICE:
        builtin(d, "builtins.slice", 2);
        builtin(d, "operator.getitem", 2);
        return true;
    case STORE_SLICE:
        builtin(d, "builtins.slice", 2);
        store(d, "operator.setitem");
        return true;
#endif
    default:
        return false;
    }
}

static bool decode_operator(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case BINARY_OP:
        builtin(d, binary_names[arg], 2);
        return true;
    case COMPARE_OP:
        builtin(d, comparison_names[arg >> (SINCE(13) ? 5 : SINCE(12) ? 4 : 0)], 2);
        if (SINCE(13) && arg & 16)
            builtin(d, "operator.truth", 1);
        return true;
    case IS_OP:
        builtin(d, arg ? "operator.is_not" : "operator.is_", 2);
        return true;
    case CONTAINS_OP:
        add(d, FR_STEP_SWAP, 2);
        builtin(d, "operator.contains", 2);
        if (arg)
            builtin(d, "operator.not_", 1);
        return true;
    case UNARY_NEGATIVE:
        builtin(d, "operator.neg", 1);
        return true;
    case UNARY_INVERT:
        builtin(d, "operator.invert", 1);
        return true;
    case UNARY_NOT:
        builtin(d, "operator.not_", 1);
        return true;
#if SINCE(12)
    case CALL_INTRINSIC_1:
        if (arg == INTRINSIC_POSITIVE)
            builtin(d, "operator.pos", 1);
        else if (arg == INTRINSIC_TO_TUPLE)
            add(d, FR_STEP_TO_TUPLE, 0);
        else
            refuse(d, "type parameters and 'type' statements are not supported");
        return true;
#else
    case UNARY_POSITIVE:
        builtin(d, "operator.pos", 1);
        return true;
    case LIST_TO_TUPLE:
        add(d, FR_STEP_TO_TUPLE, 0);
        return true;
#endif
#if SINCE(13)
    case TO_BOOL:
        builtin(d, "operator.truth", 1);
        return true;
#endif
    default:
        return false;
    }
}

static void format(Decoder *d, bool has_spec)
{
    builtin(d, "builtins.format", has_spec ? 2 : 1);
}

static bool decode_string(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case BUILD_STRING:
        if (arg == 0)
            singleton(d, PyUnicode_New(0, 0));
        for (uint32_t i = 1; i < arg; i++)
            builtin(d, "operator.add", 2);
        return true;
#if SINCE(13)
    case CONVERT_VALUE:
        builtin(d, conversion_names[arg], 1);
        return true;
    case FORMAT_SIMPLE:
    case FORMAT_WITH_SPEC:
        format(d, opcode == FORMAT_WITH_SPEC);
        return true;
#else
    case FORMAT_VALUE:
        if (arg & FVC_MASK) {
            uint32_t depth = arg & FVS_MASK ? 2 : 1;
            add(d, FR_STEP_SWAP, depth);
            builtin(d, conversion_names[arg & FVC_MASK], 1);
            add(d, FR_STEP_SWAP, depth);
        }
        format(d, arg & FVS_MASK);
        return true;
#endif
    default:
        return false;
    }
}

/* The instructions that are one step with the same argument, or no step. */
static bool decode_plain(Decoder *d, int opcode, uint32_t arg)
{
    static const struct {
        bool is_known, is_dropped;
        FrStepOp op;
    } table[256] = {
#define SAME(opcode, step) [opcode] = {true, false, FR_STEP_##step}
#define DROP(opcode) [opcode] = {.is_known = true, .is_dropped = true}
        DROP(NOP),
        DROP(RESUME),
        DROP(MAKE_CELL),
        DROP(COPY_FREE_VARS),
        SAME(PUSH_NULL, NULL),
        SAME(POP_TOP, POP),
        SAME(COPY, COPY),
        SAME(SWAP, SWAP),
        SAME(UNPACK_SEQUENCE, UNPACK),
        SAME(BUILD_TUPLE, TUPLE),
        SAME(BUILD_LIST, LIST),
#if !SINCE(12)
        DROP(PRECALL),
#elif !SINCE(13)
        SAME(END_FOR, POP),
#else
        DROP(END_FOR),
        SAME(CALL_KW, CALL_KEYWORDS),
        SAME(SET_FUNCTION_ATTRIBUTE, FUNCTION_PART),
#endif
#if SINCE(14)
        DROP(NOT_TAKEN),
#else
        SAME(BUILD_CONST_KEY_MAP, KEYED_DICT),
#endif
#undef SAME
#undef DROP
    };
    if (table[opcode].is_known && !table[opcode].is_dropped)
        add(d, table[opcode].op, arg);
    return table[opcode].is_known;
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

/* Since 3.13 only its place tells the load of a cell from the load of a value: the loads, a TUPLE
 * and the CONST of the code come just before the FUNCTION. */
static void mark_captures(Decoder *d)
{
    FrStep *code = &d->steps.at[d->steps.n - 1];
    if (code->op != FR_STEP_CONST || !PyCode_Check(code->object))
        return;
    uint32_t count = (uint32_t)((PyCodeObject *)code->object)->co_nfreevars;
    for (uint32_t back = 2; back < count + 2 && back < d->steps.n; back++)
        if ((code - back)->op == FR_STEP_LOAD)
            (code - back)->op = FR_STEP_CAPTURE;
}

static bool decode_call(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
#if !SINCE(13)
    case KW_NAMES:
        listed_constant(d, arg);
        d->has_keywords = true;
        return true;
#endif
    case CALL:
        add(d, d->has_keywords ? FR_STEP_CALL_KEYWORDS : FR_STEP_CALL, arg);
        d->has_keywords = false;
        return true;
    case CALL_FUNCTION_EX:
        if (!SINCE(14) && !(arg & 1))
            add(d, FR_STEP_NULL, 0);
        add(d, FR_STEP_CALL_SPREAD, 0);
        return true;
    case MAKE_FUNCTION:
        mark_captures(d);
        add(d, FR_STEP_FUNCTION, 0);
        for (uint32_t part = FR_CLOSURE; part && !SINCE(13); part >>= 1)
            if (arg & part)
                add(d, FR_STEP_FUNCTION_PART, part);
        return true;
    case LIST_APPEND:
        /* A comprehension's list has an iterator above it; a display has nothing. */
        add(d, arg == 1 ? FR_STEP_ADD_ITEMS : FR_STEP_APPEND, arg);
        return true;
    default:
        return false;
    }
}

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

static bool decode_table(Decoder *d, int opcode, uint32_t arg)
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
    singleton(d, PyLong_FromLong(before));
    singleton(d, PyLong_FromLong(after));
    builtin(d, "ferrule._intrinsics.unpack_starred", 3);
    add(d, FR_STEP_UNPACK, before + 1 + after);
    return true;
}

bool fr_decode_expression(Decoder *d, int opcode, uint32_t arg)
{
    return decode_plain(d, opcode, arg) || decode_variable(d, opcode, arg) ||
           decode_load(d, opcode, arg) || decode_operator(d, opcode, arg) ||
           decode_subscript(d, opcode, arg) || decode_call(d, opcode, arg) ||
           decode_table(d, opcode, arg) || decode_string(d, opcode, arg) ||
           decode_with(d, opcode, arg) || decode_iterator(d, opcode, arg) ||
           decode_starred(d, opcode, arg);
}
