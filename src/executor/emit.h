/* From pieces to the function that runs a block: the state that the emitter's files share. The new
 * code is built in the kernel's own function, so that constants and symbols need no copies. */
#pragma once

#include "executor/block.h"
#include "executor/homes.h"
#include "ir/builder.h"

typedef struct {
    FrBlockIds blocks;  /* its head first */
    FrBlockId start;    /* in the new code */
    bool loses_threads; /* in step: some may exit here while others go on */
} FrPiece;

typedef struct {
    const FrKernel *kernel;
    FrCpuKernel *result;
    FrFunc *fn;
    FrArena *scratch;
    FrPieces cuts;
    FrHomes homes;
    FR_VEC(FrPiece) pieces;
    uint32_t *number; /* by head */

    FrBuilder b; /* outside the loops over threads */
    FrRef block; /* the FrThreadBlock */
    FrRef shared, columns, capacity;
    FrRef coordinates[FR_DYNAMIC_SHARED_BYTES + 1];
    /* By the kernel's ref. A varying value is good only while its stamp is the piece's. */
    FrRef *values;
    const FrPiece **stamps;
    FrBlockId *copies; /* by the kernel's block */
} FrBlockEmitter;

/* The body of a loop over threads. */
typedef struct {
    FrBlockEmitter *e;
    const FrPiece *piece;
    FrBuilder top; /* where values from other pieces are fetched */
    FrBuilder b;
    FrBlockId latch;
    FrBlockIds survivors;     /* where a piece that loses threads is left by the others */
    FrRef position[3], index; /* int64s */
    FrRefs kept;              /* the kernel's values, defined so far, that have columns */
} FrThreadEmitter;

/* cpu.c */
FrRef fr_uniform_value(FrBlockEmitter *e, FrRef ref);
FrRef fr_block_field(FrBlockEmitter *e, FrBuilder *b, size_t offset, const FrType *type);

/* threads.c. Emits the piece's loop at e->b, unless its threads have nothing to do. */
void fr_emit_thread_loop(FrBlockEmitter *e, const FrPiece *piece);

/* effects.c. `copy` is `original` with its new operands. */
FrRef fr_emit_in_thread(FrThreadEmitter *t, const FrInst *original, FrInst copy);
/* For the kernel's recursive functions, which are not cut into pieces. */
void fr_expand_prints(FrUnit *unit, FrFunc *callee);

/* guards.c */
typedef struct {
    FrRef x; /* earlier refs are defined outside the loop */
    FrRef start, stop;
    FrBlockId body, latch;
    FrBlockIds survivors; /* to reach one of these blocks is to do something */
} FrThreadRange;

/* Turns tests of x that skip the whole body into bounds, which are worked out at `before`. */
void fr_narrow_to_guards(FrBuilder *before, FrThreadRange *range);
