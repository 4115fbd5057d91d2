/* The IR as text. */
#pragma once

#include "ir/ir.h"

/* How a host object reads in a listing. */
typedef const char *FrDescribeObject(FrArena *arena, void *object);

/* `types` gives Python's operations their types; it and `describe` may be NULL. Bodies of parallel
 * operations follow the function. */
const char *fr_print_func(FrArena *arena, const FrFunc *fn, const FrType *const *types,
                          FrDescribeObject *describe);
