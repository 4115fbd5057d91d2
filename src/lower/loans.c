/* The intrinsics with which the prelude's own loops read an array that may have been fused away.
 * A loan is a pair: the LEND, and zeros of the items' type. */
#include "lower/call.h"
#include "lower/stream.h"

static bool is_row(FrValue value)
{
    return value.type->kind == FR_ARRAY && value.type->ndim == 1;
}

static FrValue lend(FrLowering *l, const FrCall *call)
{
    if (!is_row(call->args[0]))
        return FR_NO_VALUE;
    FrArray array = fr_array(l, call->args[0]);
    FrRef loan = FR_EMIT(&l->b, LEND, fr_int64, FR_ARGS(fr_view_of(l, &array), array.shape[0]));
    return fr_tuple(l, (FrValue[]){fr_scalar(l, loan), fr_zeros(l, array.type->item)}, 2);
}

static FrValue lent_item(FrLowering *l, const FrCall *call)
{
    FrValue loan = call->args[1];
    const FrType *type = loan.type->items[1];
    FrRef item =
        FR_EMIT(&l->b, ITEM, type, FR_ARGS(*loan.parts, fr_as(l, call->args[0], fr_int64)));
    FrRef *parts = FR_NEW(l->arena, FrRef, type->nparts);
    for (uint32_t i = 0; i < type->nparts; i++)
        parts[i] = FR_EMIT(&l->b, PART, type->parts[i], .imm.i = i, FR_ARGS(item));
    return (FrValue){type, parts};
}

static FrValue loan_reads(FrLowering *l, const FrCall *call)
{
    if (!is_row(call->args[0]))
        return FR_NO_VALUE;
    FrArray target = fr_array(l, call->args[0]);
    return fr_scalar(
        l, FR_EMIT(&l->b, READS, fr_bool, FR_ARGS(*call->args[1].parts, fr_view_of(l, &target))));
}

static FrValue are_apart(FrLowering *l, const FrCall *call)
{
    if (call->args[0].type->kind != FR_ARRAY || call->args[1].type->kind != FR_ARRAY)
        return FR_NO_VALUE;
    return fr_scalar(
        l, FR_EMIT(&l->b, APART, fr_bool, FR_ARGS(*call->args[0].parts, *call->args[1].parts)));
}

const FrRule fr_loan_rules[] = {
    {"ferrule._intrinsics.lend", lend, 1, 1, 0, 0},
    {"ferrule._intrinsics.lent_item", lent_item, 2, 2, 0, 0},
    {"ferrule._intrinsics.loan_reads", loan_reads, 2, 2, 0, 0},
    {"ferrule._intrinsics.are_apart", are_apart, 2, 2, 0, 0},
    {0},
};
