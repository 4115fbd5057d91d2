/* A kernel, cut into pieces that each become a loop over a block's threads.
 *
 * A piece is the blocks that its head reaches without passing another head. It has one way in. A
 * barrier or warp operation is the first instruction of a head. */
#pragma once

#include "ir/cfg.h"
#include "ir/kernel.h"

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrCfg cfg;
    uint32_t nrefs, nblocks; /* of the kernel; what is emitted comes after */
    FrRefs local_arrays;

    bool *is_head;   /* by block */
    FrBlockId *head; /* by block: that of its piece */
    /* By block: where a spinning loop lets other threads have a turn, what it polls with. */
    FrRef *spins_on;
    /* By block: on a back edge to be unrolled, and in a loop of its piece that is not. */
    bool *unrolls, *is_in_loop;
    /* By ref: a value or branch that is worked out once for the whole block of threads. */
    bool *is_uniform;

    /* All live threads run the same pieces in the same order. Otherwise each has a state. */
    bool is_in_step;
    /* In step, by block: the one way on from here out of the piece, or 0 if threads only exit. */
    uint32_t *way_on;
} FrPieces;

/* pieces.c. It also splits the kernel's blocks and edges. */
FrPieces fr_cut_kernel(const FrKernel *kernel, FrArena *scratch);
/* The barrier or warp operation that starts the block, or NULL. */
const FrInst *fr_sync_at(const FrFunc *fn, FrBlockId id);
bool fr_is_thread_coordinate(const FrInst *inst);

/* prepare.c */
void fr_prepare_for_cuts(FrFunc *fn, FrArena *scratch);

/* loops.c: how to run the kernel's own loops. `inside` is by block. */
bool fr_is_loop_header(const FrPieces *p, FrBlockId id);

/* A loop whose header tests phi + offset < limit, where phi goes up by one from `start`. */
typedef struct {
    FrRef phi, start, limit;
    int64_t offset;
} FrLoopCount;

bool fr_is_counted(const FrPieces *p, FrBlockId header, const bool *inside, FrLoopCount *counter);
/* If it may go round until another thread acts, an atomic or a fence in it; otherwise 0. */
FrRef fr_spins_on(const FrPieces *p, FrBlockId header, const bool *inside);
/* How many instructions it is when it and its inner loops are unrolled; INT32_MAX if unknown. */
int64_t fr_unrolled_size(const FrPieces *p, FrBlockId header, const bool *inside);

typedef enum {
    FR_SCATTERED,   /* or it has effects that keep it from being vectorised */
    FR_SAME_PLACES, /* neighbouring threads read the same items, or none */
    FR_NEIGHBOURING,
} FrAccessPattern;

/* By ref: by how much it is likely to grow from one thread to the next. */
int64_t *fr_guess_slopes(const FrPieces *p);
FrAccessPattern fr_access_pattern(const FrPieces *p, const int64_t *slopes, const bool *inside);

/* peel.c. A kind of barrier for threads in step. It takes an int64 from each, and gives the least.
 */
enum { FR_BARRIER_LEAST = -1 };

bool fr_can_peel(const FrPieces *p, FrBlockId header, const bool *inside);
/* Puts before the loop a copy of it for the iterations that every live thread runs. */
void fr_peel_common_iterations(const FrPieces *p, FrBlockId header, const bool *inside);
