/* One interface to every device, for compiled host code and for the extension. Any thread may call
 * it, without the GIL. A function that can fail gives a fault, or NULL.
 *
 * A device does its work in the order in which it was asked for, possibly after the call returns.
 * The launch of a kernel that has a CHECK waits for it and gives its fault, since the next kernel
 * must not run on what a failed one left undone. */
#pragma once

#include "runtime/runtime.h"

typedef struct FrDevice FrDevice;               /* lasts as long as the process */
typedef struct FrDeviceProgram FrDeviceProgram; /* one kernel; driver/device_program.h makes it */

/* Host code may add offsets to it, but only the device can follow it. 0 is null. */
typedef uint64_t FrAddress;

typedef enum { FR_DEVICE_CPU, FR_DEVICE_CUDA, FR_DEVICE_OPENCL } FrDeviceKind;

typedef struct {
    FrDeviceKind kind; /* what runs its kernels: without a GPU, "cuda:0" may be FR_DEVICE_CPU */
    const char *name;  /* as "opencl:0" */
    const char *model; /* its maker's name for it */
    int64_t max_group_size;
    int64_t max_groups; /* along the first axis of a grid */
    int64_t local_bytes;
    int64_t compute_units;
    int64_t memory_bytes, max_allocation_bytes;
    bool is_gpu;
    bool has_float64;
    bool has_atomics64;
    bool has_warps;            /* WARP and FR_LANE */
    bool has_forward_progress; /* a group may wait for one that started before it */
} FrDeviceFacts;

typedef struct {
    uint32_t grid[3], block[3];
    int64_t dynamic_shared_bytes;
} FrLaunch;

/* The places where a kernel can fail. Its record starts as zeros; the first thread to fail sets the
 * first slot to one more than the index of its site, and the others to the site's values. */
typedef struct {
    const FrFault **at;
    uint32_t n, capacity;
    int64_t record_slots;
} FrFaultSites;

/* An owner of kind FR_OWNS_DEVICE_MEMORY. Its last release returns it to its device's pool, which
 * is safe while work that uses it is pending. */
typedef struct {
    FrOwner owner;
    FrAddress address; /* never 0; aligned to 128 bytes */
    FrDevice *device;
} FrDeviceMemory;

/* `name` is "cpu", "cuda:N" or "opencl:N". The same name always gives the same device. */
FrFault *fr_open_device(const char *name, FrDevice **found);
/* Says what "cuda:N" is: a GPU of the driver `library`, or if that is NULL the CPU, as "cuda:0".
 * ferrule.cuda calls it when it looks for GPUs. `libdevice` may be NULL. The first call decides. */
FrFault *fr_choose_cuda(const char *library, const char *libdevice);
const FrDeviceFacts *fr_device_facts(const FrDevice *device);

/* Until it is left, this thread's work on a GPU goes on that CUDA stream instead of the default
 * one, and waits are for it alone. Each gives or takes the scope that was there before. */
typedef struct {
    uint64_t stream;
    uint64_t serial; /* tells one scope from another; 0 outside any */
} FrStreamScope;

FrStreamScope fr_enter_stream(uint64_t stream);
void fr_leave_stream(FrStreamScope outer);

/* The memory has one reference. If the device is full, the pool is emptied and it is asked again;
 * then the fault is a MemoryError that names the device and the size. */
FrFault *fr_device_allocate(FrDevice *device, int64_t count, int64_t item_size,
                            FrDeviceMemory **memory);
/* Give what the pool holds back to the device, and say whether that was anything. */
bool fr_device_trim(FrDevice *device);
bool fr_trim_devices(void);

/* Sizes are in bytes, and may be 0. These two have finished with the host's memory on return. */
FrFault *fr_device_write(FrDevice *device, FrAddress to, const void *from, int64_t size);
FrFault *fr_device_read(FrDevice *device, void *to, FrAddress from, int64_t size);
/* The ranges do not overlap. */
FrFault *fr_device_copy(FrDevice *device, FrAddress to, FrAddress from, int64_t size);
/* Stores `count` copies of the host's `item`, of 1, 2, 4, 8 or 16 bytes. */
FrFault *fr_device_fill(FrDevice *device, FrAddress to, const void *item, int64_t item_size,
                        int64_t count);

/* `arguments` has a slot for each of the kernel's parameters, with an FrAddress for each pointer,
 * and is not needed after the call. A grid without groups does nothing. A launch beyond the limits
 * of the device or the program is a ValueError. */
FrFault *fr_device_launch(FrDeviceProgram *program, const FrLaunch *launch,
                          const FrSlot *arguments);
/* May be less than the device's, for a kernel that needs many registers. */
int64_t fr_program_group_size(const FrDeviceProgram *program);
/* Waits for all work on the device. */
FrFault *fr_device_synchronise(FrDevice *device);

/* Its launches may be pending. Call it before the unit's lasting arena is freed. Accepts NULL. */
void fr_unload_device_program(FrDeviceProgram *program);
