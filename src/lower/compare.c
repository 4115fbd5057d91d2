/* Comparisons, identity, truth, min() and max(). */
#include "lower/array.h"
#include "lower/call.h"
#include "lower/foreign.h"
#include "lower/sequence.h"
#include "types/unify.h"

typedef enum { EQ, NE, LT, LE, GT, GE } Comparison;

static const char *const comparison_names[] = {"operator.eq", "operator.ne", "operator.lt",
                                               "operator.le", "operator.gt", "operator.ge"};

static FrValue known(FrLowering *l, bool answer)
{
    return fr_literal(l, fr_bool_literal(answer));
}

static FrValue negate_if(FrLowering *l, bool negates, FrValue answer)
{
    if (!negates || !answer.type)
        return answer;
    if (answer.type->is_literal)
        return known(l, !answer.type->value);
    return fr_scalar(l, fr_not(&l->b, answer.parts[0]));
}

/* A negative number is below every uint64; any other converts exactly. */
static FrRef compare_across_signs(FrLowering *l, FrOp op, FrValue x, FrValue y)
{
    FrBuilder *b = &l->b;
    FrRef is_negative = fr_binary_int(b, FR_OP_LT, (x.type->is_signed ? x : y).parts[0], 0);
    bool answer_if_negative = op == FR_OP_NE || (op != FR_OP_EQ && x.type->is_signed);
    FrRef otherwise = fr_binary(b, op, fr_as(l, x, fr_uint64), fr_as(l, y, fr_uint64));
    return answer_if_negative ? fr_binary(b, FR_OP_OR, is_negative, otherwise)
                              : fr_binary(b, FR_OP_AND, fr_not(b, is_negative), otherwise);
}

/* A literal that fits the other side's type spares widening it, which would halve a vector. */
static bool holds_literal(const FrType *type, const FrType *literal)
{
    if (!literal->is_literal || type->is_literal || type->kind == FR_BOOL)
        return false;
    int magnitude_bits = type->kind == FR_INT ? type->bits - 1 : 24;
    if (type->bits == 64 || type->kind == FR_COMPLEX)
        return false;
    int64_t limit = (int64_t)1 << magnitude_bits;
    return literal->value < limit && literal->value >= (type->is_signed ? -limit : 0);
}

static const FrType *comparison_type(const FrType *x, const FrType *y)
{
    if (holds_literal(x, y))
        return x;
    if (holds_literal(y, x))
        return y;
    const FrType *type = fr_promote(x->plain, y->plain);
    return type == fr_bool ? fr_uint8 : type;
}

static FrValue compare_numbers(FrLowering *l, const FrCall *call)
{
    static const FrOp ops[] = {FR_OP_EQ, FR_OP_NE, FR_OP_LT, FR_OP_LE, FR_OP_LT, FR_OP_LE};
    bool swaps = call->variant == GT || call->variant == GE;
    FrValue x = call->args[swaps], y = call->args[!swaps];
    FrOp op = ops[call->variant];
    if (!fr_is_number(x.type) || !fr_is_number(y.type))
        return FR_NO_VALUE;
    if (x.type->kind == FR_INT && y.type->kind == FR_INT &&
        x.type->is_signed != y.type->is_signed && (x.type == fr_uint64 || y.type == fr_uint64))
        return fr_scalar(l, compare_across_signs(l, op, x, y));

    const FrType *type = comparison_type(x.type, y.type);
    if (type->kind == FR_COMPLEX && op != FR_OP_EQ && op != FR_OP_NE)
        return FR_NO_VALUE;
    x = fr_cast(l, x, type);
    y = fr_cast(l, y, type);
    FrRef answer = fr_binary(&l->b, op, x.parts[0], y.parts[0]);
    if (type->kind == FR_COMPLEX)
        answer = fr_binary(&l->b, op == FR_OP_EQ ? FR_OP_AND : FR_OP_OR, answer,
                           fr_binary(&l->b, op, x.parts[1], y.parts[1]));
    return fr_scalar(l, answer);
}

static FrValue holds(FrLowering *l, Comparison comparison, FrValue x, FrValue y)
{
    return FR_BUILTIN(l, "operator.truth", FR_BUILTIN(l, comparison_names[comparison], x, y));
}

