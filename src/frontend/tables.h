/* A code object's side tables, expanded to one entry for each two-byte code unit. */
#pragma once

#include <Python.h>

#include "base/diag.h"

/* What co_positions() gives, without an object for each unit. A unit that has no position takes
 * the one before it. */
FrSpan *fr_unit_spans(FrArena *arena, const PyCodeObject *code, const FrSource *source,
                      uint32_t nunits);

typedef struct {
    uint32_t start; /* 0 if there is none */
    uint32_t depth; /* of the stack that it keeps */
} FrHandler;

/* Each one's exception handler. */
FrHandler *fr_unit_handlers(FrArena *arena, const PyCodeObject *code, uint32_t nunits);
