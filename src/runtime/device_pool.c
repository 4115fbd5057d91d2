/* Device memory that is kept for reuse. A block serves only the stream that it was made for,
 * which works in order, so the next owner's work cannot overtake the last one's. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/blocks.h"
#include "runtime/device_kind.h"

enum {
    SMALLEST_BLOCK = 256,
    STEP_BITS = 2,     /* four sizes for each power of two */
    SPARE_SHARE = 4,   /* the pool keeps at most this fraction of the device, and the last block */
    MOST_PASSED = 256, /* blocks of other streams, which may be gone, before one is given back */
    PER_THREAD = 2,    /* the handle that stands for another stream in each thread */
};

typedef struct FrSpare {
    FrAddress address;
    int64_t size;
    unsigned size_class;
    uint64_t stream;
    uint64_t scope; /* that it was taken in */
    bool has_left;  /* it outlived that scope, so other streams may have used it */
    struct FrSpare *next;
} Block;

typedef struct {
    FrDeviceMemory memory;
    Block *block;
} Owner;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void fr_lock_pools(void)
{
    pthread_mutex_lock(&lock);
}

void fr_unlock_pools(void)
{
    pthread_mutex_unlock(&lock);
}

/* For a size that the device allows. */
static Block block_for(const FrDevice *device, int64_t size)
{
    uint64_t last = (uint64_t)(size < SMALLEST_BLOCK ? SMALLEST_BLOCK : size) - 1;
    unsigned shift = 63 - (unsigned)__builtin_clzll(last) - STEP_BITS;
    int64_t rounded = (int64_t)((last >> shift) + 1) << shift;
    int64_t most = device->facts.max_allocation_bytes;
    return (Block){
        .size = rounded < most ? rounded : most,
        .size_class = (shift << STEP_BITS) + (unsigned)(last >> shift),
    };
}

static uint64_t stream_for(const FrDevice *device)
{
    const FrStreamScope *scope = fr_stream_scope();
    if (!device->ops->follow_others)
        return 0;
    return scope->stream == PER_THREAD ? (uintptr_t)scope : scope->stream;
}

/* The first of the stream's, unless it lies behind `most_passed` others; then the next there is. */
static Block *take_spare(FrDevicePool *pool, unsigned size_class, uint64_t stream, int most_passed)
{
    fr_lock_pools();
    Block **link = &pool->spare[size_class];
    for (int passed = 0; *link && (*link)->stream != stream && passed < most_passed; passed++)
        link = &(*link)->next;
    Block *block = *link;
    if (block) {
        *link = block->next;
        pool->spare_bytes -= block->size;
    }
    fr_unlock_pools();
    return block;
}

/* False, and no change, if that would be more than the device has. Drivers promise memory that they
 * do not have, and fail at its first use. */
static bool account(FrDevice *device, int64_t change)
{
    fr_lock_pools();
    bool fits = change <= device->facts.memory_bytes - device->pool.taken_bytes;
    device->pool.taken_bytes += fits ? change : 0;
    fr_unlock_pools();
    return fits;
}

static void give_back(FrDevice *device, Block *block)
{
    if (!device->is_lost)
        device->ops->free(device, block->address);
    account(device, -block->size);
    free(block);
}

bool fr_device_trim(FrDevice *device)
{
    bool had_any = false;
    for (unsigned size_class = 0; size_class < FR_POOL_CLASSES; size_class++)
        for (Block *block; (block = take_spare(&device->pool, size_class, 0, 0)); had_any = true)
            give_back(device, block);
    return had_any;
}

static void keep_spare(FrDevice *device, Block *block)
{
    FrDevicePool *pool = &device->pool;
    fr_lock_pools();
    bool is_full = pool->spare_bytes > device->facts.memory_bytes / SPARE_SHARE;
    fr_unlock_pools();
    if (is_full)
        fr_device_trim(device);
    fr_lock_pools();
    block->next = pool->spare[block->size_class];
    pool->spare[block->size_class] = block;
    pool->spare_bytes += block->size;
    fr_unlock_pools();
}

/* A block that was cut to its exact size cannot serve its class. */
void fr_return_to_pool(FrDeviceMemory *memory)
{
    Block *block = ((Owner *)memory)->block;
    block->has_left = block->stream && block->scope != fr_stream_scope()->serial;
    if (block->size == block_for(memory->device, block->size).size)
        keep_spare(memory->device, block);
    else
        give_back(memory->device, block);
}

static FrFault *ask_device(FrDevice *device, Block *block)
{
    if (!account(device, block->size))
        return NULL;
    FrFault *fault = device->ops->allocate(device, block->size, &block->address);
    if (!block->address)
        account(device, -block->size);
    return fault;
}

static FrFault *exhausted(FrDevice *device, int64_t size)
{
    fr_lock_pools();
    int64_t taken = device->pool.taken_bytes;
    fr_unlock_pools();
    return fr_device_fault("MemoryError",
                           "%s is out of memory: %" PRId64 " bytes were asked for, and %" PRId64
                           " of its %" PRId64 " are in use",
                           device->name, size, taken, device->facts.memory_bytes);
}

static FrFault *fill_block(FrDevice *device, int64_t size, Block *block)
{
    FrFault *fault = ask_device(device, block);
    if (fault || block->address)
        return fault;
    fr_device_trim(device);
    /* Pending work holds on to what was given back. */
    fault = device->ops->synchronise(device);
    block->size = size;
    fault = fault ? fault : ask_device(device, block);
    return fault || block->address ? fault : exhausted(device, size);
}

static FrFault *take_block(FrDevice *device, int64_t size, Block **taken)
{
    Block wanted = block_for(device, size);
    wanted.stream = stream_for(device);
    Block *block = take_spare(&device->pool, wanted.size_class, wanted.stream, MOST_PASSED);
    if (block && block->stream == wanted.stream) {
        FrFault *fault = block->has_left ? device->ops->follow_others(device) : NULL;
        if (fault)
            give_back(device, block);
        else
            *taken = block;
        return fault;
    }
    if (block)
        give_back(device, block);
    block = malloc(sizeof *block);
    if (!block)
        return fr_rt_out_of_memory();
    *block = wanted;
    FrFault *fault = fill_block(device, size ? size : 1, block);
    if (fault)
        free(block);
    else
        *taken = block;
    return fault;
}

FrFault *fr_device_allocate(FrDevice *device, int64_t count, int64_t item_size,
                            FrDeviceMemory **memory)
{
    *memory = NULL;
    int64_t size;
    if (count < 0 || item_size < 0 || __builtin_mul_overflow(count, item_size, &size) ||
        size > device->facts.max_allocation_bytes)
        return fr_device_fault("MemoryError",
                               "%s is out of memory: %.0f bytes were asked for, and an array there "
                               "has at most %" PRId64,
                               device->name, (double)count * (double)item_size,
                               device->facts.max_allocation_bytes);
    Block *block = NULL;
    FrFault *fault = fr_check_device(device);
    fault = fault ? fault : take_block(device, size, &block);
    if (!block)
        return fault;
    Owner *owner = (Owner *)fr_new_owner(FR_OWNS_DEVICE_MEMORY, sizeof(Owner), false);
    if (!owner) {
        give_back(device, block);
        return fr_rt_out_of_memory();
    }
    block->scope = fr_stream_scope()->serial;
    owner->block = block;
    owner->memory.address = block->address;
    owner->memory.device = device;
    *memory = &owner->memory;
    return NULL;
}
