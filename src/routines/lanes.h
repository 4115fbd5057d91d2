/* An array's lanes: its items along some axes, at each point of the others in C order. */
#pragma once

#include "routines/loops.h"
#include "types/type.h"

typedef struct {
    char *data; /* of the current lane */
    int64_t count, length, item_size;
    bool is_dense; /* a lane's items are adjacent and aligned */
    int64_t nouter, ninner;
    struct FrLaneAxis {
        int64_t extent, stride, at;
    } outer[FR_MAX_RANK], inner[FR_MAX_RANK];
} FrLanes;

/* `axes` has a bit for each axis that the lanes run along. */
void fr_find_lanes(FrLanes *lanes, char *data, const int64_t *layout, int64_t ndim, int64_t axes,
                   int64_t item_size);
void fr_next_lane(FrLanes *lanes);
/* Copies the current lane to adjacent items, or back from them. */
void fr_read_lane(const FrLanes *lanes, char *items);
void fr_write_lane(const FrLanes *lanes, char *items);
