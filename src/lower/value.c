/* Making values from parts, and taking them apart. */
#include "lower/lowering.h"

static FrRef *new_parts(FrLowering *l, const FrType *type)
{
    return FR_NEW(l->arena, FrRef, type->nparts);
}

FrValue fr_value(FrLowering *l, const FrType *type, const FrRef *parts)
{
    return (FrValue){type, fr_copy(l->arena, parts, type->nparts * sizeof *parts)};
}

FrValue fr_scalar(FrLowering *l, FrRef ref)
{
    return fr_value(l, fr_type_of(l->b.fn, ref), &ref);
}

FrValue fr_partless(const FrType *type)
{
    static const FrRef no_parts[1];
    return (FrValue){type, no_parts};
}

FrValue fr_literal(FrLowering *l, const FrType *literal)
{
    if (literal->nparts == 0)
        return fr_partless(literal);
    return fr_value(l, literal, (FrRef[]){fr_int(l->b.fn, literal->plain, literal->value)});
}

FrValue fr_zeros(FrLowering *l, const FrType *type)
{
    FrRef *parts = new_parts(l, type);
    for (uint32_t i = 0; i < type->nparts; i++)
        parts[i] = fr_zero(l->b.fn, type->parts[i]);
    return (FrValue){type, parts};
}

/* How much a constant's pointer part leads to. Constant arrays are dense. */
static int64_t bytes_behind(const FrType *type, const FrSlot *slots, uint32_t part)
{
    if (type->kind == FR_DEFINED)
        return bytes_behind(type->item, slots, part);
    if (type->kind == FR_OPTIONAL)
        return bytes_behind(type->item, slots + 1, part - 1);
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++) {
        if (part < type->items[i]->nparts)
            return bytes_behind(type->items[i], slots, part);
        slots += type->items[i]->nparts;
        part -= type->items[i]->nparts;
    }
    if (type->kind == FR_ADDRESS || type->kind == FR_FUNCTION)
        return 0;
    if (type->kind == FR_STRING)
        return slots[2].i64 * (int64_t)sizeof(uint32_t);
    int64_t size = fr_size_of(type->kind == FR_ARRAY ? type->item : type);
    for (unsigned axis = 0; axis < type->ndim; axis++)
        size *= slots[2 + axis].i64;
    return size;
}

static FrRef constant_part(FrLowering *l, FrConstant constant, uint32_t part)
{
    FrFunc *fn = l->b.fn;
    const FrType *type = constant.type->parts[part];
    FrSlot slot = constant.slots[part];
    if (type->kind == FR_FLOAT)
        return fr_float(fn, type, type->bits == 32 ? slot.f32 : slot.f64);
    if (type->kind == FR_OWNER)
        l->unit->escapes |= FR_HOLDS_FROZEN;
    if (type->kind == FR_POINTER && slot.pointer)
        return fr_link_data(l->unit, fn, slot.pointer,
                            (size_t)bytes_behind(constant.type, constant.slots, part));
    if (type->kind == FR_POINTER || type->kind == FR_OWNER)
        return fr_zero(fn, type);
    return fr_int(fn, type, type->kind == FR_BOOL ? slot.u8 : slot.i64);
}

FrValue fr_constant(FrLowering *l, FrConstant constant)
{
    if (constant.type->is_literal)
        return fr_literal(l, constant.type);
    FrRef *parts = new_parts(l, constant.type);
    for (uint32_t i = 0; i < constant.type->nparts; i++)
        parts[i] = constant_part(l, constant, i);
    return (FrValue){constant.type, parts};
}

/* A literal's value is in its type, wherever the other parts come from. */
static void fill_literals(FrLowering *l, const FrType *type, FrRef *parts)
{
    if (type->is_literal && type->nparts > 0)
        parts[0] = fr_int(l->b.fn, type->plain, type->value);
    if (type->kind != FR_TUPLE)
        return;
    for (uint32_t i = 0; i < type->count; i++) {
        fill_literals(l, type->items[i], parts);
        parts += type->items[i]->nparts;
    }
}

FrValue fr_with_literals(FrLowering *l, FrValue value)
{
    FrRef *parts = fr_copy(l->arena, value.parts, value.type->nparts * sizeof *parts);
    fill_literals(l, value.type, parts);
    return (FrValue){value.type, parts};
}

static FrValue mark_extents(FrLowering *l, const FrType *type, FrRef *parts)
{
    for (uint32_t i = 0; i < type->nparts; i++)
        if (type->is_extent[i])
            fr_inst(l->b.fn, parts[i])->flags |= FR_EXTENT;
    return (FrValue){type, parts};
}

static FrValue with_known_facts(FrLowering *l, const FrType *type, FrRef *parts)
{
    fill_literals(l, type, parts);
    return mark_extents(l, type, parts);
}

