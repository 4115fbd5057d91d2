/* Whether the loads and stores of a plain loop can touch the same memory. An index is taken to be
 * within its array whenever it is used, since nothing is promised otherwise. */
#pragma once

#include "loops/counted.h"

typedef struct {
    FrRef x, y;
} FrAccessPair;

/* The pairs of accesses that only a test at run time can show to be apart. */
typedef FR_VEC(FrAccessPair) FrDoubts;

/* What a LOAD or STORE moves. */
const FrType *fr_accessed_type(const FrFunc *fn, FrRef access);

/* Do both move the same type at the same address? */
bool fr_is_same_item(const FrFunc *fn, FrRef access, FrRef store);
/* Has it a check that may be what keeps a later address good? One of a float divisor guards only an
 * address that fr_comes_of_division. */
bool fr_has_guard(const FrNests *n, const FrCounted *loop);
/* Does the loop divide floats to work it out? It must be invariant, or have a fr_stride_along. */
bool fr_comes_of_division(const FrNests *n, const FrCounted *loop, FrRef address);

/* Is what `x` touches in any iteration apart from what `y` touches in any? Also true if that is
 * likely and can be tested before the loop, and the pair is then added to `doubts`. */
bool fr_are_apart(const FrNests *n, const FrCounted *loop, FrRef x, FrRef y, FrDoubts *doubts);

/* Is the load apart from all the loop's stores? */
bool fr_is_unwritten(const FrNests *n, const FrCounted *loop, FrRef load, FrDoubts *doubts);
/* Do the accesses stay in rows of one array with different indices, as a[t - 1, i] and a[t, j] do?
 * They are then likely to be apart. */
bool fr_have_other_rows(const FrFunc *fn, const FrLoopNode *loop, const FrInst *x, const FrInst *y);

/* Can the lowest and highest addresses of the access be worked out before the loop? */
bool fr_has_extent(const FrNests *n, const FrCounted *loop, FrRef access);

/* A bool: the accesses of each pair are apart all through the loop. They must have extents. */
FrRef fr_emit_apart(const FrNests *n, const FrCounted *loop, FrBuilder *b, const FrDoubts *doubts);

/* An estimate of the most iterations that `loop` has in any of `around`'s. Without a builder, it
 * only says whether there is one. */
FrRef fr_emit_most_trips(const FrNests *n, const FrCounted *loop, const FrCounted *around,
                         FrBuilder *b);

/* The outermost loop, from `loop` on, before which the test can be made and is worth a copy. */
const FrCounted *fr_place_for_test(const FrNests *n, const FrCounted *loop, const FrDoubts *doubts);

/* By how many bytes the address moves in each iteration of `loop`, as an invariant value that is
 * not hoisted; 0 unless it is only the loop's index that selects along one axis. */
FrRef fr_stride_along(const FrNests *n, const FrCounted *loop, FrRef address);
