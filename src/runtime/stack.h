/* How much of its stack a thread has left. */
#pragma once

#include "runtime/abi.h"

enum { FR_STACK_PAGE_BITS = 12, FR_STACK_TABLE_SIZE = 1 << 16 };

/* Pages of stacks that are known to have room below them, each at its number modulo the size.
 * Compiled code looks its own page up here, since it cannot reach a thread's variables cheaply. */
extern _Atomic uintptr_t fr_rt_roomy_pages[FR_STACK_TABLE_SIZE];

/* Gives a RecursionError, or notes the caller's page as roomy. */
FrFault *fr_measure_stack(void);

static inline FrFault *fr_check_stack(void)
{
    uintptr_t page = (uintptr_t)__builtin_frame_address(0) >> FR_STACK_PAGE_BITS;
    _Atomic uintptr_t *entry = &fr_rt_roomy_pages[page % FR_STACK_TABLE_SIZE];
    return atomic_load_explicit(entry, memory_order_relaxed) == page ? NULL : fr_measure_stack();
}

typedef struct {
    char *low;
    size_t size;
} FrStack;

/* Is less than that left of the thread's own stack? */
bool fr_is_short_of_stack(size_t needed);
/* Runs the work on this thread with a new stack. False if there is no memory for one. */
bool fr_on_new_stack(size_t size, void (*work)(void *, FrStack), void *context);
