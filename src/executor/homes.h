/* Where a kernel's values are kept between its pieces. */
#pragma once

#include "executor/pieces.h"

/* The memories that a pointer may point into. */
enum { FR_IN_GLOBAL = 1, FR_IN_SHARED = 2, FR_IN_LOCAL = 4 };

/* A value that is used in another piece is uniform, has a column, or is worked out again there from
 * the thread's coordinates. The arrays are by ref. */
typedef struct {
    int64_t *column; /* or 0; for a STACK, the thread's memory */
    uint8_t *memories;
    int64_t thread_bytes;
    bool has_shared_stack; /* each thread in turn uses the same local arrays */
} FrHomes;

/* It also adds to p->is_uniform what follows from the values there. */
FrHomes fr_find_homes(const FrPieces *p);