/* The first items that differ decide, or else the lengths. */
static FrValue compare_tuples(FrLowering *l, const FrCall *call)
{
    FrValue x = call->args[0], y = call->args[1];
    if (x.type->kind != FR_TUPLE || y.type->kind != FR_TUPLE)
        return FR_NO_VALUE;
    Comparison comparison = (Comparison)call->variant;
    uint32_t nx = x.type->count, ny = y.type->count;
    bool by_length[] = {nx == ny, nx != ny, (nx < ny), nx <= ny, (nx > ny), nx >= ny};
    FrValue answer = known(l, by_length[comparison]);
    if (nx != ny && comparison <= NE)
        return answer;
    for (uint32_t i = nx < ny ? nx : ny; i-- > 0;) {
        FrValue same = holds(l, EQ, fr_item(x, i), fr_item(y, i));
        if (!same.type)
            return FR_NO_VALUE;
        FrValue decided = comparison <= NE ? known(l, comparison == NE)
                                           : holds(l, comparison, fr_item(x, i), fr_item(y, i));
        if (!decided.type)
            return FR_NO_VALUE;
        if (same.type->is_literal)
            answer = same.type->value ? answer : decided;
        else
            answer =
                fr_scalar(l, fr_select(&l->b, same.parts[0], answer.parts[0], decided.parts[0]));
    }
    return answer;
}

static bool can_be_none(const FrType *type)
{
    return type == fr_none || type->kind == FR_OPTIONAL;
}

static FrValue is_none(FrLowering *l, FrValue value)
{
    if (value.type->kind == FR_OPTIONAL)
        return fr_scalar(l, fr_not(&l->b, value.parts[0]));
    return known(l, value.type == fr_none);
}

static FrValue equal_optionals(FrLowering *l, FrValue x, FrValue y)
{
    if (x.type == fr_none || y.type == fr_none)
        return is_none(l, x.type == fr_none ? y : x);
    FrValue same = holds(l, EQ, can_be_none(x.type) ? fr_payload(x) : x,
                         can_be_none(y.type) ? fr_payload(y) : y);
    if (!same.type)
        return FR_NO_VALUE;
    FrRef lacks_x = is_none(l, x).parts[0], lacks_y = is_none(l, y).parts[0];
    FrRef both_lack = fr_binary(&l->b, FR_OP_AND, lacks_x, lacks_y);
    FrRef one_lacks = fr_binary(&l->b, FR_OP_OR, lacks_x, lacks_y);
    return fr_scalar(l, fr_select(&l->b, one_lacks, both_lack, same.parts[0]));
}

static bool is_or_holds_array(const FrType *type)
{
    return (type->kind == FR_OPTIONAL ? type->item : type)->kind == FR_ARRAY;
}

static bool is_dtype(const FrType *type)
{
    return type->kind == FR_DTYPE ||
           (type->kind == FR_OBJECT && type->object_kind == FR_OBJECT_DTYPE);
}

/* Values that are wholly known from their types, and None. */
static FrValue equal_constants(FrLowering *l, const FrCall *call)
{
    FrValue x = call->args[0], y = call->args[1], answer = FR_NO_VALUE;
    const FrType *a = x.type, *b = y.type;
    if (is_or_holds_array(a) || is_or_holds_array(b))
        return FR_NO_VALUE;
    if (can_be_none(a) || can_be_none(b))
        answer = equal_optionals(l, x, y);
    else if ((a->kind == FR_DTYPE || b->kind == FR_DTYPE) && fr_named_number(a) &&
             fr_named_number(b))
        answer = known(l, fr_named_number(a) == fr_named_number(b));
    else if (a->nparts == 0 && b->nparts == 0 && a->kind != FR_TUPLE && !is_dtype(a) &&
             !is_dtype(b))
        answer = known(l, a == b);
    else if ((a->kind == FR_STRING && fr_is_number(b)) || (b->kind == FR_STRING && fr_is_number(a)))
        answer = known(l, false);
    return negate_if(l, call->variant == NE, answer);
}

