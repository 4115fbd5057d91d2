/* What follows from a type's definition. */
#include "types/derive.h"

#include <string.h>

static const FrType *plain_tuple(FrArena *arena, const FrType *tuple)
{
    bool has_literals = false;
    for (uint32_t i = 0; i < tuple->count; i++)
        has_literals |= tuple->items[i] != tuple->items[i]->plain;
    if (!has_literals)
        return tuple;

    const FrType **items = FR_NEW(arena, const FrType *, tuple->count);
    for (uint32_t i = 0; i < tuple->count; i++)
        items[i] = tuple->items[i]->plain;
    return fr_tuple_like(tuple, items);
}

static bool holds_shared(const FrType *type)
{
    bool holds = type->is_shared || type->kind == FR_DICT || type->kind == FR_GENERATOR ||
                 (type->item && type->item->holds_shared);
    for (uint32_t i = 0; type->items && i < type->count; i++)
        holds |= type->items[i]->holds_shared;
    return holds && type->kind != FR_OBJECT && type->kind != FR_FUNCTION;
}

static void decode_points(FrArena *arena, FrType *literal)
{
    uint32_t *points = FR_NEW(arena, uint32_t, literal->text_size + 1);
    for (uint32_t i = 0; i < literal->text_size; i++) {
        uint32_t byte = (unsigned char)literal->text[i];
        unsigned leading_ones = (unsigned)__builtin_clz(~(byte << 24));
        uint32_t bits = byte & (0xffU >> leading_ones);
        if (leading_ones == 1)
            points[literal->npoints - 1] = points[literal->npoints - 1] << 6 | bits;
        else
            points[literal->npoints++] = bits;
    }
    literal->points = points;
}

static bool is_open(const FrType *type)
{
    bool is_so = type->kind == FR_OPEN || (type->item && type->item->is_open);
    for (uint32_t i = 0; type->items && i < type->count; i++)
        is_so |= type->items[i]->is_open;
    return is_so;
}

static void measure(FrType *type)
{
    bool holds_item = type->item && type->kind != FR_ARRAY && type->kind != FR_OBJECT;
    uint32_t count = type->items ? type->count : holds_item;
    uint64_t nvalues = 0;
    type->depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        const FrType *item = type->items ? type->items[i] : type->item;
        nvalues += fr_values_in(item);
        type->depth = item->depth >= type->depth ? item->depth + 1 : type->depth;
    }
    type->nvalues = nvalues < UINT32_MAX ? (uint32_t)nvalues : UINT32_MAX;
}

/* A record's dtype lasts for ever in the host. */
static bool is_counted(const FrType *type)
{
    bool is_so = (type->is_literal && type->kind != FR_BOOL) ||
                 (type->object && type->kind != FR_RECORD) ||
                 (type->item && type->item->is_counted);
    for (uint32_t i = 0; type->items && i < type->count; i++)
        is_so |= type->items[i]->is_counted;
    return is_so;
}

void fr_derive_type(FrArena *arena, FrType *type)
{
    if (type->kind == FR_TUPLE)
        type->items = fr_copy(arena, type->items, type->count * sizeof(const FrType *));
    if (type->text && !type->tuple_class)
        type->text = memcpy(fr_alloc(arena, type->text_size + 1), type->text, type->text_size);
    if (!type->is_literal)
        type->plain = type->kind == FR_TUPLE ? plain_tuple(arena, type) : type;
    type->name = fr_spell_type(arena, type);
    if (type->kind == FR_STRING)
        decode_points(arena, type);
    type->holds_shared = holds_shared(type);
    type->is_open = is_open(type);
    type->is_counted = is_counted(type);
    measure(type);
    fr_lay_out_parts(arena, type);
}
