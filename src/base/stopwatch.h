/* Where a compilation's CPU time goes. */
#pragma once

typedef enum {
    FR_PHASE_TYPING, /* with the front end */
    FR_PHASE_LOWERING,
    FR_PHASE_PASSES, /* with the making of LLVM's IR */
    FR_PHASE_LLVM,
    FR_PHASE_CODEGEN,
    FR_PHASE_LINKING,
    FR_PHASE_COUNT,
} FrPhase;

typedef struct {
    double last;
    double seconds[FR_PHASE_COUNT];
} FrStopwatch;

/* Seconds since some fixed time. */
double fr_now(void);

/* Goes on from now, keeping what has been counted. Both do nothing to a NULL watch. */
void fr_start_watch(FrStopwatch *watch);
/* Adds the time since the last lap, or the start, to `phase`. */
void fr_lap(FrStopwatch *watch, FrPhase phase);
