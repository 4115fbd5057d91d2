/* Python's signal handlers, as compiled code runs them. */
#pragma once

#include "runtime/runtime.h"

/* Fills in fr_signal_host, and gives the symbols of the data that polls read. Warns if the
 * interpreter's flag is not found, and gives NULL if that raises. */
const FrSymbol *fr_watch_signals(void);

/* Takes the current exception, which had nobody to go to, and raises it at the next chance. */
void fr_postpone_interrupt(void);
