/* Finding, inserting and removing keys. */
#include <stdlib.h>
#include <string.h>

#include "runtime/blocks.h"
#include "runtime/records.h"

enum { LEAST_SIZE = 8, NEIGHBOURS = 9, PERTURB_SHIFT = 5, LARGE_SET = 50000 };

/* No number has a hash that this would turn into the tag of a hole. */
#define TAG_FLIP ((uint64_t)1 << 63)
#define LARGEST_DICT_SIZE ((uint64_t)1 << 32)

/* One body serves every kind of key, since `nints` is always a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

typedef struct {
    uint64_t tag;
    const FrSlot *slots;
    int nints; /* 1 for an int, 2 for a pair of them, and 0 for any other key */
} Key;

SPECIALISED Key key_with_hash(int64_t hash, const FrSlot *slots, int nints)
{
    uint64_t tag = (uint64_t)hash ^ TAG_FLIP;
    return (Key){tag > FR_TAG_REMOVED ? tag : tag + 2, slots, nints};
}

/* NaNs that all hashed alike would make each insertion slower than the last. */
static Key any_key(const FrTable *table, const FrSlot *slots)
{
    return key_with_hash(fr_hash_key(table->layout, slots, (int64_t)table->changes), slots, 0);
}

SPECIALISED Key int_key(const FrSlot *slot)
{
    return (Key){(uint64_t)fr_hash_int(slot->i64) ^ TAG_FLIP, slot, 1};
}

SPECIALISED Key pair_key(const FrSlot *slots)
{
    uint64_t state = fr_stir(FR_FIRST_STATE, (uint64_t)fr_hash_int(slots[0].i64));
    state = fr_stir(state, (uint64_t)fr_hash_int(slots[1].i64));
    return key_with_hash(fr_end_tuple_hash(state, 2), slots, 2);
}

SPECIALISED int64_t count_key_slots(const FrTable *table, Key key)
{
    return key.nints ? key.nints : table->nkey_slots;
}

SPECIALISED bool holds(const FrTable *table, const FrSlot *record, Key key)
{
    if (record->u64 != key.tag)
        return false;
    if (!key.nints && !table->is_words)
        return fr_keys_equal(table->layout, record + 1, key.slots);
    for (int64_t i = 0; i < count_key_slots(table, key); i++)
        if (record[1 + i].i64 != key.slots[i].i64)
            return false;
    return true;
}

/* The places that a hash tries in turn. All of its bits come to count. */
typedef struct {
    uint64_t place, rest;
} Probe;

static Probe first_probe(const FrTable *table, uint64_t tag)
{
    return (Probe){tag & table->mask, tag ^ TAG_FLIP};
}

static void advance(Probe *probe, const FrTable *table)
{
    probe->rest >>= PERTURB_SHIFT;
    probe->place = (probe->place * 5 + 1 + probe->rest) & table->mask;
}

static void for_owners(const FrTable *table, const FrSlot *record, void (*act)(FrOwner *))
{
    const FrSlot *slot = record + 1;
    for (const char *code = table->layout; table->has_owners && *code; code++) {
        if (*code == FR_KEY_STRING || *code == FR_VALUE_OWNER)
            act(slot->pointer);
        slot += fr_slots_of_code(*code);
    }
}

void fr_retain_record(const FrTable *table, const FrSlot *record)
{
    for_owners(table, record, fr_rt_retain);
}

static void copy_slots(FrSlot *to, const FrSlot *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        to[i] = from[i];
        __asm__(""); /* too short to be worth a call of memcpy */
    }
}

/* The record's value is zero already. */
SPECIALISED FrSlot *take_key(FrTable *table, FrSlot *record, Key key)
{
    record->u64 = key.tag;
    copy_slots(record + 1, key.slots, count_key_slots(table, key));
    if (!key.nints)
        fr_retain_record(table, record);
    table->count++;
    table->changes++;
    return record;
}

static void *zeroed(size_t size)
{
    return fr_with_huge_pages(calloc(1, size), size);
}

