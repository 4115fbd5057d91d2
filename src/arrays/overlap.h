/* Tests, made at run time, of how a FILL's sources lie against its destination. */
#pragma once

#include "arrays/nest.h"

/* Its cursor, as an int64. */
FrRef fr_address_of(const FrNest *n, const FrAccess *access);

/* These give bools. */
/* Some point does not just read the item that it then writes. */
FrRef fr_strays_from(const FrNest *n, const FrAccess *source, const FrAccess *destination);
/* It strays, and the two may share memory. */
FrRef fr_overlaps(const FrNest *n, const FrAccess *source, const FrAccess *destination);
/* The loops visit the destination's items at rising addresses. */
FrRef fr_rises(const FrNest *n);

/* In fill_in_order.c: does without a temporary, or raises the sink's fault. */
void fr_fill_on_device(FrNest *n, FrRef may_clash);
