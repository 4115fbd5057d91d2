/* What follows from a type's definition. Private to this folder. */
#pragma once

#include "types/type.h"

const char *fr_spell_type(FrArena *arena, const FrType *type);

/* Fills nparts, nowners, parts, is_extent and record_slots. */
void fr_lay_out_parts(FrArena *arena, FrType *type);