static FrValue same_parts(FrLowering *l, FrValue x, FrValue y, uint32_t first)
{
    FrRef same = fr_int(l->b.fn, fr_bool, true);
    for (uint32_t i = first; i < x.type->nparts; i++) {
        FrRef equal = fr_binary(&l->b, FR_OP_EQ, fr_convert(&l->b, x.parts[i], fr_int64),
                                fr_convert(&l->b, y.parts[i], fr_int64));
        same = fr_binary(&l->b, FR_OP_AND, same, equal);
    }
    /* Otherwise one could be freed, and the other made in its place. */
    fr_for_owners(l, FR_OP_KEEP, x);
    fr_for_owners(l, FR_OP_KEEP, y);
    return fr_scalar(l, same);
}

static FrValue identical(FrLowering *l, FrValue x, FrValue y)
{
    const FrType *a = x.type, *b = y.type;
    if (a == fr_none || b == fr_none)
        return is_none(l, a == fr_none ? y : x);
    if (a->kind == FR_OPTIONAL || b->kind == FR_OPTIONAL) {
        bool holds_bools = (a->kind == FR_OPTIONAL ? a->item : a)->kind == FR_BOOL &&
                           (b->kind == FR_OPTIONAL ? b->item : b)->kind == FR_BOOL;
        return holds_bools ? equal_optionals(l, x, y) : FR_NO_VALUE;
    }
    if (fr_are_function_values(a, b))
        return fr_scalar(l, fr_is_same_function(l, x, y));
    if (a->kind != b->kind)
        return known(l, false);
    if ((a->nparts == 0 && b->nparts == 0) || (a->is_literal && b->is_literal))
        return known(l, a == b);
    if (fr_is_number(a))
        return a->plain == b->plain ? holds(l, EQ, x, y) : known(l, false);
    if (a->kind == FR_LIST || a->kind == FR_DICT || a->kind == FR_SET)
        return same_parts(l, x, y, 0);
    if (a->kind != FR_ARRAY)
        return FR_NO_VALUE;
    const FrType *common = fr_unify(a, b);
    return common ? same_parts(l, fr_cast(l, x, common), fr_cast(l, y, common), 1)
                  : known(l, false);
}

static FrValue identity(FrLowering *l, const FrCall *call)
{
    return negate_if(l, call->variant == NE, identical(l, call->args[0], call->args[1]));
}

static FrValue truth(FrLowering *l, const FrCall *call)
{
    FrValue x = call->args[0];
    if (x.type->is_literal)
        return known(l, x.type->kind == FR_STRING ? x.type->text_size > 0 : x.type->value != 0);
    if (fr_is_number(x.type))
        return fr_cast(l, x, fr_bool);
    switch (x.type->kind) {
    case FR_NONE:
        return known(l, false);
    case FR_OBJECT:
    case FR_NUMBER_CLASS:
        return known(l, true);
    case FR_TUPLE:
        return known(l, x.type->count > 0);
    case FR_STRING:
    case FR_LIST:
    case FR_DICT:
    case FR_SET:
    case FR_RANGE:
        return fr_scalar(l, fr_convert(&l->b, fr_length(l, x), fr_bool));
    default:
        return FR_NO_VALUE;
    }
}

static FrValue truth_of_optional(FrLowering *l, const FrCall *call)
{
    FrValue x = call->args[0];
    if (x.type->kind != FR_OPTIONAL)
        return FR_NO_VALUE;
    FrBlockId present = fr_new_block(l->b.fn), after = fr_new_block(l->b.fn);
    FrValue answer = fr_phi(l, after, fr_bool);
    fr_branch(&l->b, x.parts[0], present, after);
    fr_add_incoming(l, answer, known(l, false));
    l->b.block = present;
    FrValue inner = FR_BUILTIN(l, "operator.truth", fr_payload(x));
    if (!inner.type)
        return FR_NO_VALUE;
    fr_jump(&l->b, after);
    fr_add_incoming(l, answer, inner);
    l->b.block = after;
    return answer;
}

static FrValue from_truth(FrLowering *l, const FrCall *call)
{
    return negate_if(l, call->variant == NE, FR_BUILTIN(l, "operator.truth", call->args[0]));
}

static FrValue tuple_contains(FrLowering *l, const FrCall *call)
{
    FrValue tuple = call->args[0], answer = known(l, false);
    if (tuple.type->kind != FR_TUPLE)
        return FR_NO_VALUE;
    for (uint32_t i = 0; answer.type && i < tuple.type->count; i++)
        answer =
            FR_BUILTIN(l, "operator.or_", answer, holds(l, EQ, fr_item(tuple, i), call->args[1]));
    return answer;
}

