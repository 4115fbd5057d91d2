/* The loops that run a sink over its space, and the evaluation of its stream inside them. */
#pragma once

#include "ir/builder.h"
#include "opt/streams.h"

/* How a VIEW or an IOTA moves through the space. Axes are in loop order, outermost first. */
typedef struct {
    FrRef ref, owner;
    const FrType *array; /* NULL for an IOTA */
    FrRef cursor;        /* a pointer or an index, moved along the loops that are open */
    FrRef *strides;      /* 0 where it is broadcast */
    FrRef step;          /* or 0: the innermost stride, where `strides` has only the likely one */
    FrRef *is_dense;     /* bools: from this axis inwards it covers the space with no gap */
    FrRef tile; /* or 0: stack memory to repeat its item in, if it proves to be broadcast along rows
                 */
} FrAccess;

typedef struct FrNest FrNest;

/* Runs the innermost loop over [start, stop), updating `state`. */
typedef void FrRow(FrNest *n, FrRef start, FrRef stop, FrRef *state);
/* Takes the item at one point, where the accesses' cursors now are. */
typedef void FrPoint(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state);

struct FrNest {
    FrBuilder *b;
    FrArena *scratch;
    const FrInst *sink;
    FrStream stream;
    uint32_t rank;  /* at least 1 */
    uint32_t *axes; /* the space's, by loop. An axis with a constant extent of 1 has no loop. */
    FrRef *extents;
    FrRef count;               /* of points */
    FR_VEC(FrAccess) accesses; /* the outputs come first */
    uint32_t noutputs;

    /* From the sink. */
    FrRow *row;
    FrPoint *point;
    uint32_t nstate;
    const void *context;

    /* From fr_plan_loops. */
    FrRef is_flat; /* bool: the innermost loop covers the whole space */
    FrRef is_unit; /* bool: the innermost strides that are not constants are the items' sizes */
};

/* The loops follow the memory's order, but for the axes in the set `innermost`. */
FrNest fr_describe_nest(FrBuilder *b, const FrInst *sink, uint64_t innermost, FrArena *scratch);
/* Whether the loop runs along one of this set of the space's axes. */
bool fr_runs_along(const FrNest *n, uint32_t axis, uint64_t axes);
/* The part of the nest in [start, stop) on this axis. */
FrNest fr_slice_nest(const FrNest *n, uint32_t axis, FrRef start, FrRef stop);

/* Once the accesses are final. */
void fr_plan_loops(FrNest *n);
FrRef fr_has_unit_strides(const FrNest *n);

/* Work is shared out along the outermost axis, or over all points if the nest is flat. */
FrRef fr_nest_length(const FrNest *n);
enum { FR_MAX_NEST_CHUNKS = 256 };
/* Into how many parts to cut the nest along an axis of this length, of `least` or more each. */
FrRef fr_count_chunks(const FrNest *n, FrRef length, int64_t least);

/* The first loops of a nest, left open around the rest. */
typedef struct {
    FrLoop *loops;
    uint32_t depth;
    FrNest inner;
} FrOuterLoops;

FrOuterLoops fr_begin_outer_loops(const FrNest *n, uint32_t depth);
void fr_end_outer_loops(const FrOuterLoops *outer);

/* The stream's item, where the cursors are. */
const FrRef *fr_evaluate_nest(const FrNest *n, FrFlags flags);
/* An item's parts, where the outputs' cursors are. */
FrRef *fr_load_outputs(const FrNest *n, FrFlags flags);
void fr_store_outputs(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state);

/* A loop that carries the nest's state. */
FrLoop fr_begin_nest_loop(const FrNest *n, FrRef start, FrRef stop, FrRef *state);
void fr_end_nest_loop(const FrNest *n, const FrLoop *loop, FrRef *state, FrFlags flags);

void fr_emit_loops(FrNest *n, FrRef start, FrRef stop, FrRef *state);
/* The usual FrRow: a loop that can be vectorised, a strided one, or a choice between them. */
void fr_emit_row(FrNest *n, FrRef start, FrRef stop, FrRef *state);

/* A copy of the nest with its cursors `index` steps along the axis. */
FrNest fr_advance_nest(const FrNest *n, uint32_t axis, FrRef index, bool is_unit);
int64_t fr_unit_stride(const FrAccess *access);

static inline FrFlags fr_access_flags(const FrAccess *access)
{
    return access->array->is_unaligned ? FR_UNALIGNED : 0;
}

/* A nest without state may give NULL for it, which memcpy does not allow. */
static inline void fr_take_carried(const FrNest *n, const FrLoop *loop, FrRef *state)
{
    for (uint32_t i = 0; i < n->nstate; i++)
        state[i] = loop->carried[i];
}
