/* Values whose types are defined in Python; _intrinsics.py describes each operation. */
#include "lower/call.h"
#include "lower/sequence.h"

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

/* A record is a list of one tuple, whose type is given at each use and not in the list's type. */

static FrValue new_record(FrLowering *l, const FrCall *call)
{
    FrValue list = fr_new_list(l, fr_list_type(call->args[0].type->item), fr_i64(&l->b, 1));
    return (FrValue){fr_shared_list_type(fr_none), list.parts};
}

typedef struct {
    const FrType *type;
    FrRef owner, slots;
    const uint32_t *order;
} Field;

static Field find_field(FrLowering *l, const FrCall *call)
{
    const FrType *layout = call->args[1].type->item;
    int64_t index = call->args[2].type->value;
    Field field = {layout->items[index], call->args[0].parts[0], fr_list_records(l, call->args[0]),
                   layout->record_slots};
    for (int64_t i = 0; i < index; i++)
        field.order += layout->items[i]->nparts;
    return field;
}

static FrValue load_field(FrLowering *l, const FrCall *call)
{
    Field field = find_field(l, call);
    FrRef first = l->b.fn->insts.n;
    FrValue value = fr_load_value(l, field.type, field.owner, field.slots, field.order, 0);
    fr_mark_accesses(l, first, FR_IN_FIELDS);
    return fr_held(l, value, call->args[0]);
}

static FrValue store_field(FrLowering *l, const FrCall *call)
{
    Field field = find_field(l, call);
    FrValue value = fr_cast(l, call->args[3], field.type);
    if (!value.type)
        return value;
    FrRef first = l->b.fn->insts.n;
    FrValue replaced = fr_load_value(l, field.type, field.owner, field.slots, field.order, 0);
    fr_for_owners(l, FR_OP_RETAIN, value);
    fr_store_value(l, value, field.owner, field.slots, field.order);
    fr_mark_accesses(l, first, FR_IN_FIELDS);
    fr_for_owners(l, FR_OP_RELEASE, replaced);
    return fr_partless(fr_none);
}

const FrRule fr_defined_rules[] = {
    {"ferrule._intrinsics.new_record", new_record, 1, 1, 0, 0},
    {"ferrule._intrinsics.load_field", load_field, 3, 3, 0, 0},
    {"ferrule._intrinsics.store_field", store_field, 4, 4, 0, FR_TAKES_OPTIONALS},
    {"ferrule._intrinsics.wrap", wrap, 2, 2, 0, 0},
    {"ferrule._intrinsics.fields_of", fields_of, 1, 1, 0, 0},
    {"ferrule._intrinsics.share", share, 1, 1, 0, 0},
    {0},
};
