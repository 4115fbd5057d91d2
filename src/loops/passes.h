/* The passes over scalar loops and recursion on the CPU. Each needs and keeps valid SSA. */
#pragma once

#include "ir/ir.h"
#include "ir/lanes.h"

/* Keeps in a register each item that a loop updates again and again. */
void fr_promote_items(FrFunc *fn, FrArena *scratch);

/* Copies a function's base cases, or all of a small one, to where it calls itself. */
void fr_shorten_descent(FrFunc *fn, FrArena *scratch);

/* Compares a length by its square, wherever that gives the same answer. */
void fr_compare_squares(FrFunc *fn, FrArena *scratch);

/* Lets one pass over an array make the updates of several iterations of the loops around it. */
void fr_jam_loops(FrFunc *fn, FrArena *scratch);

/* Runs the inner loops of several iterations at once, in vectors. */
void fr_batch_loops(FrFunc *fn, FrVectorUnit vectors, FrArena *scratch);

/* Does the costly arithmetic of a loop that stays scalar ahead of it, in vectors. */
void fr_split_stages(FrFunc *fn, FrArena *scratch);

/* Passes in a register what one iteration stores and the next loads. */
void fr_relay_items(FrFunc *fn, FrArena *scratch);

/* Tests in vectors whether a search, or a running extreme, can skip a block of iterations. */
void fr_skip_quiet_blocks(FrFunc *fn, FrArena *scratch);

/* Ends a loop's vectors where an index wraps, or a test of its counter changes. */
void fr_cut_into_segments(FrFunc *fn, FrArena *scratch);

/* Lets a loop finish before it raises ZeroDivisionError, where that cannot be seen. */
void fr_defer_checks(FrFunc *fn, FrArena *scratch);

/* Selects in place of the branches on data that loops which filter, or descend a heap, mispredict.
 */
void fr_remove_branches(FrFunc *fn, FrArena *scratch);

/* Tests whether a sum is already in range before it divides for a remainder. */
void fr_guess_remainders(FrFunc *fn, FrArena *scratch);
