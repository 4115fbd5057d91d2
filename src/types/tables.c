#include "types/tables.h"

#include "base/vec.h"

const FrType *fr_dict_type(const FrType *key, const FrType *value)
{
    return fr_table_type(FR_DICT, fr_tuple_type((const FrType *[]){key, value}, 2));
}

const FrType *fr_unhashable_part(const FrType *key)
{
    if (key->kind == FR_DEFINED)
        return fr_unhashable_part(key->item) ? key : NULL;
    if (key->kind != FR_TUPLE) {
        bool hashes = fr_is_number(key) || fr_is_time(key) || key->kind == FR_STRING ||
                      key == fr_none || key->kind == FR_OPEN;
        return hashes ? NULL : key;
    }
    const FrType *found = NULL;
    for (uint32_t i = 0; !found && i < key->count; i++)
        found = fr_unhashable_part(key->items[i]);
    return found;
}

static const char *codes_of(const FrType *scalar)
{
    switch (scalar->kind) {
    case FR_BOOL:
    case FR_INT:
        return scalar == fr_uint64 ? "u" : "i";
    case FR_FLOAT:
        return scalar->bits == 32 ? "f" : "d";
    case FR_COMPLEX:
        return scalar->item->bits == 32 ? "cff" : "cdd";
    case FR_STRING:
        return "s";
    case FR_NONE:
    case FR_OPEN:
        return "n";
    default:
        return "t";
    }
}

static void describe_key(FrArena *arena, FrText *text, const FrType *key)
{
    if (key->kind == FR_DEFINED) {
        describe_key(arena, text, key->item->count == 1 ? key->item->items[0] : key->item);
    } else if (key->kind == FR_TUPLE) {
        fr_append(arena, text, "(");
        for (uint32_t i = 0; i < key->count; i++)
            describe_key(arena, text, key->items[i]);
        fr_append(arena, text, ")");
    } else {
        fr_append(arena, text, "%s", codes_of(key));
    }
}

const char *fr_table_layout(FrArena *arena, const FrType *key, const FrType *value)
{
    FrText text = {0};
    describe_key(arena, &text, key->plain);
    fr_append(arena, &text, ":");
    for (uint32_t i = 0; i < value->nparts; i++)
        fr_append(arena, &text, "%c", value->parts[i] == fr_owner ? 'o' : '.');
    return text.at;
}
