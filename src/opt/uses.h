/* Who uses each value. */
#pragma once

#include "ir/loop_tree.h"

/* By ref: the instructions that have it as an operand, once for each time. */
FrRefs *fr_find_users(const FrFunc *fn, FrArena *scratch);

/* Whether memory from this ALLOCATE is only read and written here, and so is of no further use once
 * it has been allocated again. */
bool fr_stays_local(const FrFunc *fn, const FrRefs *users, FrRef owner);

/* Whether it is a new array that nothing else knows of while the loop runs, so that a fault frees
 * it. */
bool fr_is_private(const FrFunc *fn, const FrCfg *cfg, const FrRefs *users, FrRef owner,
                   const FrLoopNode *loop, FrArena *scratch);

/* Adds an instruction to the block of `next`, just before it. */
FrRef fr_insert_before(FrFunc *fn, FrRef next, FrInst inst);
