/* The CPU as a device. Its addresses are the host's, and its work is done when it is asked for. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/device_kind.h"

enum { ALIGNMENT = 128, MAX_GROUP_SIZE = 1024, LOCAL_BYTES = 48 << 10 };

static char *pointer_to(FrAddress address)
{
    return (FrSlot){.u64 = address}.pointer;
}

static FrFault *allocate(FrDevice *device, int64_t size, FrAddress *address)
{
    (void)device;
    void *memory;
    if (posix_memalign(&memory, ALIGNMENT, (size_t)size) == 0)
        *address = (uintptr_t)memory;
    return NULL;
}

static void release(FrDevice *device, FrAddress address)
{
    (void)device;
    free(pointer_to(address));
}

static FrFault *write_bytes(FrDevice *device, FrAddress to, const void *from, int64_t size)
{
    (void)device;
    memcpy(pointer_to(to), from, (size_t)size);
    return NULL;
}

static FrFault *read_bytes(FrDevice *device, void *to, FrAddress from, int64_t size)
{
    return write_bytes(device, (uintptr_t)to, pointer_to(from), size);
}

static FrFault *copy(FrDevice *device, FrAddress to, FrAddress from, int64_t size)
{
    return write_bytes(device, to, pointer_to(from), size);
}

static FrFault *synchronise(FrDevice *device)
{
    (void)device;
    return NULL;
}

FrFault *fr_open_cpu(FrDevice **device)
{
    static const FrDeviceOps ops = {allocate,           release,     write_bytes, read_bytes, copy,
                                    fr_fill_by_copying, synchronise, NULL};
    *device = calloc(1, sizeof **device);
    if (!*device)
        return fr_rt_out_of_memory();
    int64_t memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    (*device)->ops = &ops;
    (*device)->facts = (FrDeviceFacts){
        .kind = FR_DEVICE_CPU,
        .model = "CPU",
        .max_group_size = MAX_GROUP_SIZE,
        .max_groups = INT32_MAX,
        .local_bytes = LOCAL_BYTES,
        .compute_units = fr_rt_max_threads(),
        .memory_bytes = memory_bytes,
        .max_allocation_bytes = memory_bytes,
        .has_float64 = true,
        .has_atomics64 = true,
        .has_warps = true,
        .has_forward_progress = true,
    };
    return NULL;
}
