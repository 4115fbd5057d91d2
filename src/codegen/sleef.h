/* Which vector functions, SLEEF's or our own, to use on this CPU. */
#pragma once

#include "codegen/machine.h"
#include "ir/ops.h"

enum { FR_MAX_VECTOR_FORMS = 3 };

/* All of these give the same bits for the same input, whatever the other lanes hold. */
typedef struct {
    const char *scalar;
    const char *vectors[FR_MAX_VECTOR_FORMS];
    unsigned lanes[FR_MAX_VECTOR_FORMS];
    unsigned count; /* 0 if libm's function is the better one, or SLEEF is not installed */
} FrVectorForms;

FrVectorForms fr_vector_forms(const FrMachine *machine, FrMath math, unsigned bits, FrArena *arena);

/* NULL unless the name is one of SLEEF's. */
void *fr_sleef_symbol(const char *name);
