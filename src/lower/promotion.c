#include "lower/promotion.h"

#include "lower/call.h"
#include "lower/sequence.h"
#include "types/weak.h"

#include <string.h>

typedef enum {
    OTHER,
    COMBINES,   /* its operands meet in one type */
    EXACT,      /* the same, but integers are left as they are */
    RAISES,     /* the same as COMBINES, but a literal exponent stays one */
    CHOOSES,    /* gives one of its operands */
    SUMS,       /* adds up the items of its first operand */
    CONVERTS,   /* gives Python's numbers */
    ON_DOUBLES, /* takes and gives Python's numbers */
} Use;

/* Each name has a space on both sides; NULL stands for the whole module. */
static const struct {
    Use use;
    uint32_t first, count; /* the operands that meet; a count of 0 means all */
    const char *prefix, *names;
} uses[] = {
    {COMBINES, 0, 2, "operator.",
     " add sub mul floordiv mod lshift rshift and_ or_ xor neg pos invert "},
    {COMBINES, 0, 2, "builtins.", " divmod "},
    {COMBINES, 0, 2, "numpy.",
     " add subtract multiply floor_divide remainder fmod divmod gcd lcm maximum minimum fmax fmin"
     " bitwise_and bitwise_or bitwise_xor left_shift right_shift "},
    {COMBINES, 1, 2, "numpy.", " where "},
    {EXACT, 0, 2, "operator.", " truediv eq ne lt le gt ge "},
    {EXACT, 0, 2, "numpy.",
     " divide equal not_equal less less_equal greater greater_equal arctan2 hypot logaddexp"
     " logaddexp2 copysign nextafter heaviside "},
    {RAISES, 0, 2, "operator.", " pow "},
    {RAISES, 0, 2, "builtins.", " pow "},
    {RAISES, 0, 2, "numpy.", " power "},
    {CHOOSES, 0, 0, "builtins.", " min max "},
    {SUMS, 0, 2, "builtins.", " sum "},
    {CONVERTS, 0, 0, "builtins.", " bool int float complex len isinstance any all "},
    {CONVERTS, 0, 0, "operator.", " index not_ is_ is_not contains "},
    {CONVERTS, 0, 0, "numpy.", " shape size ndim "},
    {CONVERTS, 0, 0, ".", " item shape size ndim strides itemsize nbytes start stop step "},
    {ON_DOUBLES, 0, 0, "math.", NULL},
    {ON_DOUBLES, 0, 0, "cmath.", NULL},
};

typedef struct {
    const char *name; /* canonical, or ".member" */
    FrValue *operands;
    uint32_t count;
    Use use;
} Operation;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Sets the use, and leaves only the operands that meet. */
static void classify(FrLowering *l, Operation *operation)
{
    const char *plain = fr_plain_operator(operation->name), *name = plain ? plain : operation->name;
    for (size_t i = 0; i < FR_COUNT(uses); i++) {
        if (!starts_with(name, uses[i].prefix) || operation->count < uses[i].first)
            continue;
        const char *word = fr_format(l->arena, " %s ", name + strlen(uses[i].prefix));
        if (uses[i].names && !strstr(uses[i].names, word))
            continue;
        operation->use = uses[i].use;
        operation->operands += uses[i].first;
        operation->count -= uses[i].first;
        if (uses[i].count && operation->count > uses[i].count)
            operation->count = uses[i].count;
        return;
    }
    if (strcmp(name, "builtins.round") == 0 && operation->count == 1)
        operation->use = CONVERTS;
}

FrValue fr_strong_value(FrValue value)
{
    return value.type ? (FrValue){fr_strong_type(value.type), value.parts} : value;
}

static FrValue with_items(FrLowering *l, FrValue tuple, const FrValue *items)
{
    FrValue joined = fr_tuple(l, items, tuple.type->count);
    return (FrValue){fr_tuple_like(tuple.type, joined.type->items), joined.parts};
}

