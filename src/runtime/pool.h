/* Worker threads that callers borrow. Private to this folder. */
#pragma once

#include <stdint.h>

enum { FR_THREAD_LIMIT = 1024 };

/* Runs work(context) on this thread, and at the same time on up to `nhelpers` of the first
 * `nworkers` workers. Any of those may be busy or come too late, so the calling thread must be
 * able to do everything. Returns when all who began have finished, and calls `watch` now and
 * then if that takes long. */
void fr_share_work(void (*work)(void *), void (*watch)(void *), void *context, int64_t nhelpers,
                   int64_t nworkers);

enum { FR_CACHE_LINE = 64 };

/* From 1, in the order in which workers are asked; 0 on any other thread. */
int64_t fr_worker_number(void);
