#pragma once

#include "base/notes.h"
#include "runtime/plan.h"

/* Notes each kernel and each transfer at its line. */
void fr_note_plan(const FrDevicePlan *plan, FrNotes *notes);
