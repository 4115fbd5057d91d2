/* A code object's side tables, expanded to one entry for each two-byte code unit. */
#pragma once

#include <Python.h>

#include "base/diag.h"

/* What co_positions() gives, without an object for each unit. A unit that has no position takes
 * the one before it. */
FrSpan *fr_unit_spans(FrArena *arena, const PyCodeObject *code, const FrSource *source,
                      uint32_t nunits);

/* The unit at which each one's exception handler starts, or 0. */
uint32_t *fr_unit_handlers(FrArena *arena, const PyCodeObject *code, uint32_t nunits);
