/* The meaning of each of Python's operations, for inference and lowering alike. */
#pragma once

#include "lower/lowering.h"

/* Evaluates an instruction of l->typed that is no phi and no terminator. `operands` is indexed by
 * ref, and need only be set for the instruction's operands and the operands of a slice among them.
 * No value and no error means that execution stops here. */
FrValue fr_evaluate(FrLowering *l, FrRef ref, const FrValue *operands);

/* The value as the variable `name` holds it, which `locals=` may have declared. */
FrValue fr_as_variable(FrLowering *l, const char *name, FrValue value);
