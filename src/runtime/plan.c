#include "runtime/plan.h"

enum { WARP = 32, MOST_THREADS = 1024, MOST_GROUPS = 1 << 20 };

const char *const fr_size_class_names[] = {"group_size", "groups", "short_row", "many_rows"};

static int64_t least(int64_t x, int64_t y)
{
    return x < y ? x : y;
}

static int64_t round_group_size(const FrDeviceFacts *device, int64_t value)
{
    int64_t size = device->has_warps ? WARP : 1;
    while (size * 2 <= value)
        size *= 2;
    return size;
}

int64_t fr_size_limit(const FrDeviceFacts *device, FrSizeClass size_class)
{
    if (size_class == FR_SIZE_GROUP)
        return round_group_size(device, least(device->max_group_size, MOST_THREADS));
    return size_class == FR_SIZE_GROUPS ? least(device->max_groups, MOST_GROUPS) : INT64_MAX;
}

/* A CPU runs a group's threads in turn, so sharing a row among them gains little. */
int64_t fr_default_size(const FrDeviceFacts *device, FrSizeClass size_class)
{
    switch (size_class) {
    case FR_SIZE_GROUP:
        return device->is_gpu ? 256 : 64;
    case FR_SIZE_GROUPS:
        return device->compute_units * (device->is_gpu ? 16 : 8);
    case FR_SIZE_SHORT_ROW:
        return device->is_gpu ? 32 : 2048;
    default:
        return device->compute_units * 2;
    }
}

int64_t fr_rt_tunable(const FrTunable *tunable)
{
    const FrDeviceFacts *device = fr_device_facts(tunable->device);
    int64_t value = least(tunable->value, fr_size_limit(device, tunable->size_class));
    if (tunable->size_class == FR_SIZE_GROUPS)
        return value < 1 ? 1 : value;
    return tunable->size_class == FR_SIZE_GROUP ? round_group_size(device, value) : value;
}

static bool fits(const FrPlannedKernel *kernel, int64_t group_size)
{
    return group_size <= fr_program_group_size(kernel->program) &&
           group_size * kernel->local_bytes_per_thread <=
               fr_device_facts(kernel->plan->device)->local_bytes;
}

FrFault *fr_rt_launch_planned(FrPlannedKernel *kernel, int64_t groups, int64_t group_size,
                              const FrSlot *arguments)
{
    if (groups <= 0)
        return NULL;
    FrFault *fault = kernel->program ? NULL : kernel->plan->compile(kernel);
    if (fault)
        return fault;
    while (group_size > 1 && !fits(kernel, group_size)) {
        group_size /= 2;
        groups *= kernel->needs_all_threads ? 2 : 1;
    }
    kernel->launches++;
    FrLaunch launch = {{(uint32_t)groups, 1, 1},
                       {(uint32_t)group_size, 1, 1},
                       group_size * kernel->local_bytes_per_thread};
    fault = fr_device_launch(kernel->program, &launch, arguments);
    return fault || !kernel->may_fail ? fault : fr_device_synchronise(kernel->plan->device);
}

FrFault *fr_rt_transfer(FrTransfer *transfer, FrSlot *host, FrAddress device, int64_t size)
{
    transfer->count++;
    return transfer->is_write ? fr_device_write(transfer->device, device, host, size)
                              : fr_device_read(transfer->device, host, device, size);
}

FrFault *fr_rt_allocate_planned(const FrDevicePlan *plan, int64_t count, int64_t item_size,
                                int64_t is_zeroed, FrDeviceMemory **memory)
{
    FrFault *fault = fr_device_allocate(plan->device, count, item_size, memory);
    if (fault || !is_zeroed)
        return fault;
    fault = fr_device_fill(plan->device, (*memory)->address, &(char){0}, 1, count * item_size);
    if (fault)
        fr_rt_release(&(*memory)->owner);
    return fault;
}
