/* What the sinks that combine items share. */
#pragma once

#include "arrays/nest.h"

/* Knuth's two-sum: exactly what was lost in `sum` = x + y. */
FrRef fr_rounding_error(FrBuilder *b, FrRef x, FrRef y, FrRef sum);
FrRef fr_add_error(FrBuilder *b, FrRef x, FrRef error);

FrRef *fr_identity(const FrNest *n);
/* An FrPoint: combines the state with the item. */
void fr_combine(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state);
/* Where a chunk leaves one item, among FR_MAX_NEST_CHUNKS of them. */
FrRef fr_chunk_record(const FrNest *n, FrRef records, FrRef chunk);

/* These combine all items of a nest whose loops are planned. The second emits less code. */
FrRef *fr_reduce_nest(FrNest *n, bool is_threaded);
FrRef *fr_reduce_nest_slowly(FrNest *n);
