/* Calls: built-in rules first, then whatever the host has registered. */
#pragma once

#include "lower/lowering.h"

typedef struct {
    const FrValue *args;
    uint32_t nargs, nkeywords; /* the last `nkeywords` arguments are passed by name */
    const char *const *keywords;
    int variant; /* the rule's */
} FrCall;

enum {
    FR_ANY_COUNT = 1 << 30,
    /* Flags of a rule. */
    FR_TAKES_OPTIONALS = 1 << 0,
    FR_TAKES_KEYWORDS = 1 << 1,
    FR_FOLDS_LITERALS = 1 << 2, /* literal operands give a literal */
};

/* A method is named ".append" and an attribute "@shape"; their receiver is the first argument.
 * Several rules may share a name, and each declines the types that it is not for. */
typedef struct {
    const char *name;
    FrValue (*apply)(FrLowering *l, const FrCall *call);
    uint32_t min_args, max_args;
    int variant;
    unsigned flags;
} FrRule;

/* Each table ends with a NULL name. */
extern const FrRule fr_exception_rules[], fr_arithmetic_rules[], fr_comparison_rules[],
    fr_index_rules[], fr_builtin_rules[], fr_array_rules[], fr_number_rules[], fr_tuple_rules[],
    fr_range_rules[], fr_iteration_rules[], fr_elementwise_rules[], fr_reduction_rules[],
    fr_intrinsic_rules[], fr_defined_rules[], fr_list_rules[], fr_device_rules[],
    fr_collective_rules[], fr_unrolled_rules[], fr_point_rules[], fr_idiom_rules[], fr_open_rules[],
    fr_pointer_rules[], fr_function_rules[], fr_table_rules[], fr_dict_rules[], fr_set_rules[],
    fr_loan_rules[], fr_generator_rules[], fr_feeding_rules[];

/* Each of them in turn, then NULL. */
const FrRule *fr_rule_table(size_t index);

FrValue fr_call(FrLowering *l, FrValue callee, FrCall call);
FrValue fr_call_builtin(FrLowering *l, const char *name, const FrValue *args, uint32_t nargs);
FrValue fr_attribute(FrLowering *l, FrValue receiver, const char *name);
/* False too if the host failed, which sets l->error. */
bool fr_has_method(FrLowering *l, const FrType *receiver, const char *name);

#define FR_BUILTIN(l, name, ...) \
    fr_call_builtin(l, name, (FrValue[]){__VA_ARGS__}, \
                    sizeof((FrValue[]){__VA_ARGS__}) / sizeof(FrValue))

/* Asks the host, and calls its answer. Declines if it has none. */
FrValue fr_call_host(FrLowering *l, FrRequest request, const FrCall *call);
bool fr_is_inlined(const FrTyped *callee);
/* The symbol under which another unit serves the callee to this one, or NULL. */
const char *fr_existing_code(const FrUnit *unit, const FrTyped *callee);
/* Calls, and never inlines. */
FrValue fr_call_out_of_line(FrLowering *l, FrTyped *callee, const FrValue *args);

/* The address of code that calls a known function and has the FR_FUNCTION's signature; or 0. */
FrRef fr_adapter_of(FrLowering *l, const FrType *function, const FrType *type);

/* Says that nothing takes this call. */
FrValue fr_refuse_call(FrLowering *l, const FrRequest *request, const FrCall *call);

/* What calling these classes does. */
FrValue fr_make_namedtuple(FrLowering *l, const FrType *tuple_class, const FrCall *call);
FrValue fr_make_number(FrLowering *l, const FrType *type, const FrCall *call);

/* The operator that an in-place one such as "operator.iadd" stands for, or NULL. */
const char *fr_plain_operator(const char *name);
/* "+" for "operator.add", or NULL. */
const char *fr_operator_symbol(const char *name);
