#include "ir/ops.h"

const FrOpInfo fr_op_info[FR_OP_COUNT] = {
#define X(id, text, nargs, effects) [FR_OP_##id] = {text, nargs, effects},
    FR_OPS(X)
#undef X
};

const FrOpInfo fr_math_info[FR_MATH_COUNT] = {
#define X(id, text, nargs) [FR_MATH_##id] = {text, nargs, 0},
    FR_MATH(X)
#undef X
};
