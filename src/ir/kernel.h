/* A kernel as scalar IR: the program of one thread, the same for a GPU and for the CPU.
 *
 * It has been through every pass up to, and not including, outlining and reference counts. So
 * CHECK and PROPAGATE are still there; nothing allocates, and every owner is null. */
#pragma once

#include "ir/ir.h"
#include "runtime/device.h"

enum { FR_WARP_SIZE = 32 };

typedef enum {
    FR_THREAD_X,
    FR_THREAD_Y,
    FR_THREAD_Z,
    FR_BLOCK_X,
    FR_BLOCK_Y,
    FR_BLOCK_Z,
    FR_BLOCK_SIZE_X,
    FR_BLOCK_SIZE_Y,
    FR_BLOCK_SIZE_Z,
    FR_GRID_SIZE_X,
    FR_GRID_SIZE_Y,
    FR_GRID_SIZE_Z,
    FR_LANE,
    FR_DYNAMIC_SHARED_BYTES,
} FrCoordinate;

/* One for each place that makes a shared array, however often that place is inlined. */
typedef struct FrShared {
    int64_t offset; /* among the kernel's static shared memory; a multiple of `alignment` */
    int64_t size;   /* 0 stands for the dynamic shared memory */
    int64_t alignment;
} FrShared;

/* On 32-bit and 64-bit integers and floats. */
typedef enum {
    FR_ATOMIC_ADD,
    FR_ATOMIC_AND,
    FR_ATOMIC_OR,
    FR_ATOMIC_XOR,
    FR_ATOMIC_MIN, /* floats: a NaN in memory stays, and a NaN operand changes nothing */
    FR_ATOMIC_MAX,
    FR_ATOMIC_NANMIN, /* floats: a NaN loses on either side */
    FR_ATOMIC_NANMAX,
    FR_ATOMIC_INCREMENT, /* unsigned: old >= value ? 0 : old + 1 */
    FR_ATOMIC_DECREMENT, /* unsigned: old == 0 || old > value ? value : old - 1 */
    FR_ATOMIC_EXCHANGE,
    FR_ATOMIC_COMPARE_EXCHANGE,
} FrAtomic;

typedef enum { FR_SCOPE_BLOCK, FR_SCOPE_DEVICE, FR_SCOPE_SYSTEM } FrScope;

typedef enum {
    FR_BARRIER_BLOCK,
    FR_BARRIER_COUNT, /* these three take a bool, and give an int32 */
    FR_BARRIER_ALL,
    FR_BARRIER_ANY,
    FR_BARRIER_GRID,
} FrBarrier;

/* The first operand is a uint32 mask of lanes, except for FR_WARP_ACTIVE, which has none. */
typedef enum {
    FR_WARP_SYNC,
    FR_WARP_ACTIVE,        /* gives uint32 */
    FR_WARP_SHUFFLE_INDEX, /* these four take a 32-bit or 64-bit value and an int32 */
    FR_WARP_SHUFFLE_UP,
    FR_WARP_SHUFFLE_DOWN,
    FR_WARP_SHUFFLE_XOR,
    FR_WARP_ALL, /* these three take a bool, and give a bool */
    FR_WARP_ANY,
    FR_WARP_SAME,
    FR_WARP_BALLOT,    /* takes a bool, and gives uint32 */
    FR_WARP_MATCH_ANY, /* these two take a 32-bit or 64-bit integer, and give uint32 */
    FR_WARP_MATCH_ALL, /* the mask if all agree, else 0 */
} FrWarp;

/* The unit's first function is the kernel. Its parameters are the parts of the arguments, without
 * the owners, and it returns a null fault. Any other function is recursive, and neither waits for
 * threads nor asks for coordinates or shared memory. */
typedef struct {
    FrUnit *unit;
    int64_t static_shared_bytes;
    bool syncs_grid;
    bool is_debug; /* accesses are bounds-checked already; the CPU also looks for races */
    bool has_line_info;
    bool is_callee; /* a device function, to be listed; it first takes a pointer for its result */
    int32_t max_registers;                        /* 0 for no limit, as are the next two */
    int32_t max_block_threads, min_blocks_per_sm; /* launch bounds */
    FrNotes *notes;                               /* only while a report is being made */
} FrKernel;

/* For messages. It lasts as long as the code. */
static inline const char *fr_kernel_name(const FrKernel *kernel)
{
    const FrSource *source = kernel->unit->funcs.at[0]->source;
    return source ? source->function : "kernel";
}
