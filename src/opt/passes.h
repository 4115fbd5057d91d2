/* The passes between lowering and code generation, in the order in which they first run. Each needs
 * and keeps valid SSA. */
#pragma once

#include "ir/ir.h"
#include "ir/lanes.h"

/* Folds, merges equal pure values and repeated checks, removes trivial phis and unreachable blocks,
 * joins straight-line blocks, and turns a branch to a block that only fails into a CHECK. */
void fr_simplify(FrFunc *fn, FrArena *scratch);

/* Removes what has no effect and no use. */
void fr_remove_dead(FrFunc *fn, FrArena *scratch);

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

/* Loads a list's length and records again only where they may have changed. */
void fr_merge_header_loads(FrFunc *fn, FrArena *scratch);

/* Uses the ranges of integers to drop wraparound, sign corrections and checks. Removes BOUNDED. */
void fr_apply_ranges(FrFunc *fn, FrArena *scratch);

/* Gives each loop one back edge. */
void fr_join_latches(FrFunc *fn, FrArena *scratch);

/* Keeps in a register each item that a loop updates again and again. */
void fr_promote_items(FrFunc *fn, FrArena *scratch);

/* Copies a function's base cases, or all of a small one, to where it calls itself. */
void fr_shorten_descent(FrFunc *fn, FrArena *scratch);

/* Lets one pass over an array make the updates of several iterations of the loops around it. */
void fr_jam_loops(FrFunc *fn, FrArena *scratch);

/* Runs the inner loops of several iterations at once, in vectors. */
void fr_batch_loops(FrFunc *fn, FrVectorUnit vectors, FrArena *scratch);

/* Does the costly arithmetic of a loop that stays scalar ahead of it, in vectors. */
void fr_split_stages(FrFunc *fn, FrArena *scratch);

/* Lets a loop finish before it raises ZeroDivisionError, where that cannot be seen. */
void fr_defer_checks(FrFunc *fn, FrArena *scratch);

/* Selects in place of the branches on data that loops which filter, or descend a heap, mispredict.
 */
void fr_remove_branches(FrFunc *fn, FrArena *scratch);

/* Tests whether a sum is already in range before it divides for a remainder. */
void fr_guess_remainders(FrFunc *fn, FrArena *scratch);

/* Moves small arrays that do not escape to the stack. */
void fr_place_on_stack(FrFunc *fn, FrArena *scratch);

/* Leaves every owner null and uncounted, as on a device. Gives an instruction that needs the heap
 * or the host instead, if there is one. */
const FrInst *fr_drop_owners(FrFunc *fn);

/* Moves the body of each FORK to a task of its own, appended to the unit. */
void fr_outline_forks(FrUnit *unit, FrFunc *fn, FrArena *scratch);

/* Gives whatever can fail under a TRY an edge to its landing. No TRY, END_TRY or CATCH is left. */
void fr_connect_handlers(FrUnit *unit, FrFunc *fn, FrArena *scratch);

/* Inserts reference counts from liveness, and gives each CHECK, PROPAGATE and ALLOCATE an edge to
 * code that releases what is live and returns the fault. Parameters are borrowed. Afterwards those
 * three, KEEP and HOLD are gone. */
void fr_count_references(FrUnit *unit, FrFunc *fn, FrArena *scratch);

/* Cuts each generator's function at its SUSPENDs, and lays out its frame. A generator that stays in
 * the function that makes it has its frame on the stack, and its code inlined. Graphs may become
 * irreducible, so only the passes below can follow. */
void fr_place_frames(FrUnit *unit, FrArena *scratch);

/* Lets a loop of one block branch straight back to itself. */
void fr_drop_empty_latches(FrFunc *fn, FrArena *scratch);

bool fr_only_launches(const FrUnit *unit, const FrFunc *fn, FrArena *scratch);
/* Sets fn->is_light, with a warning if that is for its size. Comes last. */
void fr_mark_if_light(FrUnit *unit, FrFunc *fn, FrArena *scratch);
