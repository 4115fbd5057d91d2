/* Loops that follow strides which are known only at run time. The loops stay as they are, and trade
 * their extents and strides. */
#pragma once

#include "arrays/nest.h"

/* An array whose fastest axis the innermost loop may well miss, or NULL if there is none or the
 * order of the loops must stay. */
const FrAccess *fr_unknown_order(const FrNest *n);

/* After fr_plan_loops, on a nest whose loops can take any order. */
void fr_follow_memory(FrNest *n);
/* Before it, on a FOLD. Loops along its axes trade only with each other. */
void fr_follow_memory_along(FrNest *n, uint64_t axes);