static uint64_t size_above(int64_t count)
{
    uint64_t size = LEAST_SIZE;
    while (size <= (uint64_t)count)
        size *= 2;
    return size;
}

/* Dicts. A place may lead to a hole, or since popitem() to another key's record; either is passed
 * over, so that removing needs no search. */

static int64_t dict_capacity(uint64_t size)
{
    return (int64_t)(size * 2 / 3);
}

/* Gives the record, or else sets *vacant to where the key would go. */
SPECIALISED FrSlot *search_dict(const FrTable *dict, Key key, uint32_t **vacant)
{
    for (Probe probe = first_probe(dict, key.tag);; advance(&probe, dict)) {
        uint32_t *place = &dict->places[probe.place];
        FrSlot *record = *place ? fr_record_at(dict, *place - 1) : NULL;
        if (*place && holds(dict, record, key))
            return record;
        if (vacant && !*vacant && (!*place || fr_is_hole(record)))
            *vacant = place;
        if (!*place)
            return NULL;
    }
}

static uint32_t *unused_place(const FrTable *dict, uint64_t tag)
{
    Probe probe = first_probe(dict, tag);
    while (dict->places[probe.place])
        advance(&probe, dict);
    return &dict->places[probe.place];
}

static void close_holes(FrTable *dict)
{
    FrSlot *next = dict->records;
    if (dict->count < dict->length) {
        FR_EACH_RECORD (record, dict) {
            copy_slots(next, record, dict->nslots);
            next += dict->nslots;
        }
    }
    dict->length = dict->count;
}

static bool grow_dict(FrTable *dict)
{
    uint64_t size = size_above(dict->count * 3 - (dict->count > 0));
    size_t bytes = (size_t)(dict_capacity(size) * dict->nslots) * sizeof(FrSlot);
    uint32_t *places = size <= LARGEST_DICT_SIZE ? zeroed(size * sizeof *places) : NULL;
    FrSlot *records = places && size > dict->mask + 1 ? realloc(dict->records, bytes) : NULL;
    if (!places || (size > dict->mask + 1 && !records)) {
        free(places);
        return false;
    }
    dict->records = records ? fr_with_huge_pages(records, bytes) : dict->records;
    close_holes(dict);
    if (dict->mask)
        free(dict->places);
    dict->places = places;
    dict->mask = size - 1;
    dict->filled = dict->count;
    for (int64_t i = 0; i < dict->length; i++)
        *unused_place(dict, fr_record_at(dict, i)->u64) = (uint32_t)i + 1;
    return true;
}

SPECIALISED FrSlot *insert_in_dict(FrTable *dict, Key key)
{
    uint32_t *vacant = NULL;
    FrSlot *record = search_dict(dict, key, &vacant);
    if (record)
        return record;
    int64_t capacity = dict_capacity(dict->mask + 1);
    if (dict->length >= capacity || dict->filled >= capacity) {
        if (!grow_dict(dict))
            return NULL;
        vacant = unused_place(dict, key.tag);
    }
    dict->filled += !*vacant;
    record = fr_record_at(dict, dict->length++);
    *vacant = (uint32_t)dict->length;
    for (int64_t i = 1 + dict->nkey_slots; i < dict->nslots; i++) {
        record[i].i64 = 0;
        __asm__("");
    }
    return take_key(dict, record, key);
}

/* Sets. Each probe goes on to a few neighbours, which are in the cache. */

SPECIALISED FrSlot *search_set(const FrTable *set, Key key, FrSlot **vacant)
{
    int64_t nslots = 1 + count_key_slots(set, key);
    for (Probe probe = first_probe(set, key.tag);; advance(&probe, set)) {
        FrSlot *record = set->records + (int64_t)probe.place * nslots;
        int left = probe.place + NEIGHBOURS <= set->mask ? NEIGHBOURS : 0;
        for (; left >= 0; left--, record += nslots) {
            if (holds(set, record, key))
                return record;
            if (record->u64 == FR_TAG_UNUSED) {
                if (vacant && !*vacant)
                    *vacant = record;
                return NULL;
            }
            if (vacant && record->u64 == FR_TAG_REMOVED)
                *vacant = record;
        }
    }
}

