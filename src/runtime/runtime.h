/* What compiled code calls. Nothing here needs the GIL. */
#pragma once

#include "runtime/abi.h"

/* Memory. A new owner has one reference; NULL means that memory ran out. Data is aligned to 32
 * bytes. Retaining and releasing accept NULL. */
FrOwner *fr_rt_allocate(int64_t count, int64_t item_size);
FrOwner *fr_rt_allocate_zeroed(int64_t count, int64_t item_size);
void fr_rt_retain(FrOwner *owner);
void fr_rt_release(FrOwner *owner);
/* Takes over a reference to a host object. No thread needs the GIL to release the owner: the
 * reference then waits until the host collects it, and fr_rt_next_orphan gives NULL if none does.
 */
FrOwner *fr_rt_own_object(void *object);
void *fr_rt_next_orphan(void);
/* Owners made and not yet freed, for tests. */
int64_t fr_rt_live_owners(void);
/* Freed buffers are kept for reuse. The host trims them to a fixed total when it takes over. */
void fr_rt_trim_spares(void);

/* Copies a dense C-ordered buffer to an array. `layout` is its shape, then its strides. */
void fr_rt_scatter(char *to, const char *from, const int64_t *layout, int64_t ndim,
                   int64_t item_size);

/* Repeats a number. `to` has room for `count` of them, rounded up to a multiple of 32 bytes. */
void fr_rt_repeat_item(char *to, const char *item, int64_t count, int64_t item_size);

/* Lists. New records are zero. Growing makes room for at least `length` records. Splicing replaces
 * `nremoved` records with `nadded` new ones. Both give 0 if memory ran out. */
FrList *fr_rt_list_new(int64_t nslots, int64_t nowners, int64_t length);
int64_t fr_rt_list_grow(FrList *list, int64_t length);
int64_t fr_rt_list_splice(FrList *list, int64_t start, int64_t nremoved, int64_t nadded);
/* A new list of the `count` records at `start`, `start + step` and so on. */
FrList *fr_rt_list_gather(const FrList *list, int64_t start, int64_t step, int64_t count);

/* Faults. */
FrFault *fr_rt_out_of_memory(void);
/* A copy of `site` that holds a record of `nslots` values, retaining the first `nowners`. If memory
 * runs out, that fault is given instead. */
FrFault *fr_rt_fault(const FrFault *site, const FrSlot *record, int64_t nslots, int64_t nowners);
/* Takes the fault, which may be a site, and text from malloc. Gives a copy that holds both. */
FrFault *fr_rt_add_detail(FrFault *fault, char *detail);
/* Borrows both, and gives a copy. */
FrFault *fr_rt_add_cause(const FrFault *fault, FrFault *cause);
/* Copies are counted, and whoever is given one has a reference. A site has no owner. */
FrOwner *fr_rt_fault_owner(FrFault *fault);
void fr_rt_discard_fault(FrFault *fault);

/* Generators. A new one is NULL if memory ran out. Releasing the last reference closes it. */
FrGenerator *fr_rt_new_generator(FrResume *resume, int64_t nslots);
FrFault *fr_rt_resume(FrGenerator *generator, FrSlot *out);
FrFault *fr_rt_close_generator(FrGenerator *generator); /* usually gives GeneratorExit */

/* Threads. How many chunks to cut `count` iterations into: from 1 to `limit`, each of at least
 * `grain` iterations, and at most `per_thread` for each of the caller's threads. It is 1 inside a
 * task. Otherwise it depends on nothing but the thread count, so float results repeat. */
int64_t fr_rt_chunks(int64_t count, int64_t grain, int64_t per_thread, int64_t limit);
/* The size that this thread asks for in its prange loops, or 0. A negative one is only a question.
 */
int64_t fr_rt_swap_chunk_size(int64_t size);
/* Runs every chunk, or stops early and gives the first fault. */
FrFault *fr_rt_parallel(FrTask *task, const FrSlot *captures, int64_t nchunks);
int64_t fr_rt_thread_id(void);
int64_t fr_rt_num_threads(void); /* for parallel work that this thread starts */
int64_t fr_rt_max_threads(void);
int64_t fr_rt_set_num_threads(int64_t count); /* 0 unless 1 <= count <= the maximum */
void fr_rt_set_max_threads(int64_t count);    /* before any parallel work */

typedef struct {
    const char *name;
    void (*address)(void);
} FrSymbol;

#define FR_SYMBOL(function) {#function, (void (*)(void))(function)}
#define FR_DATA_SYMBOL(name, address) ((FrSymbol){name, (void (*)(void))(uintptr_t)(address)})

/* The functions above that compiled code may name; ends with a NULL name. */
extern const FrSymbol fr_runtime_symbols[];
