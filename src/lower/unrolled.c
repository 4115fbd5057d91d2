/* The intrinsics that work through tuples, one item after another, with no loop. */
#include "lower/call.h"

/* False unless they are all tuples of one length. */
static bool are_columns(const FrValue *columns, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (columns[i].type->kind != FR_TUPLE || columns[i].type->count != columns->type->count)
            return false;
    return true;
}

/* Both intrinsics take a function, one more argument, and then the columns. */
static FrValue call_on_row(FrLowering *l, const FrCall *call, FrValue leading, uint32_t row)
{
    FR_VEC(FrValue) args = {0};
    for (uint32_t i = 0; i < leading.type->count; i++)
        FR_PUSH(l->arena, args, fr_item(leading, i));
    for (uint32_t i = 2; i < call->nargs; i++)
        FR_PUSH(l->arena, args, fr_item(call->args[i], row));
    return fr_call(l, call->args[0], (FrCall){.args = args.at, .nargs = args.n});
}

static FrValue each(FrLowering *l, const FrCall *call)
{
    if (call->args[1].type->kind != FR_TUPLE || !are_columns(call->args + 2, call->nargs - 2))
        return FR_NO_VALUE;
    uint32_t count = call->args[2].type->count;
    FrValue *results = FR_NEW(l->arena, FrValue, count);
    for (uint32_t row = 0; row < count; row++) {
        results[row] = call_on_row(l, call, call->args[1], row);
        if (!results[row].type)
            return FR_NO_VALUE;
    }
    return fr_tuple(l, results, count);
}

static FrValue fold(FrLowering *l, const FrCall *call)
{
    if (!are_columns(call->args + 2, call->nargs - 2))
        return FR_NO_VALUE;
    FrValue state = call->args[1];
    for (uint32_t row = 0; state.type && row < call->args[2].type->count; row++)
        state = call_on_row(l, call, fr_tuple(l, &state, 1), row);
    return state;
}

static FrValue places(FrLowering *l, const FrCall *call)
{
    if (call->args[0].type->kind != FR_TUPLE)
        return FR_NO_VALUE;
    uint32_t count = call->args[0].type->count;
    FrValue *numbers = FR_NEW(l->arena, FrValue, count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = fr_literal(l, fr_int_literal(i));
    return fr_tuple(l, numbers, count);
}

const FrRule fr_unrolled_rules[] = {
    {"ferrule._intrinsics.each", each, 3, FR_ANY_COUNT, 0, 0},
    {"ferrule._intrinsics.fold", fold, 3, FR_ANY_COUNT, 0, FR_TAKES_OPTIONALS},
    {"ferrule._intrinsics.places", places, 1, 1, 0, 0},
    {0},
};
