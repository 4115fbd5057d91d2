/* Python's operations as a user reads them: `ret.1 = a + b  :: float64`. */
#pragma once

#include "ir/print.h"
#include "lower/typed.h"

typedef struct {
    uint32_t line;
    const char *text;
} FrAnnotation;

typedef FR_VEC(FrAnnotation) FrAnnotations;

/* By ref. A variable's later values are `name.1`, `name.2` and so on; temporaries are `$ref`. */
const char **fr_name_values(FrArena *arena, const FrFunc *fn);

/* In program order. With types, the function must be typed, and pruned code is left out. */
FrAnnotations fr_annotate(FrArena *arena, const FrTyped *typed, bool with_types,
                          FrDescribeObject *describe);
