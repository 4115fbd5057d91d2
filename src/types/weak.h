/* Python's own numbers under promotion="numpy", which take the precision of what they meet.
 *
 * A weak type has the parts of its `plain` type. Literal numbers count as weak. */
#pragma once

#include "types/type.h"

/* Is it a weak number, or a tuple of nothing else? */
bool fr_is_weak(const FrType *type);

/* The weak form of a number type that Python has a class for; any other type as it is. */
const FrType *fr_weak_type(const FrType *type);
/* Without weakness, in tuples too. Literals stay. */
const FrType *fr_strong_type(const FrType *type);
/* Without literals, in tuples too. Literal numbers become weak. */
const FrType *fr_weak_parameter(const FrType *type);

/* NumPy's result_type of two numbers, except that integers stay integers. */
const FrType *fr_promote_weakly(const FrType *a, const FrType *b);

/* As fr_unify. A weak integer takes a narrower integer type only if it is known to fit. */
const FrType *fr_unify_weakly(const FrType *a, const FrType *b);
