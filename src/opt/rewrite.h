/* What passes share to walk a function and change it in place. */
#pragma once

#include "ir/builder.h"
#include "ir/cfg.h"

/* Values that stand for others, until they are applied all at once. */
typedef struct {
    FrFunc *fn;
    FrRef *by;
    uint32_t count; /* instructions made later cannot be replaced */
} FrReplacements;

FrReplacements fr_new_replacements(FrFunc *fn, FrArena *scratch);
FrRef fr_resolve(const FrReplacements *r, FrRef ref);
void fr_resolve_operands(const FrReplacements *r, FrInst *inst);
/* Rewrites every operand, and takes the replaced instructions out of their blocks. */
void fr_apply_replacements(const FrReplacements *r);

/* Takes every other instruction out of its block. `kept` is by ref. */
void fr_keep_only(FrFunc *fn, const bool *kept);

/* Reachable blocks. Each is followed by those it dominates, and only back edges lead backwards. */
FrBlockIds fr_dominator_order(const FrCfg *cfg, FrArena *scratch);

uint32_t fr_count_phis(const FrFunc *fn, FrBlockId block);
bool fr_contains_op(const FrFunc *fn, FrOp op);
/* Whether this load or scalar operation could crash if it ran where it was not asked to. */
bool fr_may_trap(const FrFunc *fn, const FrInst *inst);
/* Whether it can run early, and more or less often than it was asked to. */
bool fr_is_harmless(const FrFunc *fn, const FrInst *inst);
/* Is it a CALL_C of this symbol? */
bool fr_calls(const FrInst *inst, const char *symbol);
/* Is it a CHECK that raises ZeroDivisionError? */
bool fr_is_division_check(const FrInst *inst);
bool fr_divides_integers(const FrInst *inst);
/* Is it a MATH that no instruction does? */
bool fr_calls_math(const FrInst *inst);

/* A block that is being built again, perhaps as several. */
typedef struct {
    FrBlockId id;
    FrBlock old;
} FrOpenBlock;

/* Takes away the block's instructions and successors. */
FrOpenBlock fr_open_block(FrFunc *fn, FrBlockId id);
/* Gives the terminator and the successors to `last`. */
void fr_close_block(FrFunc *fn, const FrOpenBlock *open, FrBlockId last);
