/* Routines on two tables. Which set is walked, and when one is resized, decides the order of the
 * result, so those choices are CPython's. */
#include <string.h>

#include "runtime/records.h"

static FrTable *empty_like(const FrTable *table)
{
    return fr_rt_table_new(table->layout, table->is_set);
}

static FrTable *unless_failed(FrTable *table, bool has_succeeded)
{
    if (has_succeeded)
        return table;
    fr_rt_release((FrOwner *)table);
    return NULL;
}

static void copy_places(FrTable *set, const FrTable *other)
{
    memcpy(set->records, other->records, (size_t)(set->length * set->nslots) * sizeof(FrSlot));
    set->count = set->filled = other->count;
    set->changes += other->changes + 1;
    if (set->has_owners)
        FR_EACH_RECORD (record, set)
            fr_retain_record(set, record);
}

int64_t fr_rt_table_update(FrTable *table, const FrTable *other)
{
    if (table == other || other->count == 0)
        return true;
    if (table->is_set && !fr_rt_set_reserve(table, other->count))
        return false;
    if (table->is_set && table->filled == 0 && table->mask == other->mask &&
        other->filled == other->count) {
        copy_places(table, other);
        return true;
    }
    FR_EACH_RECORD (record, other)
        if (!fr_insert_record(table, record))
            return false;
    return true;
}

FrTable *fr_rt_table_copy(const FrTable *table)
{
    FrTable *copy = empty_like(table);
    return unless_failed(copy, copy && fr_rt_table_update(copy, table));
}

/* The keys of `set` that are in `other`, or those that are not. */
static FrTable *filtered(const FrTable *set, const FrTable *other, bool keeps_shared)
{
    FrTable *kept = empty_like(set);
    FR_EACH_RECORD (record, set)
        if (kept && (fr_find_record(other, record) != NULL) == keeps_shared)
            kept = unless_failed(kept, fr_insert_record(kept, record));
    return kept;
}

FrTable *fr_rt_set_intersection(const FrTable *set, const FrTable *other)
{
    if (set == other)
        return fr_rt_table_copy(set);
    return other->count > set->count ? filtered(set, other, true) : filtered(other, set, true);
}

int64_t fr_rt_set_difference_update(FrTable *set, const FrTable *other)
{
    if (set == other) {
        fr_rt_table_clear(set);
    } else if (other->count / 8 > set->count) {
        FR_EACH_RECORD (record, set)
            if (fr_find_record(other, record))
                fr_rt_table_remove(set, record);
    } else {
        FR_EACH_RECORD (record, other) {
            FrSlot *own = fr_find_record(set, record);
            if (own)
                fr_rt_table_remove(set, own);
        }
    }
    return fr_rt_set_tidy(set);
}

FrTable *fr_rt_set_difference(const FrTable *set, const FrTable *other)
{
    if (set == other)
        return empty_like(set);
    if (set->count / 4 <= other->count)
        return filtered(set, other, false);
    FrTable *copy = fr_rt_table_copy(set);
    return unless_failed(copy, copy && fr_rt_set_difference_update(copy, other));
}

int64_t fr_rt_set_symmetric_difference_update(FrTable *set, const FrTable *other)
{
    if (set == other) {
        fr_rt_table_clear(set);
        return true;
    }
    FR_EACH_RECORD (record, other) {
        FrSlot *own = fr_find_record(set, record);
        if (own)
            fr_rt_table_remove(set, own);
        else if (!fr_insert_record(set, record))
            return false;
    }
    return true;
}

static bool has_any(const FrTable *set, const FrTable *other, bool is_shared)
{
    FR_EACH_RECORD (record, set)
        if ((fr_find_record(other, record) != NULL) == is_shared)
            return true;
    return false;
}

int64_t fr_rt_set_is_subset(const FrTable *set, const FrTable *other)
{
    return set == other || (set->count <= other->count && !has_any(set, other, false));
}

int64_t fr_rt_set_is_disjoint(const FrTable *set, const FrTable *other)
{
    return !(set->count < other->count ? has_any(set, other, true) : has_any(other, set, true));
}

static void take_contents(FrTable *set, const FrTable *other)
{
    set->count = other->count;
    set->length = other->length;
    set->records = other->records;
    set->mask = other->mask;
    set->filled = other->filled;
    set->changes++;
}

void fr_rt_set_swap(FrTable *set, FrTable *other)
{
    FrTable before = *set;
    take_contents(set, other);
    take_contents(other, &before);
}
