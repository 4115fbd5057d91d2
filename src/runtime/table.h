/* Dicts and sets: one hash table over slots, which needs no specialisation.
 *
 * A record is a tag, the parts of a key, then the parts of a value. A dict's records are in the
 * order of insertion, and `places` is its hash table. A set's records are its hash table, which is
 * sized and probed as CPython's is, so that a loop meets the items in the same order. */
#pragma once

#include "runtime/runtime.h"

/* A layout is text: the codes of a key, FR_KEY_END, and a code for each slot of a value. */
enum {
    FR_KEY_SIGNED = 'i', /* integers and bools fill their slot */
    FR_KEY_UNSIGNED = 'u',
    FR_KEY_TICKS = 't',
    FR_KEY_FLOAT32 = 'f',
    FR_KEY_FLOAT64 = 'd',
    FR_KEY_COMPLEX = 'c', /* two floats follow */
    FR_KEY_STRING = 's',  /* three slots */
    FR_KEY_NONE = 'n',    /* no slot */
    FR_KEY_OPEN = '(',
    FR_KEY_CLOSE = ')',
    FR_KEY_END = ':',
    FR_VALUE_OWNER = 'o',
    FR_VALUE_OTHER = '.',
};

/* Any other tag is that of a key, and holds its hash. */
enum { FR_TAG_UNUSED, FR_TAG_REMOVED };

typedef struct {
    FrOwner owner;
    int64_t count;  /* of keys */
    int64_t length; /* of records, with the holes */
    FrSlot *records;
    uint32_t *places; /* a record's position plus one, or 0 */
    uint64_t mask;    /* the size of the hash table, less one */
    int64_t filled;   /* places that are or were in use */
    int64_t finger;   /* where a set's next pop starts */
    uint64_t changes; /* grows whenever a key comes or goes */
    int64_t nslots, nkey_slots;
    bool is_set, has_owners;
    bool is_words; /* keys are equal if their slots are */
    char layout[];
} FrTable;

static inline FrSlot *fr_record_at(const FrTable *table, int64_t position)
{
    return table->records + position * table->nslots;
}

static inline bool fr_is_hole(const FrSlot *record)
{
    return record->u64 <= FR_TAG_REMOVED;
}

/* A set's holes fall at random, so a branch on each would often be mispredicted. */
typedef struct {
    int64_t stop;  /* of the positions that were looked at */
    uint64_t full; /* a bit for each of the last 64 of them that is still to come */
} FrRecordWalk;

static inline FrSlot *fr_next_record(const FrTable *table, FrRecordWalk *walk)
{
    for (; !walk->full; walk->stop += 64) {
        int64_t left = table->length - walk->stop;
        if (left <= 0)
            return NULL;
        for (int64_t i = left < 64 ? left : 64; i-- > 0;)
            walk->full = 2 * walk->full + !fr_is_hole(fr_record_at(table, walk->stop + i));
    }
    int64_t position = walk->stop - 64 + __builtin_ctzll(walk->full);
    walk->full &= walk->full - 1;
    return fr_record_at(table, position);
}

/* The body may change no record of the table that is still to come, and cannot `break`. */
#define FR_EACH_RECORD(record, table) \
    for (FrRecordWalk walk_ = {0}; walk_.stop >= 0; walk_.stop = -1) \
        for (FrSlot * record; (record = fr_next_record(table, &walk_));)

/* CPython's hash, but for strings. */
int64_t fr_rt_hash(const char *layout, const FrSlot *key);

/* Those that allocate give NULL or 0 if memory runs out, and leave a table that is still sound. */
FrTable *fr_rt_table_new(const char *layout, int64_t is_set);
FrTable *fr_rt_table_copy(const FrTable *table);
void fr_rt_table_clear(FrTable *table);
void fr_free_table(FrTable *table);

/* These give the key's record. Inserting copies the key; a new record's value is zero. */
FrSlot *fr_rt_table_find(const FrTable *table, const FrSlot *key);
FrSlot *fr_rt_table_insert(FrTable *table, const FrSlot *key);
/* The same, for a key that is one FR_KEY_SIGNED. */
FrSlot *fr_rt_dict_find_int(const FrTable *dict, int64_t key);
FrSlot *fr_rt_dict_insert_int(FrTable *dict, int64_t key);
FrSlot *fr_rt_set_find_int(const FrTable *set, int64_t key);
FrSlot *fr_rt_set_insert_int(FrTable *set, int64_t key);
/* And for a tuple of two. */
FrSlot *fr_rt_table_find_pair(const FrTable *table, int64_t first, int64_t second);
FrSlot *fr_rt_table_insert_pair(FrTable *table, int64_t first, int64_t second);

void fr_set_value(const FrTable *dict, FrSlot *record, const FrSlot *value);
void fr_rt_table_remove(FrTable *table, FrSlot *record);
/* The record that popitem() or a set's pop() takes. The table is not empty. */
FrSlot *fr_rt_table_next_to_pop(FrTable *table);

/* Both tables have one layout, and they may be the same table. */
int64_t fr_rt_table_update(FrTable *table, const FrTable *other);
FrTable *fr_rt_set_intersection(const FrTable *set, const FrTable *other);
FrTable *fr_rt_set_difference(const FrTable *set, const FrTable *other);
int64_t fr_rt_set_difference_update(FrTable *set, const FrTable *other);
int64_t fr_rt_set_symmetric_difference_update(FrTable *set, const FrTable *other);
int64_t fr_rt_set_is_subset(const FrTable *set, const FrTable *other);
int64_t fr_rt_set_is_disjoint(const FrTable *set, const FrTable *other);
void fr_rt_set_swap(FrTable *set, FrTable *other);

/* Makes the room that an update with `count` keys would. */
int64_t fr_rt_set_reserve(FrTable *set, int64_t count);
/* Drops the marks of removed keys, if there are many. */
int64_t fr_rt_set_tidy(FrTable *set);

/* For copying a set of the host's place by place: resize an empty set to the least power of two
 * above `count`, and put each key, or NULL for a removed one. If the host's hash of some key is
 * not the one that is given back, resize again to put every key where it belongs. */
bool fr_resize_set(FrTable *set, int64_t count);
int64_t fr_put_in_set(FrTable *set, int64_t position, const FrSlot *key);