/* No int of ours holds every uint64, so that stays as it is. */
static FrValue as_pythons(FrLowering *l, FrValue value)
{
    static const FrType *const *const weak[] = {[FR_BOOL] = &fr_weak_bool,
                                                [FR_INT] = &fr_weak_int64,
                                                [FR_FLOAT] = &fr_weak_float64,
                                                [FR_COMPLEX] = &fr_weak_complex128};
    if (value.type->kind == FR_TUPLE) {
        FrValue *items = fr_items(l, value);
        for (uint32_t i = 0; i < value.type->count; i++)
            items[i] = as_pythons(l, items[i]);
        return with_items(l, value, items);
    }
    if (!fr_is_number(value.type) || value.type->is_literal || value.type == fr_uint64)
        return value;
    return fr_cast(l, value, *weak[value.type->kind]);
}

/* The type of the numbers in an operand, or NULL. */
static const FrType *number_in(const FrType *type)
{
    if (type->kind == FR_OPTIONAL || type->kind == FR_ARRAY)
        return number_in(type->item);
    return fr_is_number(type) ? type : NULL;
}

/* NULL if they are not all numbers or arrays, or if they are all weak. */
static const FrType *meeting_type(const Operation *operation)
{
    const FrType *common = operation->use == SUMS ? fr_weak_int64 : NULL;
    for (uint32_t i = 0; i < operation->count; i++) {
        const FrType *number = number_in(operation->operands[i].type);
        if (!number)
            return NULL;
        if (!common)
            common = number;
        else if (operation->use == CHOOSES)
            common = fr_unify_weakly(common, number);
        else
            common = fr_promote_weakly(common, number);
    }
    return common && !fr_is_weak(common) ? common : NULL;
}

static FrValue to_integer(FrLowering *l, FrValue weak, const FrType *type)
{
    FrBuilder *b = &l->b;
    FrValue value = fr_cast(l, weak, fr_int64), converted = fr_cast(l, weak, type);
    FrRef fits = type == fr_uint64
                     ? fr_binary(b, FR_OP_LE, fr_i64(b, 0), value.parts[0])
                     : fr_binary(b, FR_OP_EQ, fr_as(l, converted, fr_int64), value.parts[0]);
    fr_require_with(l, fits, "OverflowError",
                    fr_format(l->arena, "Python integer {} out of bounds for %s", type->name),
                    &value, 1);
    return converted;
}

static FrValue converted(FrLowering *l, const Operation *operation, uint32_t index,
                         const FrType *common)
{
    FrValue value = operation->operands[index];
    const FrType *type = value.type;
    if (type->plain == common)
        return value;
    if (fr_is_integral(common))
        return fr_is_weak(type) && operation->use != EXACT ? to_integer(l, value, common) : value;
    if (fr_is_number(type))
        return operation->use == RAISES && index == 1 && type->is_literal
                   ? value
                   : fr_cast(l, value, common);
    /* The library lets no array of integers widen a float. */
    bool is_target = index == 0 && fr_plain_operator(operation->name);
    if (type->kind != FR_ARRAY || type->item->kind != FR_INT || type->item->bits <= 16 || is_target)
        return value;
    return FR_BUILTIN(l, "ferrule._intrinsics.elementwise",
                      fr_partless(fr_number_class_type(common)), value);
}

static bool are_all_pythons(const Operation *operation)
{
    for (uint32_t i = 0; i < operation->count; i++)
        if (!fr_is_weak(operation->operands[i].type) &&
            operation->operands[i].type->kind != FR_RANGE)
            return false;
    return starts_with(operation->name, "operator.") || starts_with(operation->name, "builtins.") ||
           starts_with(operation->name, ".");
}

static FrPromotion plan(FrLowering *l, Operation operation)
{
    bool are_pythons = are_all_pythons(&operation);
    classify(l, &operation);
    for (uint32_t i = 0; operation.use == ON_DOUBLES && i < operation.count; i++)
        operation.operands[i] = as_pythons(l, operation.operands[i]);
    if (are_pythons || operation.use == CONVERTS || operation.use == ON_DOUBLES)
        return (FrPromotion){.is_pythons = true};
    const FrType *common = operation.use == OTHER ? NULL : meeting_type(&operation);
    for (uint32_t i = 0; common && operation.use != SUMS && i < operation.count; i++)
        operation.operands[i] = converted(l, &operation, i, common);
    return (FrPromotion){.narrowed = common};
}