static FrSlot *unused_record(const FrTable *set, uint64_t tag)
{
    for (Probe probe = first_probe(set, tag);; advance(&probe, set)) {
        FrSlot *record = fr_record_at(set, (int64_t)probe.place);
        int left = probe.place + NEIGHBOURS <= set->mask ? NEIGHBOURS : 0;
        for (; left >= 0; left--, record += set->nslots)
            if (record->u64 == FR_TAG_UNUSED)
                return record;
    }
}

bool fr_resize_set(FrTable *set, int64_t count)
{
    uint64_t size = size_above(count);
    FrSlot *records = zeroed(size * (size_t)set->nslots * sizeof *records);
    if (!records)
        return false;
    FrTable old = *set;
    set->records = records;
    set->mask = size - 1;
    set->length = (int64_t)size;
    set->filled = set->count;
    FR_EACH_RECORD (record, &old)
        copy_slots(unused_record(set, record->u64), record, set->nslots);
    if (old.mask)
        free(old.records);
    return true;
}

static bool grow_set(FrTable *set)
{
    return fr_resize_set(set, set->count * (set->count > LARGE_SET ? 2 : 4));
}

static bool is_crowded(const FrTable *set, int64_t added)
{
    return (uint64_t)(set->filled + added) * 5 >= set->mask * 3;
}

int64_t fr_rt_set_reserve(FrTable *set, int64_t count)
{
    if (!set->mask && !fr_resize_set(set, 0))
        return false;
    return !is_crowded(set, count) || fr_resize_set(set, (set->count + count) * 2);
}

int64_t fr_rt_set_tidy(FrTable *set)
{
    return (uint64_t)(set->filled - set->count) <= set->mask / 4 || grow_set(set);
}

/* Growing after the key is in gives CPython's order. */
static FrSlot *grow_around(FrTable *set, FrSlot *record)
{
    if (grow_set(set))
        return set->records;
    fr_rt_table_remove(set, record);
    record->u64 = FR_TAG_UNUSED;
    set->filled--;
    return NULL;
}

/* A set has no values, so after growing any record tells of success. */
SPECIALISED FrSlot *insert_in_set(FrTable *set, Key key)
{
    if (!set->mask && !fr_resize_set(set, 0))
        return NULL;
    FrSlot *vacant = NULL, *record = search_set(set, key, &vacant);
    if (record)
        return record;
    bool is_unused = vacant->u64 == FR_TAG_UNUSED;
    set->filled += is_unused;
    record = take_key(set, vacant, key);
    return is_unused && is_crowded(set, 0) ? grow_around(set, record) : record;
}

int64_t fr_put_in_set(FrTable *set, int64_t position, const FrSlot *key)
{
    FrSlot *record = fr_record_at(set, position);
    record->u64 = FR_TAG_REMOVED;
    set->filled++;
    return key ? (int64_t)(take_key(set, record, any_key(set, key))->u64 ^ TAG_FLIP) : 0;
}

/* Either. */

SPECIALISED FrSlot *find(const FrTable *table, Key key)
{
    return table->is_set ? search_set(table, key, NULL) : search_dict(table, key, NULL);
}

SPECIALISED FrSlot *insert(FrTable *table, Key key)
{
    return table->is_set ? insert_in_set(table, key) : insert_in_dict(table, key);
}

FrSlot *fr_rt_table_find(const FrTable *table, const FrSlot *key)
{
    return find(table, any_key(table, key));
}

FrSlot *fr_rt_table_insert(FrTable *table, const FrSlot *key)
{
    return insert(table, any_key(table, key));
}

FrSlot *fr_rt_dict_find_int(const FrTable *dict, int64_t key)
{
    return search_dict(dict, int_key(&(FrSlot){key}), NULL);
}

FrSlot *fr_rt_dict_insert_int(FrTable *dict, int64_t key)
{
    return insert_in_dict(dict, int_key(&(FrSlot){key}));
}

