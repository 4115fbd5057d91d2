#include <Python.h>

#include "driver/room.h"

#include "base/arena.h"
#include "runtime/stack.h"

enum { LEAST_ROOM = 2 << 20, NEW_ROOM = 16 << 20 };

typedef struct {
    void (*work)(void *);
    void *context;
    bool had_memory;
} Guarded;

#if PY_VERSION_HEX >= 0x030e0100
/* The first release of 3.14 lacks these. */
#pragma weak PyUnstable_ThreadState_SetStackProtection
#pragma weak PyUnstable_ThreadState_ResetStackProtection

/* The interpreter, which the compiler calls, watches for the end of the stack itself. */
static void tell_interpreter(const FrStack *stack)
{
    if (!PyUnstable_ThreadState_SetStackProtection)
        return;
    if (stack)
        PyUnstable_ThreadState_SetStackProtection(PyThreadState_Get(), stack->low, stack->size);
    else
        PyUnstable_ThreadState_ResetStackProtection(PyThreadState_Get());
}
#else
static void tell_interpreter(const FrStack *Py_UNUSED(stack))
{
}
#endif

static void run_guarded(void *context, FrStack stack)
{
    Guarded *guarded = context;
    tell_interpreter(&stack);
    guarded->had_memory = fr_guarded(guarded->work, guarded->context);
    tell_interpreter(NULL);
}

bool fr_guarded_with_room(void (*work)(void *), void *context)
{
    if (!fr_is_short_of_stack(LEAST_ROOM))
        return fr_guarded(work, context);
    Guarded guarded = {work, context, false};
    return fr_on_new_stack(NEW_ROOM, run_guarded, &guarded) && guarded.had_memory;
}
