/* The table of types. Each is one block of memory, with its arrays and texts. */
#include <stdlib.h>
#include <string.h>

#include "types/derive.h"
#include "types/lifetime.h"

typedef struct Entry {
    FrType type;
    struct Entry *next; /* in its bucket */
    uint64_t hash;
    int64_t references;
} Entry;

static struct {
    Entry **buckets;
    size_t count, capacity;
} table;

/* Finding */

static uint64_t traits_of(const FrType *type)
{
    uint64_t flags = (unsigned)type->has_step | (unsigned)type->is_prange << 1U |
                     (unsigned)type->is_readonly << 2U | (unsigned)type->is_unaligned << 3U |
                     (unsigned)type->is_shared << 4U | (unsigned)type->decays << 5U |
                     (unsigned)(type->text != NULL) << 6U;
    return (uint64_t)type->kind | (uint64_t)type->ndim << 8U | (uint64_t)type->layout << 16U |
           (uint64_t)type->object_kind << 24U | flags << 32U;
}

static uint32_t count_items(const FrType *type)
{
    return type->kind == FR_TUPLE ? type->count : 0;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32U;
}

static uint64_t hash_of(const FrType *type)
{
    uint64_t hash = mix(mix(0, traits_of(type)), (uint64_t)type->value);
    hash = mix(mix(hash, (uintptr_t)type->object), (uintptr_t)type->item);
    for (uint32_t i = 0; i < count_items(type); i++)
        hash = mix(hash, (uintptr_t)type->items[i]);
    for (uint32_t i = 0; !type->object && i < type->text_size; i++)
        hash = mix(hash, (unsigned char)type->text[i]);
    return hash;
}

static bool are_same(const FrType *a, const FrType *b)
{
    bool is_same = traits_of(a) == traits_of(b) && a->value == b->value && a->object == b->object &&
                   a->item == b->item && a->tuple_class == b->tuple_class && a->count == b->count &&
                   a->text_size == b->text_size &&
                   (a->text == b->text || memcmp(a->text, b->text, a->text_size) == 0);
    for (uint32_t i = 0; is_same && i < count_items(a); i++)
        is_same = a->items[i] == b->items[i];
    for (uint32_t i = 0; is_same && a->fields != b->fields && i < a->count; i++)
        is_same = strcmp(a->fields[i], b->fields[i]) == 0;
    return is_same;
}

static Entry **bucket_of(uint64_t hash)
{
    return &table.buckets[hash & (table.capacity - 1)];
}

static Entry *find(const FrType *definition, uint64_t hash)
{
    Entry *entry = table.capacity ? *bucket_of(hash) : NULL;
    while (entry && (entry->hash != hash || !are_same(&entry->type, definition)))
        entry = entry->next;
    return entry;
}

/* Counting */

static void for_each_inside(const FrType *type, void (*act)(const FrType *))
{
    for (uint32_t i = 0; i < count_items(type); i++)
        act(type->items[i]);
    act(type->item);
    act(type->tuple_class);
    if (type->plain != type)
        act(type->plain);
}

void fr_retain_type(const FrType *type)
{
    if (type && type->is_counted)
        ((Entry *)type)->references++;
}

void fr_release_type(const FrType *type)
{
    Entry *entry = (Entry *)type;
    if (!type || !type->is_counted || --entry->references > 0)
        return;
    Entry **link = bucket_of(entry->hash);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table.count--;
    for_each_inside(type, fr_release_type);
    free(entry);
}

size_t fr_count_types(void)
{
    return table.count;
}

/* Adding */

/* Packing runs twice: to measure, while `memory` is NULL, and then to copy. */
typedef struct {
    char *memory;
    size_t size;
} Block;

static void *put(Block *block, const void *data, size_t size)
{
    void *copy = data && block->memory ? memcpy(block->memory + block->size, data, size) : NULL;
    block->size += data ? (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1) : 0;
    return copy;
}

static const char *const *put_fields(Block *block, const FrType *type)
{
    const char **fields = put(block, type->fields, type->count * sizeof *fields);
    for (uint32_t i = 0; type->fields && i < type->count; i++) {
        const char *name = put(block, type->fields[i], strlen(type->fields[i]) + 1);
        if (fields)
            fields[i] = name;
    }
    return fields;
}

static FrType pack(Block *block, const FrType *type)
{
    FrType packed = *type;
    if (!type->tuple_class) {
        packed.text = put(block, type->text, type->text_size + 1);
        packed.fields = put_fields(block, type);
    }
    packed.name = put(block, type->name, strlen(type->name) + 1);
    packed.items = put(block, type->items, type->count * sizeof(const FrType *));
    packed.points = put(block, type->points, (type->npoints + 1) * sizeof *type->points);
    packed.parts = put(block, type->parts, type->nparts * sizeof(const FrType *));
    packed.is_extent = put(block, type->is_extent, type->nparts * sizeof *type->is_extent);
    packed.record_slots = put(block, type->record_slots, type->nparts * sizeof *type->record_slots);
    return packed;
}

static void link_entry(Entry *entry)
{
    entry->next = *bucket_of(entry->hash);
    *bucket_of(entry->hash) = entry;
}

static void grow_table(void)
{
    size_t before = table.capacity, capacity = before ? 2 * before : 256;
    Entry **old = table.buckets, **buckets = calloc(capacity, sizeof(Entry *));
    if (!buckets)
        fr_run_out();
    table.buckets = buckets;
    table.capacity = capacity;
    for (size_t i = 0; i < before; i++) {
        for (Entry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(entry);
        }
    }
    free(old);
}

/* It enters the table last, so running out of memory leaves nothing half made there. */
static Entry *add(const FrType *definition, uint64_t hash)
{
    FR_LOCAL_ARENA(scratch);
    FrType type = *definition;
    fr_derive_type(&scratch, &type);
    if (table.count >= table.capacity)
        grow_table();
    Block block = {NULL, sizeof(Entry)};
    pack(&block, &type);
    Entry *entry = malloc(block.size);
    if (!entry)
        fr_run_out();
    *entry = (Entry){.type = pack(&(Block){(char *)entry, sizeof(Entry)}, &type), .hash = hash};
    if (type.plain == &type)
        entry->type.plain = &entry->type;
    for_each_inside(&entry->type, fr_retain_type);
    link_entry(entry);
    table.count++;
    return entry;
}

const FrType *fr_intern_type(const FrType *definition)
{
    uint64_t hash = hash_of(definition);
    Entry *entry = find(definition, hash);
    const FrType *type = &(entry ? entry : add(definition, hash))->type;
    fr_retain_type(type);
    return fr_hand_over_type(type);
}
