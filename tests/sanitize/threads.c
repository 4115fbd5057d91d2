/* Works the pool, reference counts, block caches, spares and orphans from several callers at once,
 * for TSan to watch. Ordinary loads and stores carry the data, so a missing fence is a race. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "runtime/runtime.h"
#include "runtime/signals.h"
#include "runtime/spares.h"
#include "runtime/stack.h"
#include "runtime/table.h"

enum { NTHREADS = 4, NCALLERS = 3, NCHUNKS = 8, GENERATIONS = 4, FIRST_FAULTY_CHUNK = 3 };
enum { LONGER_THAN_A_SPIN = 400 }; /* microseconds */

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static void fail(int line, const char *condition)
{
    fprintf(stderr, "threads.c:%d: %s does not hold\n", line, condition);
    abort();
}

static int64_t *items_of(FrOwner *buffer)
{
    return (int64_t *)((char *)buffer + FR_DATA_OFFSET);
}

static void nap(long microseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

typedef struct {
    FrTask *task;
    FrSlot capture;
} Loop;

/* On few cores the caller would otherwise finish most loops before any worker ran. */
static FrFault *let_others_in(const FrSlot *captures, int64_t chunk)
{
    const Loop *loop = captures->pointer;
    if (chunk == 0)
        nap(1);
    return loop->task(&loop->capture, chunk);
}

static FrFault *try_loop(FrTask *task, void *capture)
{
    Loop loop = {task, {.pointer = capture}};
    return fr_rt_parallel(let_others_in, &(FrSlot){.pointer = &loop}, NCHUNKS);
}

static void run(FrTask *task, void *capture)
{
    REQUIRE(!try_loop(task, capture));
}

static FrFault *add_chunk_number(const FrSlot *captures, int64_t chunk)
{
    ((int64_t *)captures->pointer)[chunk] += chunk;
    return fr_check_stack();
}

static FrFault *run_inner_loop(const FrSlot *captures, int64_t chunk)
{
    run(add_chunk_number, (int64_t *)captures->pointer + chunk * NCHUNKS);
    return NULL;
}

static void check_that_each_chunk_runs_once(void)
{
    int64_t sums[NCHUNKS * NCHUNKS] = {0};
    run(run_inner_loop, sums);
    run(run_inner_loop, sums);
    for (int64_t i = 0; i < NCHUNKS * NCHUNKS; i++)
        REQUIRE(sums[i] == 2 * (i % NCHUNKS));
}

/* Half are small enough for a thread's cache, and half large enough to become spares. */
static FrFault *replace_buffer(const FrSlot *captures, int64_t chunk)
{
    FrSlot *record = ((FrList *)captures->pointer)->records + chunk;
    REQUIRE(!record->pointer || *items_of(record->pointer) == chunk);
    fr_rt_release(record->pointer);
    record->pointer = fr_rt_allocate(chunk % 2 ? FR_LEAST_SPARE : 8, 1);
    *items_of(record->pointer) = chunk;
    return NULL;
}

static void check_freeing_on_another_thread(void)
{
    FrList *buffers = fr_rt_list_new(1, 1, NCHUNKS);
    run(replace_buffer, buffers);
    run(replace_buffer, buffers);
    fr_rt_release(&buffers->owner);
    fr_rt_trim_spares();
}

static FrFault *write_and_release(const FrSlot *captures, int64_t chunk)
{
    items_of(captures->pointer)[chunk] = chunk;
    fr_rt_release(captures->pointer);
    return NULL;
}

static void check_that_any_thread_may_be_last(void)
{
    FrOwner *buffer = fr_rt_allocate(FR_LEAST_SPARE / 4, 1);
    for (int i = 1; i < NCHUNKS; i++)
        fr_rt_retain(buffer);
    run(write_and_release, buffer);
}

static FrFault *copy_table(const FrSlot *captures, int64_t chunk)
{
    FrTable *copy = fr_rt_table_copy(captures->pointer);
    REQUIRE(fr_rt_dict_find_int(copy, 0) && fr_rt_dict_insert_int(copy, chunk + 1));
    fr_rt_release(&copy->owner);
    return NULL;
}

static void check_borrowing_the_only_reference(void)
{
    FrTable *dict = fr_rt_table_new("i:o", false);
    fr_rt_dict_insert_int(dict, 0)[2].pointer = fr_rt_allocate(1, 1);
    run(copy_table, dict);
    fr_rt_release(&dict->owner);
}

static FrFault *fail_from_some_chunk(const FrSlot *captures, int64_t chunk)
{
    static const FrFault site = {.builtin = "ValueError"};
    FrSlot values[] = {*captures, {.i64 = chunk}};
    return chunk < FIRST_FAULTY_CHUNK ? NULL : fr_rt_fault(&site, values, 2, 1);
}

static void check_that_the_first_fault_wins(void)
{
    FrOwner *buffer = fr_rt_allocate(1, 1);
    FrFault *fault = try_loop(fail_from_some_chunk, buffer);
    fr_rt_release(buffer);
    REQUIRE(fault && fault->values->records[1].i64 == FIRST_FAULTY_CHUNK);
    fr_rt_discard_fault(fault);
}

static FrFault *make_orphan(const FrSlot *captures, int64_t chunk)
{
    (void)captures, (void)chunk;
    fr_rt_release(fr_rt_own_object(calloc(1, 1)));
    return NULL;
}

static pthread_mutex_t gil = PTHREAD_MUTEX_INITIALIZER;
static int64_t orphans_collected;

static void collect_orphans(void)
{
    run(make_orphan, NULL);
    pthread_mutex_lock(&gil);
    for (void *object; (object = fr_rt_next_orphan()); orphans_collected++)
        free(object);
    pthread_mutex_unlock(&gil);
}

static FrFault *nap_and_add(const FrSlot *captures, int64_t chunk)
{
    nap(LONGER_THAN_A_SPIN);
    return add_chunk_number(captures, chunk);
}

static void check_waking(void)
{
    int64_t sums[NCHUNKS] = {0};
    nap(LONGER_THAN_A_SPIN);
    run(nap_and_add, sums);
    for (int64_t i = 0; i < NCHUNKS; i++)
        REQUIRE(sums[i] == i);
}

static pthread_t main_thread;
static FrFault interrupt = {.builtin = "KeyboardInterrupt", .is_interrupt = true};

/* As in Python, only the main thread runs handlers. */
static FrFault *run_handlers(void)
{
    bool is_main = pthread_equal(pthread_self(), main_thread);
    return is_main && atomic_exchange(fr_signal_host.flag, 0) ? &interrupt : NULL;
}

static FrFault *poll_until_stopped(const FrSlot *captures, int64_t chunk)
{
    (void)captures;
    if (chunk == 0)
        atomic_store(fr_signal_host.flag, 1);
    FrFault *fault;
    while (!(fault = fr_poll_signals()))
        nap(1);
    return fault;
}

static void check_interrupting(void)
{
    REQUIRE(try_loop(poll_until_stopped, NULL) == &interrupt);
    atomic_store(fr_signal_host.flag, 0);
}

static void *call(void *rounds)
{
    for (int64_t i = 0; i < *(int64_t *)rounds; i++) {
        check_that_each_chunk_runs_once();
        check_freeing_on_another_thread();
        check_that_any_thread_may_be_last();
        check_borrowing_the_only_reference();
        check_that_the_first_fault_wins();
        collect_orphans();
        check_waking();
    }
    return NULL;
}

int main(int count, char **arguments)
{
    REQUIRE(count == 2);
    int64_t rounds = atoll(arguments[1]);
    fr_rt_set_max_threads(NTHREADS);
    main_thread = pthread_self();
    static _Atomic int signal_flag;
    fr_signal_host = (FrSignalHost){&signal_flag, run_handlers};
    for (int64_t i = 0; i < rounds; i++)
        check_interrupting();
    /* Each generation takes over the caches that the last one left. */
    for (int generation = 0; generation < GENERATIONS; generation++) {
        pthread_t callers[NCALLERS];
        for (int i = 0; i < NCALLERS; i++)
            REQUIRE(pthread_create(&callers[i], NULL, call, &rounds) == 0);
        for (int i = 0; i < NCALLERS; i++)
            pthread_join(callers[i], NULL);
    }
    REQUIRE(orphans_collected == rounds * GENERATIONS * NCALLERS * NCHUNKS);
    REQUIRE(fr_rt_live_owners() == 0);
    return 0;
}
