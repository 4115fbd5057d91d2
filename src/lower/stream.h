/* Building streams and the bodies of parallel operations. */
#pragma once

#include "lower/array.h"

/* The flags that say where a sink runs, and whether threads may share it. */
FrFlags fr_threading(const FrLowering *l);
FrRef fr_view_of(FrLowering *l, const FrArray *array);

/* Redirects the builder into a new body until it is ended. */
typedef struct {
    FrBuilder outer;
    bool was_in_task;
    FrRefs operands;
} FrOpenBody;

FrOpenBody fr_begin_body(FrLowering *l);
FrFunc *fr_end_body(FrLowering *l, const FrOpenBody *body, FrValue result);
/* These add an operand to a MAP, and give it as the body sees it. */
FrValue fr_take_stream(FrLowering *l, FrOpenBody *body, FrRef stream);
FrValue fr_take_whole(FrLowering *l, FrOpenBody *body, FrValue value);
/* 0 if the body failed. */
FrRef fr_end_map(FrLowering *l, const FrOpenBody *body, FrValue item);

/* The space that some arrays broadcast to. It starts zeroed. */
typedef struct {
    unsigned ndim;
    FrRef shape[FR_MAX_RANK];
    bool has_fortran, has_other;
} FrExtents;

void fr_broadcast(FrLowering *l, FrExtents *space, const FrArray *array);

static inline FrLayout fr_layout_for(const FrExtents *space)
{
    return space->has_fortran && !space->has_other ? FR_LAYOUT_F : FR_LAYOUT_C;
}
