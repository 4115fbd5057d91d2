/* A window is another VIEW of a temporary: a slice or a reshape. What is seen through it can be
 * computed from the same windows on the temporary's sources. */
#pragma once

#include "opt/streams.h"

/* The VIEWs of a new array that `fill` writes whole, apart from the one that it writes. None if the
 * array has any other use, or if some window has no counterpart on the sources. */
FrRefs fr_find_windows(FrFunc *fn, const FrRefs *users, const FrInst *fill, FrArena *scratch);

/* Whether it may show an item more than once. */
bool fr_may_repeat_items(const FrFunc *fn, FrRef window);

/* A stream of the window's items, made just before the window. */
FrRef fr_seen_through(FrFunc *fn, const FrInst *fill, FrRef window, FrArena *scratch);
