/* Turns reads and writes of variables into pruned SSA, once the whole graph is known. */
#pragma once

#include "ir/ir.h"

typedef struct FrDef FrDef;

/* A zeroed struct is an unnamed variable, which is never checked for being set. */
typedef struct {
    const char *name;
    FrBlockIds written_in;
    bool crosses_blocks;
    FrDef *current;
} FrVariable;

typedef struct FrSsa FrSsa;

FrSsa *fr_ssa_begin(FrArena *scratch, FrFunc *fn);

/* These act at the present end of `block`. Until fr_ssa_finish, the result of a read or a merge is
 * a stand-in: it may be an operand, but it is not an instruction. */
FrRef fr_ssa_read(FrSsa *ssa, FrBlockId block, FrVariable *variable, FrSpan span);
void fr_ssa_write(FrSsa *ssa, FrBlockId block, FrVariable *variable, FrRef value);
void fr_ssa_unset(FrSsa *ssa, FrBlockId block, FrVariable *variable);
/* One value for each predecessor. */
FrRef fr_ssa_merge(FrSsa *ssa, FrBlockId block, const FrRef *values, FrSpan span);

bool fr_ssa_is_stand_in(FrRef ref);

/* Every block must be reachable. The host's booleans serve as the flags of unset variables. */
void fr_ssa_finish(FrSsa *ssa, void *host_false, void *host_true);
