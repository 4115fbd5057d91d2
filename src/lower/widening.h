/* Notes on where float32 became float64. */
#pragma once

#include "lower/body.h"

/* After `ref` of the typed function has been lowered to the instructions from `first` on. */
void fr_note_widening(const FrBody *body, FrRef ref, FrRef first);
