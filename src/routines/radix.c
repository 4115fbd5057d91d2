/* A stable radix sort. Threads deal the items out into buckets by their highest digit, again if
 * need be, until a bucket fits the cache and one thread sorts it there. */
#include <stdlib.h>
#include <string.h>

#include "routines/radix_loops.h"
#include "routines/routines.h"

enum {
    CACHED_ITEMS = 1 << 17,
    BUFFERED_ITEMS = FR_MOST_BUCKETS * FR_BUFFERED_ITEMS,
    SMALL_BUCKET_BITS = 13,
    MOST_WORKERS = 256,
    NSAMPLES = 512,
    NOUTLIERS = NSAMPLES / 16,
    /* Deeper down the exact range is used, so that no input can mislead the sort for long. */
    SAMPLED_LEVELS = 3,
};

typedef struct {
    int64_t next[FR_MOST_BUCKETS];
    FrItems scratch;
} Worker;

typedef struct {
    const FrRadixLoops *loops;
    int64_t size;
    uint64_t flip;
    Worker *workers;
    int64_t nworkers;
} Sorter;

/* `from` may be `to` or `spare`. */
typedef struct {
    FrItems from, to, spare;
    int64_t count;
    const FrOrdinals *bounds; /* NULL if they are not known */
    int level;
} Part;

typedef struct {
    const Sorter *sorter;
    Part part;
    FrItems dealt;
    FrBuckets buckets;
    int64_t starts[FR_MOST_BUCKETS + 1];
    _Atomic uint64_t next_bucket;
} Deal;

static void sort(const Sorter *s, Part part);

static void on_each_worker(Deal *deal, FrTask *task)
{
    fr_rt_parallel(task, &(FrSlot){.pointer = deal}, deal->sorter->nworkers);
}

static int64_t share_start(const Deal *deal, int64_t worker)
{
    return deal->part.count * worker / deal->sorter->nworkers;
}

/* A few keys far from the others would leave the others all in one bucket. */
static FrOrdinals usual_range(const Sorter *s, Part part)
{
    uint64_t samples[NSAMPLES], scratch[NSAMPLES];
    for (uint64_t i = 0, step = (uint64_t)part.count / NSAMPLES; i < NSAMPLES; i++) {
        int64_t at = (int64_t)(i * step + i * 2654435761U % step);
        samples[i] = s->loops->range(part.from.keys + at * s->size, 1, s->flip).low;
    }
    FrItems items = {(char *)samples, NULL};
    fr_radix_loops(sizeof *samples, false, false)
        ->sort(items, NSAMPLES, 0, NULL, (FrItems){(char *)scratch, NULL}, items);
    FrOrdinals all = {samples[0], samples[NSAMPLES - 1]};
    FrOrdinals most = {samples[NOUTLIERS], samples[NSAMPLES - 1 - NOUTLIERS]};
    return (all.high - all.low) / 8 > most.high - most.low ? most : all;
}

static FrBuckets choose_buckets(const Sorter *s, Part part)
{
    FrOrdinals range = part.level < SAMPLED_LEVELS
                           ? usual_range(s, part)
                           : s->loops->range(part.from.keys, part.count, s->flip);
    unsigned bits = fr_bit_length(range.high - range.low);
    unsigned width = fr_bit_length((uint64_t)part.count) - SMALL_BUCKET_BITS;
    if (width > FR_BUCKET_BITS || bits <= FR_BUCKET_BITS)
        width = FR_BUCKET_BITS;
    return (FrBuckets){range.low, (1U << width) + 1, bits > width ? bits - width : 0};
}

static FrFault *count_share(const FrSlot *captures, int64_t worker)
{
    const Deal *deal = captures->pointer;
    const Sorter *s = deal->sorter;
    int64_t start = share_start(deal, worker);
    s->loops->count(deal->part.from.keys + start * s->size, share_start(deal, worker + 1) - start,
                    s->flip, deal->buckets, s->workers[worker].next);
    return NULL;
}

static void place_shares(Deal *deal)
{
    int64_t total = 0;
    for (uint64_t bucket = 0; bucket <= deal->buckets.last; bucket++) {
        for (int64_t worker = 0; worker < deal->sorter->nworkers; worker++) {
            int64_t *next = &deal->sorter->workers[worker].next[bucket];
            total += *next;
            *next = total - *next;
        }
        deal->starts[bucket + 1] = total;
    }
}

static FrFault *deal_share(const FrSlot *captures, int64_t worker)
{
    const Deal *deal = captures->pointer;
    const Sorter *s = deal->sorter;
    s->loops->distribute(deal->part.from, share_start(deal, worker), share_start(deal, worker + 1),
                         s->flip, deal->buckets, s->workers[worker].next,
                         s->workers[worker].scratch, deal->dealt);
    return NULL;
}