FrValue fr_placeholder(FrLowering *l, const FrType *type)
{
    FrRef *parts = new_parts(l, type);
    for (uint32_t i = 0; i < type->nparts; i++)
        parts[i] = fr_new_inst(l->b.fn, &(FrInst){.op = FR_OP_PARAM, .type = type->parts[i]});
    return with_known_facts(l, type, parts);
}

FrValue fr_parameter(FrLowering *l, const FrType *type)
{
    FrRef *parts = new_parts(l, type);
    for (uint32_t i = 0; i < type->nparts; i++)
        parts[i] = fr_add_param(l->b.fn, type->parts[i]);
    return with_known_facts(l, type, parts);
}

FrValue fr_phi(FrLowering *l, FrBlockId block, const FrType *type)
{
    FrRef *parts = new_parts(l, type);
    for (uint32_t i = 0; i < type->nparts; i++) {
        parts[i] = fr_add_phi(l->b.fn, block, type->parts[i]);
        if (type->parts[i]->kind == FR_FLOAT)
            fr_inst(l->b.fn, parts[i])->flags |= l->b.fastmath;
    }
    return mark_extents(l, type, parts);
}

void fr_add_incoming(FrLowering *l, FrValue phi, FrValue incoming)
{
    for (uint32_t i = 0; i < phi.type->nparts; i++)
        fr_add_operand(l->b.fn, phi.parts[i], incoming.parts[i]);
}

FrValue fr_select_value(FrLowering *l, FrRef condition, FrValue if_true, FrValue if_false)
{
    FrRef *parts = new_parts(l, if_true.type);
    for (uint32_t i = 0; i < if_true.type->nparts; i++)
        parts[i] = fr_select(&l->b, condition, if_true.parts[i], if_false.parts[i]);
    return (FrValue){if_true.type, parts};
}

FrValue fr_tuple(FrLowering *l, const FrValue *items, uint32_t count)
{
    const FrType **types = FR_NEW(l->arena, const FrType *, count);
    for (uint32_t i = 0; i < count; i++)
        types[i] = items[i].type;
    const FrType *type = fr_tuple_type(types, count);
    FrRef *parts = new_parts(l, type), *next = parts;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < types[i]->nparts; j++)
            *next++ = items[i].parts[j];
    return (FrValue){type, parts};
}

FrValue fr_int_tuple(FrLowering *l, const FrRef *items, uint32_t count)
{
    return fr_value(l, fr_unituple_type(fr_int64, count), items);
}

FrValue fr_item(FrValue tuple, uint32_t index)
{
    const FrRef *parts = tuple.parts;
    for (uint32_t i = 0; i < index; i++)
        parts += tuple.type->items[i]->nparts;
    return (FrValue){tuple.type->items[index], parts};
}

FrValue *fr_items(FrLowering *l, FrValue tuple)
{
    FrValue *items = FR_NEW(l->arena, FrValue, tuple.type->count);
    const FrRef *parts = tuple.parts;
    for (uint32_t i = 0; i < tuple.type->count; i++) {
        items[i] = (FrValue){tuple.type->items[i], parts};
        parts += items[i].type->nparts;
    }
    return items;
}

static FrRef slot_address(FrLowering *l, FrRef slots, const uint32_t *order, uint32_t part)
{
    return fr_offset_bytes(&l->b, slots, (order ? order[part] : part) * (int64_t)sizeof(FrSlot));
}

FrValue fr_load_value(FrLowering *l, const FrType *type, FrRef owner, FrRef slots,
                      const uint32_t *order, FrFlags flags)
{
    FrRef *parts = new_parts(l, type);
    for (uint32_t i = 0; i < type->nparts; i++) {
        FrRef address = slot_address(l, slots, order, i);
        parts[i] = FR_EMIT(&l->b, LOAD, type->parts[i], FR_ARGS(owner, address),
                           .flags = type->parts[i] == fr_owner ? flags : 0);
    }
    return with_known_facts(l, type, parts);
}

void fr_store_value(FrLowering *l, FrValue value, FrRef owner, FrRef slots, const uint32_t *order)
{
    for (uint32_t i = 0; i < value.type->nparts; i++) {
        FrRef address = slot_address(l, slots, order, i);
        FR_EMIT(&l->b, STORE, fr_void, FR_ARGS(owner, address, value.parts[i]));
    }
}

void fr_for_owners(FrLowering *l, FrOp op, FrValue value)
{
    for (uint32_t i = 0; i < value.type->nparts; i++)
        if (value.type->parts[i] == fr_owner && !fr_equals_int(l->b.fn, value.parts[i], 0))
            fr_emit(&l->b, (FrInst){.op = op, FR_ARGS(value.parts[i])});
}
