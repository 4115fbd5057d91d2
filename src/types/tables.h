/* The types of dicts and sets. */
#pragma once

#include "types/type.h"

static inline bool fr_is_table(const FrType *type)
{
    return type->kind == FR_DICT || type->kind == FR_SET;
}

static inline const FrType *fr_key_type(const FrType *table)
{
    return table->kind == FR_DICT ? table->item->items[0] : table->item;
}

/* A set's values are None. */
static inline const FrType *fr_value_type(const FrType *table)
{
    return table->kind == FR_DICT ? table->item->items[1] : fr_none;
}

const FrType *fr_dict_type(const FrType *key, const FrType *value);
/* The part of `key` that cannot be hashed, or NULL. */
const FrType *fr_unhashable_part(const FrType *key);
/* How runtime/table.h describes such records. */
const char *fr_table_layout(FrArena *arena, const FrType *key, const FrType *value);
