/* What the routines on one table share with those on two. */
#pragma once

#include "runtime/keys.h"

/* These take a record of another table with the same layout, so its hash is known. */
FrSlot *fr_find_record(const FrTable *table, const FrSlot *record);
/* Copies the value too. False if memory ran out. */
bool fr_insert_record(FrTable *table, const FrSlot *record);
/* `record` is a copy of one in a table with this layout, and now holds references of its own. */
void fr_retain_record(const FrTable *table, const FrSlot *record);
