/* How types combine and convert. */
#pragma once

#include "types/type.h"

/* The number type that holds both: NumPy's promote_types, except that integers stay integers.
 * uint64 with a non-negative literal is uint64, and with any other signed type int64. */
const FrType *fr_promote(const FrType *a, const FrType *b);

/* The type of a variable that is `a` on one path and `b` on another; NULL if there is none.
 * Equal literals stay literal. None makes an optional. Tuples and optionals unify inside. Arrays
 * of one item type and rank lose layout, writability or alignment. An open container takes the
 * other's type. Slices gain a step. Ranges promote their item and keep is_prange if both have it.
 */
const FrType *fr_unify(const FrType *a, const FrType *b);

/* Could they be one type once what is open in them is decided? */
bool fr_may_become(const FrType *a, const FrType *b);
/* Functions that are known at compile time unify to a choice, and give way to a function type.
 * This gives the tuple of those that a known function or a choice can be. */
const FrType *fr_functions_in(const FrType *known);
/* The tuple's count if the item is not in it. */
uint32_t fr_position_among(const FrType *tuple, const FrType *item);

typedef const FrType *FrUnifier(const FrType *a, const FrType *b);
/* Unifies two tuples item by item. */
const FrType *fr_unify_items(const FrType *a, const FrType *b, FrUnifier *unify);

/* Best first. */
typedef enum { FR_EXACT, FR_PROMOTES, FR_SAFE, FR_UNSAFE, FR_NO_CONVERSION } FrConversion;

/* How well a value of type `from` serves where `to` is declared. */
FrConversion fr_conversion(const FrType *from, const FrType *to);
/* Would converting drop a fraction or an imaginary part, or make a bool of a number? A container
 * refuses such an item, since it would silently differ from what Python's holds. */
bool fr_loses_kind(const FrType *from, const FrType *to);
