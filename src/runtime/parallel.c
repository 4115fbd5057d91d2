/* Parallel loops: how they are cut into chunks, and what a thread knows about itself. */
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <unistd.h>

#include "runtime/pool.h"
#include "runtime/runtime.h"
#include "runtime/signals.h"
#include "runtime/stack.h"

typedef struct {
    int64_t id;
    int64_t count; /* from set_num_threads, or 0 for the maximum */
    bool is_in_task;
    struct Job *job; /* if the task is one that threads share */
} ThreadState;

enum { MOST_SHARES = 64 };

/* Neighbouring chunks, which the same thread starts on in every loop. Its cache then holds them. */
typedef struct {
    alignas(FR_CACHE_LINE) _Atomic int64_t next;
    int64_t end;
} Share;

typedef struct Job {
    FrTask *task;
    const FrSlot *captures;
    int64_t nchunks, nthreads;
    pthread_t caller;
    Share *shares;
    int64_t nshares;
    _Atomic int64_t next_id;
    pthread_mutex_t fault_lock;
    FrFault *fault;
    _Atomic int64_t fault_chunk; /* no later chunk starts */
    atomic_bool has_seen_signal, is_interrupted;
} Job;

FrSignalHost fr_signal_host;
static _Thread_local ThreadState this_thread;
static _Atomic int64_t max_threads; /* 0 until it is set or first needed */

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t at_least_one(int64_t count)
{
    return count > 1 ? count : 1;
}

static int64_t usable_cpus(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        return CPU_COUNT(&cpus);
    return sysconf(_SC_NPROCESSORS_ONLN);
}

void fr_rt_set_max_threads(int64_t count)
{
    atomic_store(&max_threads, smaller(at_least_one(count), FR_THREAD_LIMIT));
}

int64_t fr_rt_max_threads(void)
{
    if (!atomic_load(&max_threads))
        fr_rt_set_max_threads(usable_cpus());
    return atomic_load(&max_threads);
}

int64_t fr_rt_num_threads(void)
{
    return this_thread.count ? this_thread.count : fr_rt_max_threads();
}

int64_t fr_rt_set_num_threads(int64_t count)
{
    if (count < 1 || count > fr_rt_max_threads())
        return 0;
    this_thread.count = count;
    return 1;
}

int64_t fr_rt_thread_id(void)
{
    return this_thread.id;
}

static _Thread_local int64_t chunk_size;

int64_t fr_rt_swap_chunk_size(int64_t size)
{
    int64_t before = chunk_size;
    if (size >= 0)
        chunk_size = size;
    return before;
}

int64_t fr_rt_chunks(int64_t count, int64_t grain, int64_t per_thread, int64_t limit)
{
    int64_t nthreads = this_thread.is_in_task ? 1 : fr_rt_num_threads();
    if (nthreads == 1)
        return 1;
    if (chunk_size && grain == 1 && per_thread > 1)
        return at_least_one(smaller(count / chunk_size, limit));
    int64_t nchunks = smaller(count / at_least_one(grain), limit);
    if (nchunks / nthreads >= per_thread)
        nchunks = per_thread * nthreads;
    /* Equal shares finish together. Single iterations gain nothing from being paired. */
    if (nchunks > nthreads && nchunks < count)
        nchunks -= nchunks % nthreads;
    return at_least_one(nchunks);
}

/* Every chunk before a fault runs to its end, so the fault of the lowest one is the fault that a
 * serial loop would have raised. An interrupt comes before all, and stops the chunks that
 * are under way at their next poll. */
static void record_fault(Job *job, FrFault *fault, int64_t chunk)
{
    if (fault->is_interrupt) {
        chunk = -1;
        atomic_store(&job->is_interrupted, true);
        atomic_store(fr_signal_host.flag, 1);
    }
    pthread_mutex_lock(&job->fault_lock);
    FrFault *later = fault;
    if (!job->fault || chunk < job->fault_chunk) {
        later = job->fault;
        job->fault = fault;
        job->fault_chunk = chunk;
    }
    pthread_mutex_unlock(&job->fault_lock);
    fr_rt_discard_fault(later);
}

