/* Whoever swaps a block out of its slot owns it, so there are no locks, and fork is safe. */
#include "runtime/spares.h"

#include <malloc.h>
#include <stdlib.h>

#include "runtime/runtime.h"

enum { NSLOTS = 16, MOST_KEPT_AT_REST = 64 << 20 };

static _Atomic(void *) slots[NSLOTS];
static _Atomic int64_t kept_bytes;

static void *take_out(unsigned slot)
{
    if (!atomic_load_explicit(&slots[slot], memory_order_relaxed))
        return NULL;
    void *block = atomic_exchange(&slots[slot], NULL);
    atomic_fetch_sub(&kept_bytes, (int64_t)malloc_usable_size(block));
    return block;
}

void fr_keep_spare(void *block)
{
    size_t size = malloc_usable_size(block);
    for (unsigned slot = 0; slot < NSLOTS && size >= FR_LEAST_SPARE; slot++) {
        void *empty = NULL;
        if (atomic_compare_exchange_strong(&slots[slot], &empty, block)) {
            atomic_fetch_add(&kept_bytes, (int64_t)size);
            return;
        }
    }
    free(block);
}

void *fr_take_spare(size_t size)
{
    void *unfit[NSLOTS], *found = NULL;
    unsigned count = 0;
    for (unsigned slot = 0; slot < NSLOTS && !found; slot++) {
        void *block = take_out(slot);
        size_t room = malloc_usable_size(block);
        if (room >= size && room - size <= size / 16)
            found = block;
        else if (block)
            unfit[count++] = block;
    }
    while (count > 0)
        (found ? fr_keep_spare : free)(unfit[--count]);
    return found;
}

static int64_t spare_bytes(void)
{
    return atomic_load_explicit(&kept_bytes, memory_order_relaxed);
}

void fr_rt_trim_spares(void)
{
    for (unsigned slot = 0; slot < NSLOTS && spare_bytes() > MOST_KEPT_AT_REST; slot++)
        free(take_out(slot));
}
