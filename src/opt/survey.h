/* Notes that are read off the IR between passes. Each needs a unit with notes, for any target. */
#pragma once

#include "ir/ir.h"

/* After lowering: lets the passes write to the unit's notes. */
void fr_begin_survey(const FrUnit *unit);

/* After fusion: what runs as one loop, and what does not. */
void fr_survey_fusion(const FrUnit *unit);

/* Before outlining and reference counts: allocations, and the checks that can end a loop. */
void fr_survey_memory(const FrUnit *unit);
/* At the same stage, on the CPU. */
void fr_survey_threads(const FrUnit *unit);

/* Last: moves the notes in prelude functions that were not inlined to the user's calls. */
void fr_end_survey(const FrUnit *unit);