static void copy(const Sorter *s, Part part)
{
    if (part.from.keys == part.to.keys)
        return;
    memcpy(part.to.keys, part.from.keys, (size_t)(part.count * s->size));
    for (int64_t i = 0; part.to.order && i < part.count; i++)
        part.to.order[i] = part.from.order ? part.from.order[i] : i;
}

static void sort_bucket(const Sorter *s, const Deal *deal, uint64_t bucket)
{
    int64_t start = deal->starts[bucket];
    FrBuckets buckets = deal->buckets;
    uint64_t low = buckets.low + ((bucket - 1) << buckets.shift);
    FrOrdinals bounds = {low, low + (UINT64_C(1) << buckets.shift) - 1};
    Part part = {
        .from = fr_items_from(deal->dealt, start, s->size),
        .to = fr_items_from(deal->part.to, start, s->size),
        .spare = fr_items_from(deal->part.spare, start, s->size),
        .count = deal->starts[bucket + 1] - start,
        .bounds = bucket > 0 && bucket < buckets.last ? &bounds : NULL,
        .level = deal->part.level + 1,
    };
    bool all_tie = part.bounds && bounds.low == bounds.high;
    (all_tie ? copy : sort)(s, part);
}

static bool needs_every_worker(const Deal *deal, uint64_t bucket)
{
    int64_t count = deal->starts[bucket + 1] - deal->starts[bucket];
    return count > CACHED_ITEMS && count > deal->part.count / (4 * deal->sorter->nworkers);
}

static FrFault *sort_small_buckets(const FrSlot *captures, int64_t worker)
{
    Deal *deal = captures->pointer;
    Sorter alone = *deal->sorter;
    alone.workers += worker;
    alone.nworkers = 1;
    for (uint64_t bucket; (bucket = atomic_fetch_add(&deal->next_bucket, 1)) <= deal->buckets.last;)
        if (!needs_every_worker(deal, bucket))
            sort_bucket(&alone, deal, bucket);
    return NULL;
}

static void sort_through_buckets(const Sorter *s, Part part)
{
    Deal deal = {
        .sorter = s,
        .part = part,
        .dealt = part.from.keys == part.to.keys ? part.spare : part.to,
        .buckets = choose_buckets(s, part),
    };
    on_each_worker(&deal, count_share);
    place_shares(&deal);
    on_each_worker(&deal, deal_share);
    on_each_worker(&deal, sort_small_buckets);
    for (uint64_t bucket = 0; bucket <= deal.buckets.last; bucket++)
        if (needs_every_worker(&deal, bucket))
            sort_bucket(s, &deal, bucket);
}

static void sort(const Sorter *s, Part part)
{
    if (s->loops->is_sorted(part.from.keys, part.count, s->flip))
        copy(s, part);
    else if (part.count <= CACHED_ITEMS)
        s->loops->sort(part.from, part.count, s->flip, part.bounds, s->workers->scratch, part.to);
    else
        sort_through_buckets(s, part);
}

/* One block: the workers, then each one's positions and keys. */
static Worker *make_workers(const Sorter *s, int64_t count, bool has_order)
{
    _Static_assert(BUFFERED_ITEMS <= CACHED_ITEMS, "the scratch space also holds the buffers");
    size_t room = (size_t)(count < CACHED_ITEMS ? count : CACHED_ITEMS);
    size_t order_size = has_order ? room * sizeof(int64_t) : 0;
    size_t each = order_size + room * (size_t)s->size;
    Worker *workers = malloc((size_t)s->nworkers * (sizeof(Worker) + each));
    if (!workers)
        return NULL;
    char *space = (char *)(workers + s->nworkers);
    Worker *worker = workers;
    do {
        worker->scratch = (FrItems){space + order_size, has_order ? (int64_t *)space : NULL};
        space += each;
    } while (++worker < workers + s->nworkers);
    return workers;
}

int64_t fr_host_radix_sort(char *keys, int64_t count, int64_t size, int64_t is_float, uint64_t flip,
                           char *sorted, char *spare, int64_t has_order, int64_t *order,
                           int64_t *spare_order)
{
    Sorter s = {
        .loops = fr_radix_loops(size, is_float, has_order),
        .size = size,
        .flip = flip,
        .nworkers = fr_rt_chunks(count, CACHED_ITEMS, 1, MOST_WORKERS),
    };
    s.workers = make_workers(&s, count, has_order);
    if (!s.workers)
        return 0;
    sort(&s, (Part){.from = {keys, NULL},
                    .to = {sorted, has_order ? order : NULL},
                    .spare = {spare, has_order ? spare_order : NULL},
                    .count = count});
    free(s.workers);
    return 1;
}