static void run_share(Job *job, Share *share)
{
    while (atomic_load(&share->next) < share->end) {
        int64_t chunk = atomic_fetch_add(&share->next, 1);
        if (chunk >= share->end || chunk > atomic_load(&job->fault_chunk))
            return;
        FrFault *fault = job->task(job->captures, chunk);
        if (fault)
            record_fault(job, fault, chunk);
    }
}

/* A thread helps with the other shares once its own is done. The caller must begin with the first,
 * since a chunk may wait for an earlier one whose own thread never comes. */
static void run_chunks(void *context)
{
    Job *job = context;
    bool is_caller = pthread_equal(pthread_self(), job->caller);
    this_thread = (ThreadState){
        .id = is_caller ? 0 : atomic_fetch_add(&job->next_id, 1),
        .count = job->nthreads,
        .is_in_task = true,
        .job = job,
    };
    for (int64_t i = 0, own = is_caller ? 0 : fr_worker_number(); i < job->nshares; i++)
        run_share(job, &job->shares[(own + i) % job->nshares]);
}

FrFault *fr_rt_attend(void)
{
    static FrFault abandoned = {.builtin = "KeyboardInterrupt"};
    Job *job = this_thread.job;
    if (job && atomic_load(&job->is_interrupted))
        return &abandoned;
    if (job && !atomic_load(&job->has_seen_signal))
        atomic_store(&job->has_seen_signal, true);
    return fr_signal_host.run_handlers();
}

FrFault *fr_rt_attend_in_recursion(void)
{
    FrFault *fault = fr_measure_stack();
    return fault ? fault : fr_poll_signals();
}

/* Only tasks that poll can be interrupted: the runtime's own count on running to their end. */
static void watch_for_signals(void *context)
{
    Job *job = context;
    if (!atomic_load(&job->has_seen_signal) || atomic_load(&job->is_interrupted))
        return;
    FrFault *fault = fr_poll_signals();
    if (fault)
        record_fault(job, fault, job->nchunks);
}

static FrFault *run_shared(FrTask *task, const FrSlot *captures, int64_t nchunks, int64_t nthreads)
{
    Share shares[MOST_SHARES];
    int64_t nshares = smaller(smaller(nthreads, nchunks), MOST_SHARES);
    for (int64_t i = 0, start = 0; i < nshares; start = shares[i++].end) {
        atomic_init(&shares[i].next, start);
        shares[i].end = start + (nchunks - start) / (nshares - i);
    }
    Job job = {
        .shares = shares,
        .nshares = nshares,
        .fault_chunk = nchunks,
        .task = task,
        .captures = captures,
        .nchunks = nchunks,
        .nthreads = nthreads,
        .caller = pthread_self(),
        .next_id = 1,
        .fault_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    fr_share_work(run_chunks, watch_for_signals, &job, smaller(nthreads, nchunks) - 1,
                  fr_rt_max_threads() - 1);
    return job.fault;
}

/* A nested loop keeps its thread's id, which may index that thread's scratch space. */
static FrFault *run_alone(FrTask *task, const FrSlot *captures, int64_t nchunks)
{
    this_thread.is_in_task = true;
    FrFault *fault = NULL;
    for (int64_t chunk = 0; !fault && chunk < nchunks; chunk++)
        fault = task(captures, chunk);
    return fault;
}

FrFault *fr_rt_parallel(FrTask *task, const FrSlot *captures, int64_t nchunks)
{
    ThreadState before = this_thread;
    int64_t nthreads = before.is_in_task || nchunks <= 1 ? 1 : fr_rt_num_threads();
    FrFault *fault = nthreads == 1 ? run_alone(task, captures, nchunks)
                                   : run_shared(task, captures, nchunks, nthreads);
    this_thread = before;
    return fault;
}
