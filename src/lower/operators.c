/* The names of Python's operators. */
#include "lower/call.h"

#include <string.h>

static const struct {
    const char *name, *symbol, *plain;
} operators[] = {
#define WITH_IN_PLACE(name, in_place, symbol) \
    {"operator." name, symbol, NULL}, \
    { \
        "operator." in_place, symbol "=", "operator." name \
    }
    WITH_IN_PLACE("add", "iadd", "+"),
    WITH_IN_PLACE("sub", "isub", "-"),
    WITH_IN_PLACE("mul", "imul", "*"),
    WITH_IN_PLACE("truediv", "itruediv", "/"),
    WITH_IN_PLACE("floordiv", "ifloordiv", "//"),
    WITH_IN_PLACE("mod", "imod", "%"),
    WITH_IN_PLACE("pow", "ipow", "**"),
    WITH_IN_PLACE("matmul", "imatmul", "@"),
    WITH_IN_PLACE("lshift", "ilshift", "<<"),
    WITH_IN_PLACE("rshift", "irshift", ">>"),
    WITH_IN_PLACE("and_", "iand", "&"),
    WITH_IN_PLACE("or_", "ior", "|"),
    WITH_IN_PLACE("xor", "ixor", "^"),
#undef WITH_IN_PLACE
    {"operator.neg", "-", NULL},
    {"operator.pos", "+", NULL},
    {"operator.invert", "~", NULL},
    {"operator.not_", "not", NULL},
    {"operator.eq", "==", NULL},
    {"operator.ne", "!=", NULL},
    {"operator.lt", "<", NULL},
    {"operator.le", "<=", NULL},
    {"operator.gt", ">", NULL},
    {"operator.ge", ">=", NULL},
    {"operator.is_", "is", NULL},
    {"operator.is_not", "is not", NULL},
    {"operator.contains", "in", NULL},
};

const char *fr_plain_operator(const char *name)
{
    for (size_t i = 0; i < FR_COUNT(operators); i++)
        if (operators[i].plain && strcmp(operators[i].name, name) == 0)
            return operators[i].plain;
    return NULL;
}

const char *fr_operator_symbol(const char *name)
{
    for (size_t i = 0; i < FR_COUNT(operators); i++)
        if (strcmp(operators[i].name, name) == 0)
            return operators[i].symbol;
    return NULL;
}
