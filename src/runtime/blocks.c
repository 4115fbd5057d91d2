/* malloc, with a cache of small blocks for each thread. There are no locks, so fork is safe. */
#include "runtime/blocks.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/runtime.h"
#include "runtime/spares.h"

#ifdef FERRULE_SANITIZE
/* No block is reused or has room to spare, so that misuse shows. */
#include <sanitizer/asan_interface.h>
enum { REUSES_BLOCKS = false };
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
enum { REUSES_BLOCKS = true };
#endif

enum {
    CACHE_LINE = 64,
    SMALLEST_BITS = 6,
    NCLASSES = 7, /* powers of two from 64 to 4096 bytes */
    LARGEST_CACHED = 1 << (SMALLEST_BITS + NCLASSES - 1),
    CACHED_PER_CLASS = 16,
    HUGE_PAGES_FROM = 4 << 20, /* as in NumPy */
    /* FrOwner.size_class holds the class, and above it the distance from malloc's pointer. */
    CLASS_BITS = 8,
    CLASS_MASK = (1 << CLASS_BITS) - 1,
};

/* A cache outlives its thread, empty, until another thread takes it over with its count. */
typedef struct Cache {
    alignas(CACHE_LINE) _Atomic int64_t live; /* made less freed; only its thread writes it */
    FrOwner *spare[NCLASSES];                 /* linked through `base` */
    uint8_t nspare[NCLASSES];
    atomic_bool is_taken;
    struct Cache *next;
} Cache;

static _Atomic(Cache *) all_caches;
static _Atomic int64_t live_without_cache;
static _Thread_local Cache *own_cache;
static pthread_key_t exit_key;
static bool has_exit_key;

static void free_block(FrOwner *owner)
{
    char *block = (char *)owner - (owner->size_class >> CLASS_BITS);
    if (REUSES_BLOCKS && (owner->size_class & CLASS_MASK) == NCLASSES)
        fr_keep_spare(block);
    else
        free(block);
}

static FrOwner *take_spare(Cache *cache, unsigned size_class)
{
    FrOwner *owner = cache->spare[size_class];
    cache->spare[size_class] = owner->base;
    cache->nspare[size_class]--;
    return owner;
}

static void leave_cache(void *pointer)
{
    Cache *cache = pointer;
    for (unsigned size_class = 0; size_class < NCLASSES; size_class++)
        while (cache->spare[size_class])
            free_block(take_spare(cache, size_class));
    own_cache = NULL;
    atomic_store(&cache->is_taken, false);
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, leave_cache) == 0;
}

static Cache *take_cache(void)
{
    for (Cache *cache = atomic_load(&all_caches); cache; cache = cache->next)
        if (!atomic_exchange(&cache->is_taken, true))
            return cache;

    Cache *cache = aligned_alloc(alignof(Cache), sizeof(Cache));
    if (!cache)
        return NULL;
    *cache = (Cache){.is_taken = true, .next = atomic_load(&all_caches)};
    while (!atomic_compare_exchange_weak(&all_caches, &cache->next, cache))
        continue;
    return cache;
}

__attribute__((cold, noinline)) static Cache *set_up_cache(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    own_cache = has_exit_key ? take_cache() : NULL;
    if (own_cache && pthread_setspecific(exit_key, own_cache) != 0)
        leave_cache(own_cache);
    return own_cache;
}

/* NULL if there is no memory for one. */
static Cache *thread_cache(void)
{
    Cache *cache = own_cache;
    return cache ? cache : set_up_cache();
}

static void count_owners(Cache *cache, int64_t change)
{
    if (!cache) {
        atomic_fetch_add(&live_without_cache, change);
        return;
    }
    int64_t live = atomic_load_explicit(&cache->live, memory_order_relaxed);
    atomic_store_explicit(&cache->live, live + change, memory_order_relaxed);
}

int64_t fr_rt_live_owners(void)
{
    int64_t live = atomic_load(&live_without_cache);
    for (Cache *cache = atomic_load(&all_caches); cache; cache = cache->next)
        live += atomic_load(&cache->live);
    return live;
}

static size_t distance_to_multiple(const char *address, size_t power_of_two)
{
    return -(uintptr_t)address & (power_of_two - 1);
}

void *fr_with_huge_pages(void *block, size_t size)
{
    if (block && size >= HUGE_PAGES_FROM) {
        size_t skipped = distance_to_multiple(block, (size_t)sysconf(_SC_PAGESIZE));
        (void)madvise((char *)block + skipped, size - skipped, MADV_HUGEPAGE);
    }
    return block;
}

static char *obtain(size_t size, bool is_zeroed)
{
    char *block = size >= FR_LEAST_SPARE ? fr_take_spare(size) : NULL;
    if (block)
        return is_zeroed ? memset(block, 0, size) : block;
    return fr_with_huge_pages(is_zeroed ? calloc(1, size) : malloc(size), size);
}

/* Aligns by hand, since calloc alone can give zeros without touching the pages. */
static FrOwner *new_block(size_t size, unsigned size_class, size_t alignment, bool is_zeroed)
{
    char *block = obtain(size + alignment, is_zeroed);
    if (!block)
        return NULL;
    size_t skipped = distance_to_multiple(block + FR_DATA_OFFSET, alignment);
    ASAN_POISON_MEMORY_REGION(block, skipped);
    ASAN_POISON_MEMORY_REGION(block + skipped + size, alignment - skipped);
    FrOwner *owner = (FrOwner *)(block + skipped);
    owner->size_class = size_class | (uint32_t)skipped << CLASS_BITS;
    return owner;
}

static FrOwner *small_block(Cache *cache, size_t size, bool is_zeroed)
{
    unsigned rounded_down = (unsigned)(size - 1) | ((1U << SMALLEST_BITS) - 1);
    unsigned bits = 32 - (unsigned)__builtin_clz(rounded_down);
    unsigned size_class = bits - SMALLEST_BITS;
    FrOwner *owner = cache && cache->spare[size_class]
                         ? take_spare(cache, size_class)
                         : new_block((size_t)1 << bits, size_class, FR_DATA_OFFSET, false);
    if (owner && is_zeroed)
        memset((char *)owner + FR_DATA_OFFSET, 0, size - FR_DATA_OFFSET);
    return owner;
}

FrOwner *fr_new_owner(FrOwnerKind kind, size_t size, bool is_zeroed)
{
    Cache *cache = thread_cache();
    FrOwner *owner = REUSES_BLOCKS && size <= LARGEST_CACHED
                         ? small_block(cache, size, is_zeroed)
                         : new_block(size, NCLASSES, CACHE_LINE, is_zeroed);
    if (!owner)
        return NULL;
    atomic_init(&owner->references, 1);
    owner->kind = kind;
    owner->base = NULL;
    count_owners(cache, 1);
    return owner;
}

void fr_free_owner(FrOwner *owner)
{
    Cache *cache = thread_cache();
    count_owners(cache, -1);
    unsigned size_class = owner->size_class & CLASS_MASK;
    if (!cache || size_class == NCLASSES || cache->nspare[size_class] == CACHED_PER_CLASS) {
        free_block(owner);
        return;
    }
    owner->base = cache->spare[size_class];
    cache->spare[size_class] = owner;
    cache->nspare[size_class]++;
}