static FrPromotion plan_call(FrLowering *l, const FrInst *inst, FrValue *args)
{
    const FrType *callee = args[0].type;
    const FrCallShape *shape = inst->imm.call;
    Operation operation = {.name = callee->text, .operands = args + 1, .count = inst->nargs - 1};
    if (callee->kind == FR_METHOD)
        return (FrPromotion){.is_pythons = strcmp(callee->text, "item") == 0};
    if (callee->kind != FR_OBJECT)
        return (FrPromotion){0};
    if (shape && shape->spreads)
        return (FrPromotion){.is_pythons = are_all_pythons(&operation)};
    operation.count -= shape ? shape->nkeywords : 0;
    return plan(l, operation);
}

/* The user's own functions and namedtuples, whose names have no dot, take weak numbers. */
static bool passes_weak_arguments(const FrType *callee)
{
    return callee->kind == FR_OBJECT && !strchr(callee->text, '.') &&
           (callee->object_kind == FR_OBJECT_FUNCTION ||
            callee->object_kind == FR_OBJECT_TUPLE_CLASS);
}

FrPromotion fr_promote_operands(FrLowering *l, const FrInst *inst, FrValue *args)
{
    FrPromotion promotion = {0};
    bool is_tuple = inst->nargs > 0 && args[0].type->kind == FR_TUPLE;
    uint32_t first_strong = 0;
    switch (inst->op) {
    case FR_OP_PY_ASSIGN:
    case FR_OP_PY_TUPLE:
    case FR_OP_PY_UNPACK:
    case FR_OP_PY_ITEM:
    case FR_OP_PY_ITER:
        return promotion;
    case FR_OP_PY_NEXT:
        return (FrPromotion){.iterable = fr_iterable_of(args[0]).type};
    case FR_OP_PY_GETATTR:
        if (is_tuple || args[0].type->kind == FR_OBJECT)
            return promotion;
        promotion =
            plan(l, (Operation){fr_format(l->arena, ".%s", inst->imm.text), args, 1, OTHER});
        break;
    case FR_OP_PY_CALL:
        if (passes_weak_arguments(args[0].type))
            return promotion;
        promotion = plan_call(l, inst, args);
        break;
    case FR_OP_PY_BUILTIN:
        first_strong = is_tuple && strcmp(inst->imm.text, "operator.getitem") == 0;
        if (first_strong)
            promotion.is_pythons = fr_is_weak(args[0].type);
        else
            promotion = plan(l, (Operation){inst->imm.text, args, inst->nargs, OTHER});
        break;
    default:
        break;
    }
    for (uint32_t i = first_strong; i < inst->nargs; i++)
        args[i] = fr_strong_value(args[i]);
    return promotion;
}

static FrValue as_item_of(FrLowering *l, const FrType *iterable, FrValue item)
{
    if (iterable->kind == FR_RANGE)
        return fr_cast(l, item, fr_weak_int64);
    if (iterable->kind != FR_ITERATOR)
        return fr_is_weak(iterable) ? as_pythons(l, item) : item;
    const FrType *const *sources = iterable->item->items;
    if (strcmp(iterable->text, "reversed") == 0)
        return as_item_of(l, sources[0], item);
    bool counts = strcmp(iterable->text, "enumerate") == 0;
    if (!counts && strcmp(iterable->text, "zip") != 0)
        return item;
    FrValue *items = fr_items(l, item);
    for (uint32_t i = 0; i < item.type->count; i++)
        items[i] = counts && i == 0 ? as_pythons(l, items[i])
                                    : as_item_of(l, sources[i - counts], items[i]);
    return with_items(l, item, items);
}

static FrValue narrowed(FrLowering *l, FrValue value, const FrType *type)
{
    if (value.type->kind == FR_TUPLE && value.type->count == 2) /* from divmod */
        return fr_tuple(
            l,
            (FrValue[]){narrowed(l, fr_item(value, 0), type), narrowed(l, fr_item(value, 1), type)},
            2);
    bool is_wider = value.type->kind == type->kind && value.type->bits > type->bits;
    return is_wider ? fr_cast(l, value, type) : value;
}

FrValue fr_promote_result(FrLowering *l, FrPromotion promotion, FrValue result)
{
    if (!result.type)
        return result;
    if (promotion.iterable)
        return as_item_of(l, promotion.iterable, result);
    if (promotion.narrowed)
        return narrowed(l, result, promotion.narrowed);
    return promotion.is_pythons ? as_pythons(l, result) : result;
}
