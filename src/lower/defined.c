/* Values whose types are defined in Python; _intrinsics.py describes each operation. */
#include "lower/call.h"

static FrValue wrap(FrLowering *l, const FrCall *call)
{
    const FrType *reference = call->args[0].type;
    if (reference->kind != FR_OBJECT || !reference->item || reference->item->kind != FR_DEFINED)
        return FR_NO_VALUE;
    FrValue fields = fr_cast(l, call->args[1], reference->item->item);
    return fields.type ? (FrValue){reference->item, fields.parts} : fields;
}

static FrValue fields_of(FrLowering *l, const FrCall *call)
{
    (void)l;
    FrValue value = call->args[0];
    return value.type->kind == FR_DEFINED ? (FrValue){value.type->item, value.parts} : FR_NO_VALUE;
}

static FrValue share(FrLowering *l, const FrCall *call)
{
    (void)l;
    FrValue list = call->args[0];
    if (list.type->kind != FR_LIST)
        return FR_NO_VALUE;
    return (FrValue){fr_shared_list_type(list.type->item), list.parts};
}

const FrRule fr_defined_rules[] = {
    {"ferrule._intrinsics.wrap", wrap, 2, 2, 0, 0},
    {"ferrule._intrinsics.fields_of", fields_of, 1, 1, 0, 0},
    {"ferrule._intrinsics.share", share, 1, 1, 0, 0},
    {0},
};
