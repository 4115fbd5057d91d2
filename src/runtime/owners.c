/* Buffers and lists, and their reference counts. */
#include <stdlib.h>
#include <string.h>

#include "runtime/blocks.h"
#include "runtime/device_kind.h"
#include "runtime/table.h"

enum { FIRST_LIST_CAPACITY = 4, DEEPEST_FREEING = 24 };

/* False if the product is negative or beyond any address space, so adding a header is safe. */
static bool byte_size(int64_t count, int64_t item_size, size_t *size)
{
    return count >= 0 && item_size >= 0 && !__builtin_mul_overflow(count, item_size, size) &&
           *size <= PTRDIFF_MAX / 2;
}

static FrOwner *new_buffer(int64_t count, int64_t item_size, bool is_zeroed)
{
    size_t size;
    if (!byte_size(count, item_size, &size))
        return NULL;
    return fr_new_owner(FR_OWNS_BUFFER, FR_DATA_OFFSET + size, is_zeroed);
}

FrOwner *fr_rt_allocate(int64_t count, int64_t item_size)
{
    return new_buffer(count, item_size, false);
}

FrOwner *fr_rt_allocate_zeroed(int64_t count, int64_t item_size)
{
    return new_buffer(count, item_size, true);
}

/* Records without slots still get an address. */
static int64_t record_size(int64_t nslots)
{
    return nslots ? nslots * (int64_t)sizeof(FrSlot) : 1;
}

FrList *fr_rt_list_new(int64_t nslots, int64_t nowners, int64_t length)
{
    size_t size;
    if (!byte_size(length, record_size(nslots), &size))
        return NULL;
    FrSlot *records = size ? calloc(1, size) : NULL;
    if (size && !records)
        return NULL;
    FrList *list = (FrList *)fr_new_owner(FR_OWNS_LIST, sizeof(FrList), false);
    if (!list) {
        free(records);
        return NULL;
    }
    list->length = list->capacity = length;
    list->records = records;
    list->nslots = nslots;
    list->nowners = nowners;
    return list;
}

int64_t fr_rt_list_grow(FrList *list, int64_t length)
{
    int64_t capacity =
        list->capacity < FIRST_LIST_CAPACITY ? FIRST_LIST_CAPACITY : 2 * list->capacity;
    if (capacity < length)
        capacity = length;
    size_t size;
    if (!byte_size(capacity, record_size(list->nslots), &size))
        return 0;
    FrSlot *records = realloc(list->records, size);
    if (!records)
        return 0;
    list->records = records;
    list->capacity = capacity;
    return 1;
}

static void release_records(FrList *list, int64_t start, int64_t stop)
{
    for (int64_t slot = 0; slot < list->nowners; slot++)
        for (int64_t i = start; i < stop; i++)
            fr_rt_release(list->records[i * list->nslots + slot].pointer);
}

int64_t fr_rt_list_splice(FrList *list, int64_t start, int64_t nremoved, int64_t nadded)
{
    int64_t length;
    if (__builtin_add_overflow(list->length - nremoved, nadded, &length) ||
        (length > list->capacity && !fr_rt_list_grow(list, length)))
        return 0;
    release_records(list, start, start + nremoved);
    size_t size = (size_t)list->nslots * sizeof(FrSlot);
    if (list->records) {
        char *gap = (char *)list->records + (size_t)start * size;
        memmove(gap + (size_t)nadded * size, gap + (size_t)nremoved * size,
                (size_t)(list->length - start - nremoved) * size);
        memset(gap, 0, (size_t)nadded * size);
    }
    list->length = length;
    return 1;
}

FrList *fr_rt_list_gather(const FrList *list, int64_t start, int64_t step, int64_t count)
{
    int64_t nslots = list->nslots;
    FrList *copy = fr_rt_list_new(nslots, list->nowners, count);
    if (!copy || !copy->records)
        return copy;
    int64_t run = step == 1 ? count : 1;
    for (int64_t i = 0; i < count; i += run)
        memcpy(copy->records + i * nslots, list->records + (start + i * step) * nslots,
               (size_t)(run * nslots) * sizeof(FrSlot));
    for (int64_t slot = 0; slot < copy->nowners; slot++)
        for (int64_t i = 0; i < count; i++)
            fr_rt_retain(copy->records[i * nslots + slot].pointer);
    return copy;
}

