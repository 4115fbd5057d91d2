/* The state of fusion, and the questions that it asks about each producer. */
#pragma once

#include "opt/alias.h"
#include "opt/streams.h"

enum { FR_MAX_READERS = 3 };

/* A REDUCE that is to skip items, in place of reading the view that they were compacted into. */
typedef struct {
    FrRef reader, view, selected;
} FrSkip;

/* A window that is to give way to the stream of its temporary's FILL. */
typedef struct {
    FrRef fill, window;
} FrOpening;

/* What a round of fusion may do. Chains come first, so that later rounds see all that repeating one
 * would cost. */
typedef enum { FR_FUSE_CHAINS, FR_FUSE_REPEATS, FR_FUSE_WINDOWS, FR_FUSE_CHECKS } FrFusionRound;

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrAliases aliases;
    FrRefs *users;     /* by ref */
    uint32_t *visitor; /* by ref: the search that last came here */
    uint32_t nsearches;
    uint32_t *position; /* by ref, in its block */
    bool *is_kept;      /* by ref */
    FR_VEC(FrSkip) skips;
    FR_VEC(FrOpening) openings;
    FrRefs checked_first; /* FILLs */
    FrFusionRound round;
} FrFuser;

typedef struct {
    FrRef ref, view;
    const FrInst *fill;
    FrStream stream;
    FrRefs readers;
    bool is_too_deep; /* in some reader's stream */
} FrProducer;

/* NULL if it can be fused. */
const char *fr_why_unfused(const FrFuser *f, const FrProducer *p);
uint32_t fr_max_readers(const FrFuser *f, const FrProducer *p);
/* Whether it shows if the producer runs after the sink has written. */
bool fr_outputs_matter(const FrFuser *f, const FrProducer *p, const FrInst *sink);
bool fr_is_cheap_stream(const FrStream *stream);
bool fr_compacts(const FrFunc *fn, const FrInst *sink);
