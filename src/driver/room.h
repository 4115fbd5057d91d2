/* A stack that is large enough for the compiler. */
#pragma once

#include <stdbool.h>

/* As fr_guarded, but moves to a new stack if little is left of the thread's. Needs the GIL. */
bool fr_guarded_with_room(void (*work)(void *), void *context);
