/* The items of arrays of strings and of bytes. They are stored as records are, but are values. */
#pragma once

#include "lower/lowering.h"

/* Whether fr_fit_text takes a value of type `from` for `to`. */
bool fr_fits_as_text(const FrType *from, const FrType *to);
/* A copy of a string or an item, cut or padded to the length of `type`. */
FrValue fr_fit_text(FrLowering *l, FrValue text, const FrType *type);
/* An item without its padding. The string shares its memory. */
FrValue fr_string_in(FrLowering *l, FrValue item);
