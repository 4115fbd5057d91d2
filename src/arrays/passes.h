/* The passes over streams and sinks, in the order in which they run. Each needs and keeps valid
 * SSA. */
#pragma once

#include "ir/ir.h"

/* Answers each APART, so that arrays which are only tested for overlap can be fused away. */
void fr_settle_apart(FrFunc *fn, FrArena *scratch);

/* Feeds a FILL's stream straight to the sink that reads its temporary, and drops the temporary. */
void fr_fuse(FrFunc *fn, FrArena *scratch);
/* Also through slices and reshapes, and where a stream's checks must precede its reader. */
void fr_fuse_on_host(FrFunc *fn, FrArena *scratch);

/* Leaves no LEND, nor any of its users. */
void fr_expand_loans(FrFunc *fn, FrArena *scratch);

/* Lets a FILL of a new array write over a temporary that dies there. */
void fr_reuse_buffers(FrFunc *fn, FrArena *scratch);

/* Runs neighbouring sinks over one space in one loop. Only expansion may come next. */
void fr_merge_siblings(FrFunc *fn, FrArena *scratch);

/* Calls the runtime to count and collect what masks select. No SELECTED is left. */
void fr_expand_selections(FrFunc *fn, FrArena *scratch);

/* Turns every sink into loops. No stream is left in use. */
void fr_expand_parallel_ops(FrFunc *fn, FrArena *scratch);
