/* What tuples, lists, ranges and slices share with the rules around them. */
#pragma once

#include "lower/lowering.h"

/* The int64 length, or 0 if the type has none. */
FrRef fr_length(FrLowering *l, FrValue value);
/* An integer as a position in `extent` items, counted from the end if negative. */
FrRef fr_position(FrLowering *l, FrValue index, FrRef extent);
FrRef fr_is_within(FrLowering *l, FrRef position, FrRef extent);

/* Loops. The cursor is an int64 that counts from 0. */
FrValue fr_iterate(FrLowering *l, FrValue iterable);
FrValue fr_iterable_of(FrValue iterator);
FrRef fr_has_more(FrLowering *l, FrValue iterator, FrRef cursor);
/* The position is known to be in range. */
FrValue fr_item_at(FrLowering *l, FrValue iterable, FrRef position);
FrValue fr_unpack(FrLowering *l, FrValue iterable, uint32_t count);

FrValue fr_tuple_item_at(FrLowering *l, FrValue tuple, FrRef position);
/* `bounds` are the arguments of slice(). */
FrValue fr_slice_tuple(FrLowering *l, FrValue tuple, const FrValue *bounds, uint32_t nbounds);

enum { FR_START, FR_STOP, FR_STEP, FR_HAS_START, FR_HAS_STOP }; /* parts of ranges and slices */

FrRef fr_range_length(FrLowering *l, FrValue range);
FrValue fr_range_item(FrLowering *l, FrValue range, FrRef position);

typedef struct {
    FrRef start, length, step;
} FrSelection;

FrSelection fr_apply_slice(FrLowering *l, FrValue slice, FrRef extent);

/* A list of `length` zeroed records, each to be initialised once. */
FrValue fr_new_list(FrLowering *l, const FrType *type, FrRef length);
void fr_list_initialise(FrLowering *l, FrValue list, FrRef position, FrValue item);
FrValue fr_list_of(FrLowering *l, const FrValue *items, uint32_t count);
FrRef fr_list_length(FrLowering *l, FrValue list);
FrValue fr_list_item(FrLowering *l, FrValue list, FrRef position);
FrRef fr_list_records(FrLowering *l, FrValue list);
/* Says which area the loads and stores from `first` on touch. */
void fr_mark_accesses(FrLowering *l, FrRef first, int64_t area);
/* Makes what was just loaded from the list outlive its place there. */
FrValue fr_held(FrLowering *l, FrValue item, FrValue list);
