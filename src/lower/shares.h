/* A prange loop's reductions of arrays, in a form that a device can run. The iterations are cut
 * into shares, each of which reduces into its own row of a table, and the rows are then folded. */
#pragma once

#include "lower/array.h"
#include "lower/carried.h"

typedef struct {
    FrReduction reduction;
    FrValue total; /* before the loop */
    FrArray table;
    FrArray row; /* of the share being lowered, in the total's shape */
} FrRowTable;

typedef FR_VEC(FrRowTable) FrRowTables;

/* Allocates them, and gives the number of shares, which is at least 1. */
FrRef fr_allocate_tables(FrLowering *l, const FrRowTables *tables, FrRef niterations);
/* Gives the share's row, set to the identity. */
FrValue fr_begin_row(FrLowering *l, FrRowTable *table, FrRef share);
/* Where an iteration leaves a new array in the header's `phi`, stores it in the row instead. */
void fr_keep_in_row(FrLowering *l, const FrRowTable *table, FrValue phi, FrBlockId header);
/* Gives what all the shares add to the total. */
FrValue fr_fold_table(FrLowering *l, const FrRowTable *table);
