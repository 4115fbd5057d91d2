/* The passes that tidy the IR, and those that make its polls, tasks, failures and counts explicit,
 * in the order in which they first run. Each needs and keeps valid SSA. */
#pragma once

#include "ir/ir.h"

/* Folds, merges equal pure values and repeated checks, removes trivial phis and unreachable blocks,
 * joins straight-line blocks, and turns a branch to a block that only fails into a CHECK. */
void fr_simplify(FrFunc *fn, FrArena *scratch);

/* Removes what has no effect and no use. */
void fr_remove_dead(FrFunc *fn, FrArena *scratch);

/* Loads a number, or a list's length and records, again only where it may have changed. */
void fr_merge_loads(FrFunc *fn, FrArena *scratch);

/* Uses the ranges of integers to drop wraparound, sign corrections and checks. Removes BOUNDED. */
void fr_apply_ranges(FrFunc *fn, FrArena *scratch);

/* Gives each loop one back edge. */
void fr_join_latches(FrFunc *fn, FrArena *scratch);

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
