/* promotion="numpy". Weak types exist only between the operations of the user's function: each
 * operand is given the type that NumPy would choose, so rules and the prelude never see one. */
#pragma once

#include "lower/lowering.h"

/* What is left to do to an operation's result. */
typedef struct {
    bool is_pythons;        /* the interpreter would give Python's own numbers */
    const FrType *narrowed; /* or NULL: what NumPy gives where the rule gives something wider */
    const FrType *iterable; /* or NULL: what the result is an item of */
} FrPromotion;

/* Converts `args` in place. */
FrPromotion fr_promote_operands(FrLowering *l, const FrInst *inst, FrValue *args);
FrValue fr_promote_result(FrLowering *l, FrPromotion promotion, FrValue result);

/* Forgets that numbers in it are weak. */
FrValue fr_strong_value(FrValue value);
