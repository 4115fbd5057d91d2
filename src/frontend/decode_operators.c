/* The opcodes of operators, subscripts and f-strings. */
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

static bool decode_arithmetic(Decoder *d, int opcode, uint32_t arg)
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
            fr_add_singleton(d, PyUnicode_New(0, 0));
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

bool fr_decode_operator(Decoder *d, int opcode, uint32_t arg)
{
    return decode_arithmetic(d, opcode, arg) || decode_subscript(d, opcode, arg) ||
           decode_string(d, opcode, arg);
}
