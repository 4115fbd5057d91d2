/* Raising and catching. */
#pragma once

#include "lower/lowering.h"

/* Nothing runs after it. False if the value cannot be raised. */
bool fr_raise(FrLowering *l, FrValue exception);

/* Ends the block with a TRY, and goes on building after it. Gives the landing, which is empty. */
FrBlockId fr_begin_try(FrLowering *l);
/* The exception, at the top of a landing. */
FrValue fr_catch(FrLowering *l);