static void free_records(FrList *list)
{
    release_records(list, 0, list->length);
    free(list->records);
}

typedef struct ObjectOwner {
    FrOwner owner;
    struct ObjectOwner *next;
} ObjectOwner;

static _Atomic(ObjectOwner *) orphans;

FrOwner *fr_rt_own_object(void *object)
{
    FrOwner *owner = fr_new_owner(FR_OWNS_OBJECT, sizeof(ObjectOwner), false);
    if (owner)
        owner->base = object;
    return owner;
}

static void add_orphan(ObjectOwner *orphan)
{
    orphan->next = atomic_load(&orphans);
    while (!atomic_compare_exchange_weak(&orphans, &orphan->next, orphan))
        continue;
}

/* Only the holder of the GIL removes any, so the first one cannot be freed meanwhile. */
void *fr_rt_next_orphan(void)
{
    ObjectOwner *first = atomic_load_explicit(&orphans, memory_order_acquire);
    while (first && !atomic_compare_exchange_weak(&orphans, &first, first->next))
        continue;
    if (!first)
        return NULL;
    void *object = first->owner.base;
    fr_free_owner(&first->owner);
    return object;
}

/* Arguments outlive the call, and threads that counted them would only contend. */
static bool is_counted(const FrOwner *owner)
{
    return owner && owner->kind != FR_OWNS_NOTHING;
}

/* Always atomic: threads that borrow the only reference may retain it at once. */
void fr_rt_retain(FrOwner *owner)
{
    if (is_counted(owner))
        atomic_fetch_add_explicit(&owner->references, 1, memory_order_relaxed);
}

static void empty_and_free(FrOwner *owner)
{
    if (owner->kind == FR_OWNS_LIST)
        free_records((FrList *)owner);
    else if (owner->kind == FR_OWNS_GENERATOR)
        fr_empty_generator((FrGenerator *)owner);
    else if (owner->kind == FR_OWNS_FAULT)
        fr_empty_fault(owner);
    else if (owner->kind == FR_OWNS_TABLE)
        fr_free_table((FrTable *)owner);
    else if (owner->kind == FR_OWNS_DEVICE_MEMORY)
        fr_return_to_pool((FrDeviceMemory *)owner);
    fr_free_owner(owner);
}

/* What lies deep in a chain of containers waits until the outermost one has been emptied. */
static void free_container(FrOwner *owner)
{
    static _Thread_local struct Nesting {
        unsigned depth;
        FrOwner *waiting; /* linked through `base` */
    } of_this_thread;
    struct Nesting *nesting = &of_this_thread;
    if (nesting->depth == DEEPEST_FREEING) {
        owner->base = nesting->waiting;
        nesting->waiting = owner;
        return;
    }
    nesting->depth++;
    empty_and_free(owner);
    while (nesting->depth == 1 && (owner = nesting->waiting)) {
        nesting->waiting = owner->base;
        empty_and_free(owner);
    }
    nesting->depth--;
}

void fr_rt_release(FrOwner *owner)
{
    if (!is_counted(owner))
        return;
    /* Whoever gives up the only reference has nobody to race with. */
    if (atomic_load_explicit(&owner->references, memory_order_acquire) != 1 &&
        atomic_fetch_sub_explicit(&owner->references, 1, memory_order_acq_rel) != 1)
        return;
    if (owner->kind == FR_OWNS_BUFFER)
        fr_free_owner(owner);
    else if (owner->kind == FR_OWNS_OBJECT)
        add_orphan((ObjectOwner *)owner);
    else if (owner->kind == FR_OWNS_LIST && ((FrList *)owner)->nowners == 0)
        empty_and_free(owner);
    else
        free_container(owner);
}
