/* Device memory that is kept for reuse. A device works in order, so the next owner's work cannot
 * overtake the last one's. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/blocks.h"
#include "runtime/device_kind.h"

enum {
    SMALLEST_BLOCK = 256,
    STEP_BITS = 2,   /* four sizes for each power of two */
    SPARE_SHARE = 4, /* the pool keeps at most this fraction of the device, and the last block */
};

typedef struct FrSpare {
    FrAddress address;
    int64_t size;
    unsigned size_class;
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

static Block *take_spare(FrDevicePool *pool, unsigned size_class)
{
    fr_lock_pools();
    Block *block = pool->spare[size_class];
    if (block) {
        pool->spare[size_class] = block->next;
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
        for (Block *block; (block = take_spare(&device->pool, size_class)); had_any = true)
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
    *taken = take_spare(&device->pool, wanted.size_class);
    if (*taken)
        return NULL;
    Block *block = malloc(sizeof *block);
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

FrFault *fr_rt_device_allocate(FrDevice *device, int64_t count, int64_t item_size,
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
    owner->block = block;
    owner->memory.address = block->address;
    owner->memory.device = device;
    *memory = &owner->memory;
    return NULL;
}