FrSlot *fr_rt_set_find_int(const FrTable *set, int64_t key)
{
    return search_set(set, int_key(&(FrSlot){key}), NULL);
}

FrSlot *fr_rt_set_insert_int(FrTable *set, int64_t key)
{
    return insert_in_set(set, int_key(&(FrSlot){key}));
}

FrSlot *fr_rt_table_find_pair(const FrTable *table, int64_t first, int64_t second)
{
    return find(table, pair_key((FrSlot[]){{first}, {second}}));
}

FrSlot *fr_rt_table_insert_pair(FrTable *table, int64_t first, int64_t second)
{
    return insert(table, pair_key((FrSlot[]){{first}, {second}}));
}

FrSlot *fr_find_record(const FrTable *table, const FrSlot *record)
{
    return find(table, (Key){record->u64, record + 1, 0});
}

void fr_set_value(const FrTable *dict, FrSlot *record, const FrSlot *value)
{
    FrSlot *slot = record + 1 + dict->nkey_slots;
    for (const char *code = strchr(dict->layout, FR_KEY_END) + 1; *code; code++, slot++, value++) {
        if (*code == FR_VALUE_OWNER) {
            fr_rt_retain(value->pointer);
            fr_rt_release(slot->pointer);
        }
        *slot = *value;
    }
}

bool fr_insert_record(FrTable *table, const FrSlot *record)
{
    FrSlot *own = insert(table, (Key){record->u64, record + 1, 0});
    if (own && !table->is_set)
        fr_set_value(table, own, record + 1 + table->nkey_slots);
    return own;
}

void fr_rt_table_remove(FrTable *table, FrSlot *record)
{
    record->u64 = FR_TAG_REMOVED;
    table->count--;
    table->changes++;
    for_owners(table, record, fr_rt_release);
}

FrSlot *fr_rt_table_next_to_pop(FrTable *table)
{
    if (!table->is_set) {
        while (fr_is_hole(fr_record_at(table, table->length - 1)))
            table->length--;
        return fr_record_at(table, table->length - 1);
    }
    FrSlot *record = NULL;
    do {
        table->finger &= (int64_t)table->mask;
        record = fr_record_at(table, table->finger++);
    } while (fr_is_hole(record));
    return record;
}

/* Until its first key, a table has one unused place, which all such tables share. */
static void make_empty(FrTable *table)
{
    static const FrSlot nothing;
    table->records = table->is_set ? (FrSlot *)&nothing : NULL;
    table->places = (uint32_t *)&nothing;
    table->mask = 0;
    table->count = table->length = table->filled = 0;
}

void fr_free_table(FrTable *table)
{
    if (!table->mask)
        return;
    if (table->has_owners)
        FR_EACH_RECORD (record, table)
            for_owners(table, record, fr_rt_release);
    free(table->records);
    if (!table->is_set)
        free(table->places);
}

void fr_rt_table_clear(FrTable *table)
{
    fr_free_table(table);
    make_empty(table);
    table->changes++;
}

FrTable *fr_rt_table_new(const char *layout, int64_t is_set)
{
    size_t size = strlen(layout) + 1;
    FrTable *table = (FrTable *)fr_new_owner(FR_OWNS_TABLE, sizeof *table + size, true);
    if (!table)
        return NULL;
    memcpy(table->layout, layout, size);
    table->owner.base = NULL;
    table->is_set = is_set;
    table->is_words = true;
    for (const char *code = layout; *code; code++) {
        if (*code == FR_KEY_END)
            table->nkey_slots = table->nslots;
        table->nslots += fr_slots_of_code(*code);
        table->has_owners |= *code == FR_KEY_STRING || *code == FR_VALUE_OWNER;
        table->is_words &= *code != FR_KEY_STRING && *code != FR_KEY_TICKS &&
                           *code != FR_KEY_FLOAT32 && *code != FR_KEY_FLOAT64;
    }
    table->nslots++;
    make_empty(table);
    return table;
}
