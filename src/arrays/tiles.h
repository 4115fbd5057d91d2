/* A source may prove at run time to be a column that is broadcast along the rows. Its item is then
 * repeated in a tile on the stack, and the vectorised loop runs a tile's length at a time. */
#pragma once

#include "arrays/nest.h"

/* If its innermost stride is either its item's size or 0, the bool that chooses; otherwise 0. */
FrRef fr_moves_by_one(const FrNest *n, const FrAccess *access);

void fr_give_tiles(FrNest *n);
/* At the start of a row. Gives how many items may be done at a time, or 0 if there are no tiles. */
FrRef fr_fill_tiles(const FrNest *n, FrRef length);
/* The nest from this item of the row on. */
FrNest fr_read_tiles(const FrNest *n, FrRef start);
