/* Who uses each value. */
#pragma once

#include "ir/ir.h"

/* By ref: the instructions that have it as an operand, once for each time. */
FrRefs *fr_find_users(const FrFunc *fn, FrArena *scratch);

/* Whether the instruction uses the owner without making it known to anything else. */
bool fr_only_accesses(const FrInst *user, FrRef owner);

/* Whether memory from this ALLOCATE is only read and written here, and so is of no further use once
 * it has been allocated again. */
bool fr_stays_local(const FrFunc *fn, const FrRefs *users, FrRef owner);

/* Adds an instruction to the block of `next`, just before it. */
FrRef fr_insert_before(FrFunc *fn, FrRef next, FrInst inst);
