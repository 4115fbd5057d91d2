/* What rules do with open types. Only inference meets them; infer/open.c describes them. */
#pragma once

#include "lower/lowering.h"

/* One of the types that later use decides for the operation that is being evaluated. */
const FrType *fr_late_type(FrLowering *l, uint32_t index);
/* The two are one type, so each tells the other what its open parts are. */
void fr_match_open(FrLowering *l, const FrType *a, const FrType *b);
/* Converts to or from a container that is open, or to an open type itself. May decline. */
FrValue fr_cast_open(FrLowering *l, FrValue value, const FrType *type);
/* Stands for an item of an open type that is read from its container. */
FrValue fr_read_open(FrLowering *l, const FrType *item);
FrValue fr_refuse_open_type(FrLowering *l);

/* Does what `from_later_use` asked for, if a callee returned that. */
FrValue fr_honour_later_use(FrLowering *l, FrValue result);
