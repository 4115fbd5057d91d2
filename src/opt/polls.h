/* What lets a signal, or the end of the stack, stop compiled code. The passes run on the scalar IR,
 * before failures have their edges. */
#pragma once

#include "ir/builder.h"

/* Polls for signals in each of the user's loops that could run for long, and guards recursion. */
void fr_add_polls(const FrUnit *unit, FrArena *scratch);

/* Are a loop's blocks so light that one pass over memory needs no poll? They hold no call. */
bool fr_is_light_pass(const FrFunc *fn, const FrBlockIds *blocks);

/* Checks the stack, and polls for signals, once in each cycle of calls. */
void fr_guard_recursion(const FrUnit *unit, FrArena *scratch);

/* As imm.i of a JUMP: its block only makes a loop's deferred checks, so each strip may end there.
 */
enum { FR_AFTER_DEFERRED = 1 };

enum { FR_POLL_SIGNALS = 1 << 0, FR_POLL_STACK = 1 << 1 };

/* Puts a poll before the instruction at `position`, which goes with the rest to a new block. */
void fr_insert_poll(FrFunc *fn, FrBlockId block, uint32_t position, unsigned what);
