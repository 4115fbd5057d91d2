/* Each worker has a mailbox that any caller may fill while it is idle, so concurrent callers share
 * the workers and never wait for each other. There are no locks for fork to leave held. */
#include "runtime/pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Long enough to bridge the gap between parallel loops, which costs less than a wake-up. */
    SPIN_NANOSECONDS = 200 * 1000,
    PAUSES_PER_CLOCK_READING = 32,
    WATCH_NANOSECONDS = 20 * 1000 * 1000,
    CALLER_SLEEPS = 1 << 30,
};

typedef struct {
    void (*work)(void *);
    void *context;
    _Atomic uint32_t pending; /* offers not yet finished or taken back, plus CALLER_SLEEPS */
} Offer;

typedef struct {
    alignas(FR_CACHE_LINE) _Atomic(Offer *) mailbox; /* NULL until the thread is started */
    _Atomic uint32_t sleeps;
} Worker;

static Worker workers[FR_THREAD_LIMIT - 1];
static Offer idle, busy; /* a mailbox's other states */
static bool is_fork_safe;
static _Thread_local int64_t worker_number;

int64_t fr_worker_number(void)
{
    return worker_number;
}

static void sleep_while_equal(_Atomic uint32_t *word, uint32_t value, const struct timespec *most)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, most, NULL, 0);
}

static void wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

typedef struct {
    int64_t deadline;
    unsigned pauses;
} Spin;

/* Pauses once; false when it is time to sleep instead. */
static bool keep_spinning(Spin *spin)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
    if (++spin->pauses % PAUSES_PER_CLOCK_READING != 0)
        return true;
    int64_t now = nanoseconds();
    if (!spin->deadline)
        spin->deadline = now + SPIN_NANOSECONDS;
    return now < spin->deadline;
}

static Offer *accept_offer(Worker *worker)
{
    for (Spin spin = {0};;) {
        Offer *offer = atomic_load(&worker->mailbox);
        if (offer != &idle && atomic_compare_exchange_strong(&worker->mailbox, &offer, &busy))
            return offer;
        if (keep_spinning(&spin))
            continue;
        atomic_store(&worker->sleeps, 1);
        if (atomic_load(&worker->mailbox) == &idle)
            sleep_while_equal(&worker->sleeps, 1, NULL);
        atomic_store(&worker->sleeps, 0);
        spin = (Spin){0};
    }
}

static void *serve(void *pointer)
{
    Worker *worker = pointer;
    worker_number = worker - workers + 1;
    pthread_setname_np(pthread_self(), "ferrule");
    for (;;) {
        Offer *offer = accept_offer(worker);
        offer->work(offer->context);
        /* Idle before the caller goes on, so that its next loop finds this worker free. */
        atomic_store(&worker->mailbox, &idle);
        /* The offer may be gone after this; waking a stale address is harmless. */
        _Atomic uint32_t *pending = &offer->pending;
        if (atomic_fetch_sub(pending, 1) == CALLER_SLEEPS + 1)
            wake(pending);
    }
    return NULL;
}

/* A child has only the thread that forked, and starts workers of its own when it needs them. */
static void forget_workers(void)
{
    for (Worker *worker = workers; worker < workers + (FR_THREAD_LIMIT - 1); worker++)
        if (atomic_load(&worker->mailbox))
            *worker = (Worker){0};
}

static void watch_for_fork(void)
{
    is_fork_safe = pthread_atfork(NULL, NULL, forget_workers) == 0;
}

/* Signals sent to the process are for the program's threads. A crash still reaches its handler. */
static bool start(Worker *worker)
{
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);

    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool is_started = pthread_create(&thread, NULL, serve, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (is_started)
        pthread_detach(thread);
    return is_started;
}

static bool make_offer(Worker *worker, Offer *offer)
{
    Offer *state = atomic_load(&worker->mailbox);
    if ((state && state != &idle) ||
        !atomic_compare_exchange_strong(&worker->mailbox, &state, offer))
        return false;
    if (!state && !start(worker)) {
        atomic_store(&worker->mailbox, NULL);
        return false;
    }
    if (atomic_load(&worker->sleeps) && atomic_exchange(&worker->sleeps, 0))
        wake(&worker->sleeps);
    return true;
}

static bool take_back(Worker *worker, Offer *offer)
{
    return atomic_load(&worker->mailbox) == offer &&
           atomic_compare_exchange_strong(&worker->mailbox, &offer, &idle);
}

static void wait_for_helpers(Offer *offer, void (*watch)(void *))
{
    for (Spin spin = {0}; keep_spinning(&spin);)
        if (atomic_load(&offer->pending) == 0)
            return;
    atomic_fetch_add(&offer->pending, CALLER_SLEEPS);
    for (uint32_t pending; (pending = atomic_load(&offer->pending)) != CALLER_SLEEPS;) {
        sleep_while_equal(&offer->pending, pending, &(struct timespec){0, WATCH_NANOSECONDS});
        watch(offer->context);
    }
}

void fr_share_work(void (*work)(void *), void (*watch)(void *), void *context, int64_t nhelpers,
                   int64_t nworkers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_fork);

    Offer offer = {work, context, (uint32_t)nhelpers};
    int64_t nasked = 0, unused = nhelpers;
    while (is_fork_safe && unused > 0 && nasked < nworkers)
        unused -= make_offer(&workers[nasked++], &offer);

    work(context);

    for (int64_t i = 0; i < nasked; i++)
        unused += take_back(&workers[i], &offer);
    if (unused)
        atomic_fetch_sub(&offer.pending, (uint32_t)unused);
    wait_for_helpers(&offer, watch);
}
