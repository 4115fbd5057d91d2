/* What dicts and sets share. runtime/table.h has their layout and their routines. */
#pragma once

#include "lower/call.h"
#include "types/tables.h"

FrValue fr_new_table(FrLowering *l, const FrType *type);
FrRef fr_table_field(FrLowering *l, FrValue table, size_t offset);
FrRef fr_table_count(FrLowering *l, FrValue table);

/* These give a pointer to a record, or 0 if they refuse. Finding may give a null pointer. */
FrRef fr_find_key(FrLowering *l, FrValue table, FrValue key);
FrRef fr_insert_key(FrLowering *l, FrValue table, FrValue key);
FrRef fr_require_key(FrLowering *l, FrValue table, FrValue key); /* raises KeyError */

FrRef fr_record_to_pop(FrLowering *l, FrValue table, const char *if_empty);
FrRef fr_is_found(FrLowering *l, FrRef record);
void fr_remove_record(FrLowering *l, FrValue table, FrRef record);

/* What these give outlives the record. They refuse a type that is open, with nothing stored yet. */
FrValue fr_record_key(FrLowering *l, FrValue table, FrRef record);
FrValue fr_record_value(FrLowering *l, FrValue table, FrRef record);
FrValue fr_record_item(FrLowering *l, FrValue table, FrRef record); /* a dict's is a pair */
/* `value` has the table's type. */
void fr_set_record_value(FrLowering *l, FrValue table, FrRef record, FrValue value);

/* The one type of items[0], items[step] and so on; `what` names them in the refusal. */
const FrType *fr_common_type(FrLowering *l, const FrValue *items, uint32_t count, uint32_t step,
                             const char *what);

/* walk.c: loops over a table, or over a dict's keys(), values() or items(). */

bool fr_is_table_view(const FrType *type);
/* Is it a table or a view, and so in need of a walk? */
bool fr_needs_walk(const FrType *type);
FrValue fr_viewed_table(FrValue table_or_view);
/* An iterator that holds its own position. Any other iterable is given back as it is. */
FrValue fr_begin_walk(FrLowering *l, FrValue iterable, bool is_backwards);
bool fr_is_walk(const FrType *type);
bool fr_has_walk(const FrType *iterator);
/* Moves on to the next key. Gives a bound that any loop's count is below if there is one, else 0.
 */
FrRef fr_walk_bound(FrLowering *l, FrValue walk);
/* Takes that key's item, and moves past it. */
FrValue fr_walk_item(FrLowering *l, FrValue walk);
