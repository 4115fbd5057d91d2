#include "runtime/stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    /* Left for the routines, and the interpreter, that the deepest call may reach. */
    LEAST_RESERVE = 12 << 10,
    MOST_RESERVE = 512 << 10,
    MOST_USED = 1 << 30, /* of a stack without a limit */
    GUARD_BYTES = 64 << 10,
};

typedef struct {
    uintptr_t low, high; /* both 0 if they cannot be found */
    uintptr_t deepest_page;
    bool is_known, is_borrowed;
} Bounds;

_Atomic uintptr_t fr_rt_roomy_pages[FR_STACK_TABLE_SIZE];
static _Thread_local Bounds bounds;
static pthread_key_t exit_key;
static bool can_forget;

static _Atomic uintptr_t *entry_of(uintptr_t page)
{
    return &fr_rt_roomy_pages[page % FR_STACK_TABLE_SIZE];
}

/* The same addresses may become the end of another stack. */
static void forget_pages(void *pointer)
{
    const Bounds *stack = pointer;
    for (uintptr_t page = stack->deepest_page; page <= stack->high >> FR_STACK_PAGE_BITS; page++)
        atomic_compare_exchange_strong(entry_of(page), &(uintptr_t){page}, 0);
}

static void forget_all_pages(void)
{
    for (uintptr_t page = 0; page < FR_STACK_TABLE_SIZE; page++)
        if (atomic_load_explicit(entry_of(page), memory_order_relaxed))
            atomic_store(entry_of(page), 0);
}

static void watch_threads(void)
{
    can_forget = pthread_key_create(&exit_key, forget_pages) == 0 &&
                 pthread_atfork(NULL, NULL, forget_all_pages) == 0;
}

static Bounds bounds_of(const void *low, size_t size)
{
    uintptr_t high = (uintptr_t)low + size;
    return (Bounds){high - (size < MOST_USED ? size : MOST_USED), high, UINTPTR_MAX, true, false};
}

static Bounds *own_bounds(void)
{
    if (bounds.is_known)
        return &bounds;
    void *low = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    bounds = bounds_of(low, size);
    return &bounds;
}

static bool is_within(const Bounds *stack, uintptr_t address)
{
    return stack->low <= address && address < stack->high;
}

static uintptr_t reserve_of(const Bounds *stack)
{
    uintptr_t share = (stack->high - stack->low) / 4;
    return share < LEAST_RESERVE ? LEAST_RESERVE : share < MOST_RESERVE ? share : MOST_RESERVE;
}

/* The caller's frame may end in the page above this one's. */
static void note_pages(Bounds *stack, uintptr_t here)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_threads);
    if (!can_forget || pthread_setspecific(exit_key, stack) != 0)
        return;
    uintptr_t page = here >> FR_STACK_PAGE_BITS;
    if (page < stack->deepest_page)
        stack->deepest_page = page;
    atomic_store_explicit(entry_of(page), page, memory_order_relaxed);
    if (page < stack->high >> FR_STACK_PAGE_BITS)
        atomic_store_explicit(entry_of(page + 1), page + 1, memory_order_relaxed);
}

FrFault *fr_measure_stack(void)
{
    static FrFault too_deep = {
        .builtin = "RecursionError",
        .format = "maximum recursion depth exceeded: compiled code has filled the thread's stack",
    };
    Bounds *stack = own_bounds();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!is_within(stack, here)) /* on some coroutine library's stack, whose size is unknown */
        return NULL;
    if (here - stack->low < reserve_of(stack))
        return &too_deep;
    note_pages(stack, here);
    return NULL;
}

bool fr_is_short_of_stack(size_t needed)
{
    const Bounds *stack = own_bounds();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return !stack->is_borrowed && is_within(stack, here) && here - stack->low < needed;
}

typedef struct {
    void (*work)(void *, FrStack);
    void *context;
    FrStack stack;
    ucontext_t caller, callee;
} Errand;

/* makecontext can pass only ints. */
static _Thread_local Errand *starting;

static void run_errand(void)
{
    const Errand *errand = starting;
    Bounds before = bounds;
    bounds = bounds_of(errand->stack.low, errand->stack.size);
    bounds.is_borrowed = true;
    errand->work(errand->context, errand->stack);
    forget_pages(&bounds);
    bounds = before;
}

static bool switch_to(Errand *errand)
{
    if (getcontext(&errand->callee) != 0)
        return false;
    errand->callee.uc_stack = (stack_t){.ss_sp = errand->stack.low, .ss_size = errand->stack.size};
    errand->callee.uc_link = &errand->caller;
    makecontext(&errand->callee, run_errand, 0);
    starting = errand;
    return swapcontext(&errand->caller, &errand->callee) == 0;
}

/* The errand lies above the stack, since its contexts are large for what little is left here. */
bool fr_on_new_stack(size_t size, void (*work)(void *, FrStack), void *context)
{
    size_t total = GUARD_BYTES + size + sizeof(Errand);
    char *memory = mmap(NULL, total, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    Errand *errand = (Errand *)(memory + GUARD_BYTES + size);
    errand->work = work;
    errand->context = context;
    errand->stack = (FrStack){memory + GUARD_BYTES, size};
    bool has_run = mprotect(memory, GUARD_BYTES, PROT_NONE) == 0 && switch_to(errand);
    munmap(memory, total);
    return has_run;
}