/* Of integers that unify to int64, though some are uint64. The least is at most a signed one and
 * the greatest is not negative, so clamping the others loses nothing. */
static FrValue extreme_across_signs(FrLowering *l, FrOp op, const FrValue *items, uint32_t count)
{
    FrBuilder *b = &l->b;
    FrRef best = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_unsigned = items[i].type->plain == fr_uint64;
        FrRef item = fr_as(l, items[i], is_unsigned ? fr_uint64 : fr_int64);
        if (is_unsigned == (op == FR_OP_MIN))
            item = fr_binary_int(b, op, item, is_unsigned ? INT64_MAX : 0);
        item = fr_convert(b, item, op == FR_OP_MIN ? fr_int64 : fr_uint64);
        best = best ? fr_binary(b, op, best, item) : item;
    }
    return fr_scalar(l, fr_convert(b, best, fr_int64));
}

/* As in Python, an item replaces the best so far only if it is strictly better. */
static FrValue extreme(FrLowering *l, const FrCall *call)
{
    const FrValue *items = call->args;
    uint32_t count = call->nargs;
    if (count == 1 && items[0].type->kind != FR_TUPLE)
        return FR_NO_VALUE;
    if (count == 1) {
        count = items[0].type->count;
        items = fr_items(l, items[0]);
    }
    const FrType *type = count > 0 ? items[0].type : NULL;
    for (uint32_t i = 0; type && i < count; i++)
        type = fr_is_real(items[i].type) || fr_is_time(items[i].type) ||
                       items[i].type->kind == FR_TUPLE
                   ? fr_unify(type, items[i].type)
                   : NULL;
    if (!type)
        return FR_NO_VALUE;

    type = type->plain;
    FrOp op = call->variant == LT ? FR_OP_MIN : FR_OP_MAX;
    for (uint32_t i = 0; type == fr_int64 && i < count; i++)
        if (items[i].type->plain == fr_uint64)
            return extreme_across_signs(l, op, items, count);
    FrValue best = fr_cast(l, items[0], type);
    for (uint32_t i = 1; i < count; i++) {
        FrValue item = fr_cast(l, items[i], type);
        if (type->kind == FR_INT) {
            best = fr_scalar(l, fr_binary(&l->b, op, best.parts[0], item.parts[0]));
            continue;
        }
        FrValue is_better = holds(l, (Comparison)call->variant, item, best);
        if (!is_better.type)
            return FR_NO_VALUE;
        best = fr_select_value(l, is_better.parts[0], item, best);
    }
    return best;
}

#define COMPARISON(name, variant) \
    {name, compare_numbers, 2, 2, variant, FR_FOLDS_LITERALS}, \
        {name, compare_tuples, 2, 2, variant, 0}

const FrRule fr_comparison_rules[] = {
    {"operator.truth", truth, 1, 1, 0, 0},
    {"operator.truth", truth_of_optional, 1, 1, 0, FR_TAKES_OPTIONALS},
    COMPARISON("operator.eq", EQ),
    COMPARISON("operator.ne", NE),
    COMPARISON("operator.lt", LT),
    COMPARISON("operator.le", LE),
    COMPARISON("operator.gt", GT),
    COMPARISON("operator.ge", GE),
    {"operator.eq", equal_constants, 2, 2, EQ, FR_TAKES_OPTIONALS},
    {"operator.ne", equal_constants, 2, 2, NE, FR_TAKES_OPTIONALS},
    {"operator.is_", identity, 2, 2, EQ, FR_TAKES_OPTIONALS},
    {"operator.is_not", identity, 2, 2, NE, FR_TAKES_OPTIONALS},
    {"operator.not_", from_truth, 1, 1, NE, FR_TAKES_OPTIONALS},
    {"builtins.bool", from_truth, 1, 1, EQ, FR_TAKES_OPTIONALS},
    {"operator.contains", tuple_contains, 2, 2, 0, FR_TAKES_OPTIONALS},
    {"builtins.min", extreme, 1, FR_ANY_COUNT, LT, FR_FOLDS_LITERALS},
    {"builtins.max", extreme, 1, FR_ANY_COUNT, GT, FR_FOLDS_LITERALS},
    {0},
};
