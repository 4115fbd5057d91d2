/* Appends instructions to a block, folding what it can on the way. */
#pragma once

#include "ir/ir.h"

typedef struct {
    FrFunc *fn;
    FrBlockId block;
    FrSpan span;
    FrFlags fastmath; /* given to every operation on floats */
} FrBuilder;

/* An existing value that equals `inst`, or 0. It may add constants, and nothing else. */
FrRef fr_fold(FrFunc *fn, const FrInst *inst);

/* Takes op, flags, type, operands and imm from `inst`. A CHECK that cannot fail gives 0. */
FrRef fr_emit(FrBuilder *b, FrInst inst);

#define FR_ARGS(...) \
    .args = (FrRef[]){__VA_ARGS__}, .nargs = sizeof((FrRef[]){__VA_ARGS__}) / sizeof(FrRef)
#define FR_EMIT(b, id, result, ...) \
    fr_emit(b, (FrInst){.op = FR_OP_##id, .type = (result), __VA_ARGS__})

/* The result has x's type, or is bool for a comparison. */
FrRef fr_binary(FrBuilder *b, FrOp op, FrRef x, FrRef y);
/* With a constant of x's type. */
FrRef fr_binary_int(FrBuilder *b, FrOp op, FrRef x, int64_t y);
/* Signed arithmetic that is known not to wrap. */
FrRef fr_exact(FrBuilder *b, FrOp op, FrRef x, FrRef y);
FrRef fr_not(FrBuilder *b, FrRef condition);
FrRef fr_select(FrBuilder *b, FrRef condition, FrRef if_true, FrRef if_false);
FrRef fr_convert(FrBuilder *b, FrRef x, const FrType *type);
/* A number in every lane; see ir/lanes.h. */
FrRef fr_splat(FrBuilder *b, FrRef x);
FrRef fr_bounded(FrBuilder *b, FrRef x, FrRef low, FrRef high);
FrRef fr_offset(FrBuilder *b, FrRef pointer, FrRef index, FrRef stride);
FrRef fr_offset_bytes(FrBuilder *b, FrRef pointer, int64_t bytes);
FrRef fr_stack(FrBuilder *b, int64_t nslots);

static inline FrRef fr_i64(FrBuilder *b, int64_t value)
{
    return fr_int(b->fn, fr_int64, value);
}

/* Slot `index` of memory that needs no owner. */
FrRef fr_load_slot(FrBuilder *b, FrRef slots, int64_t index, const FrType *type, FrFlags flags);
void fr_store_slot(FrBuilder *b, FrRef slots, int64_t index, FrRef value);

/* The parts of an item in an array's memory. A record is referred to, and copied by a store. */
void fr_load_item(FrBuilder *b, const FrType *item, FrRef owner, FrRef pointer, FrFlags flags,
                  FrRef *parts);
void fr_store_item(FrBuilder *b, const FrType *item, FrRef owner, FrRef pointer, FrFlags flags,
                   const FrRef *parts);

/* These end the block, and leave b->block as it is. */
FrRef fr_jump(FrBuilder *b, FrBlockId to);
FrRef fr_branch(FrBuilder *b, FrRef condition, FrBlockId if_true, FrBlockId if_false);
/* Returns a null fault. */
void fr_return_success(FrBuilder *b);

/* Takes the terminator off a block and gives it, so that building goes on before it. */
FrRef fr_reopen(FrBuilder *b, FrBlockId id);

/* Building goes on where the condition holds. Gives the block where it does not. */
FrBlockId fr_begin_if(FrBuilder *b, FrRef condition);
/* The same with a given block for where it does not. */
void fr_go_on_if(FrBuilder *b, FrRef condition, FrBlockId otherwise);
/* The same for code that is nearly always skipped, and runs unless `is_usual`. */
FrBlockId fr_begin_rare(FrBuilder *b, FrRef is_usual);
/* Jumps to that block, and goes on in it. */
void fr_end_if(FrBuilder *b, FrBlockId after);
/* A phi in the builder's block, which has two predecessors. */
FrRef fr_merge(FrBuilder *b, FrRef first, FrRef second);

/* for (index = start; index < stop; index++), carrying values from one iteration to the next. */
typedef struct {
    FrBlockId header, exit;
    FrRef index;
    FrRef *carried; /* at the top of an iteration, and after the loop */
    uint32_t ncarried;
    FrRef cursor;
    FrRef step; /* 1, unless it is changed before the loop ends */
} FrLoop;

FrLoop fr_begin_loop(FrBuilder *b, FrRef start, FrRef stop, const FrRef *initial, uint32_t count);
/* `flags` go on the back edge. Building goes on after the loop. */
void fr_end_loop(FrBuilder *b, const FrLoop *loop, const FrRef *next, FrFlags flags);

/* Shares [0, count) among `nchunks` >= 1 chunks; building goes on inside one. */
typedef struct {
    FrRef chunk, start, stop;
    FrBlockId after;
} FrFork;

/* What that would give one chunk, with no FORK. */
FrFork fr_share_out(FrBuilder *b, FrRef count, FrRef nchunks, FrRef chunk);
FrFork fr_begin_fork(FrBuilder *b, FrRef count, FrRef nchunks);
void fr_end_fork(FrBuilder *b, const FrFork *fork);
