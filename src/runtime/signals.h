/* Lets the host's signal handlers run in the middle of compiled code. */
#pragma once

#include "runtime/abi.h"

typedef struct {
    _Atomic int *flag; /* nonzero from a signal's arrival until its handler has run */
    /* Does nothing on a thread that cannot run them. A fault has `is_interrupt` set. */
    FrFault *(*run_handlers)(void);
} FrSignalHost;

/* Set once, before any compiled code runs. That code knows the flag as FR_SIGNAL_FLAG. */
extern FrSignalHost fr_signal_host;
#define FR_SIGNAL_FLAG "fr_rt_signal_flag"

/* For when the flag is set. Gives what a handler raised; in a parallel loop, a fault that ends the
 * task once another has ended with an interrupt. */
FrFault *fr_rt_attend(void);
/* For when the flag is set, or the stack's page is not known to be roomy. */
FrFault *fr_rt_attend_in_recursion(void);

static inline FrFault *fr_poll_signals(void)
{
    return atomic_load_explicit(fr_signal_host.flag, memory_order_relaxed) ? fr_rt_attend() : NULL;
}
