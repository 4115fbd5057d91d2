/* Type inference with branch pruning. */
#pragma once

#include "lower/typed.h"

/* One outermost request. Zero it, and end it even if memory ran out. */
typedef struct {
    FrArena arena;
    struct FrInference *innermost;
    FR_VEC(FrTyped *) unsettled; /* in a recursion whose result types may still change */
    uint32_t nfunctions;         /* of the user's, typed so far */
    uint32_t epoch;              /* counts those changes */
} FrTypingSession;

/* Types the function and all that it calls. False leaves the reason in typed->error. */
bool fr_infer(FrTypingSession *session, FrTyped *typed);
void fr_end_session(FrTypingSession *session);
