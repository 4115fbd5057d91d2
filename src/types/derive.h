/* From a definition to a type. Private to this folder. */
#pragma once

#include "types/type.h"

/* The one type with this definition, whose arrays and texts are only borrowed. */
const FrType *fr_intern_type(const FrType *definition);

/* Fills all the derived fields. */
void fr_derive_type(FrArena *arena, FrType *type);

const char *fr_spell_type(FrArena *arena, const FrType *type);

/* Fills nparts, nowners, parts, is_extent and record_slots. */
void fr_lay_out_parts(FrArena *arena, FrType *type);
