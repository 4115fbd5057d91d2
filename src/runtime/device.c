/* The open devices, and the checks that are the same for all of them. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/cuda_device.h"
#include "runtime/device_kind.h"

enum { MAX_INDEX_DIGITS = 6 };

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static FrDevice *open_devices;
static struct {
    bool is_chosen;
    char *library, *libdevice;
} cuda;

FrFault *fr_device_fault(const char *builtin, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message;
    int size = vasprintf(&message, format, args);
    va_end(args);
    if (size < 0)
        return fr_rt_out_of_memory();
    return fr_rt_add_detail(&(FrFault){.builtin = builtin}, message);
}

/* Forking */

static void before_fork(void)
{
    pthread_mutex_lock(&opening);
    fr_lock_pools();
}

static void after_fork(void)
{
    fr_unlock_pools();
    pthread_mutex_unlock(&opening);
}

static void in_child(void)
{
    for (FrDevice *device = open_devices; device; device = device->next)
        device->is_lost = device->facts.kind != FR_DEVICE_CPU;
    after_fork();
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, in_child);
}

FrFault *fr_check_device(const FrDevice *device)
{
    if (!device->is_lost)
        return NULL;
    return fr_device_fault("RuntimeError",
                           "%s was opened before this process was forked, and cannot be used in "
                           "it; start processes with 'spawn'",
                           device->name);
}

/* Opening */

/* The N of "prefixN", or -1. Leading zeros would give one device two names. */
static int64_t index_after(const char *prefix, const char *name)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return -1;
    const char *digits = name + strlen(prefix);
    size_t count = strspn(digits, "0123456789");
    if (count == 0 || count > MAX_INDEX_DIGITS || digits[count] || (count > 1 && *digits == '0'))
        return -1;
    return strtol(digits, NULL, 10);
}

static FrFault *open_new(const char *name, FrDevice **device)
{
    int64_t gpu = index_after("cuda:", name), opencl = index_after("opencl:", name);
    if (opencl >= 0)
        return fr_open_opencl(opencl, device);
    if (gpu >= 0 && cuda.library)
        return fr_open_cuda(cuda.library, gpu, device);
    if (strcmp(name, "cpu") == 0 || (gpu == 0 && cuda.is_chosen))
        return fr_open_cpu(device);
    if (gpu >= 0)
        return fr_device_fault("LookupError", "there is no %s", name);
    return fr_device_fault("ValueError", "a device is 'cpu', 'cuda:N' or 'opencl:N', not '%s'",
                           name);
}

FrFault *fr_open_device(const char *name, FrDevice **found)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&opening);
    FrDevice *device = open_devices;
    while (device && strcmp(device->name, name) != 0)
        device = device->next;
    FrFault *fault = device ? NULL : open_new(name, &device);
    if (device && !device->facts.name) {
        (void)snprintf(device->name, sizeof device->name, "%s", name);
        device->facts.name = device->name;
        device->next = open_devices;
        open_devices = device;
    }
    pthread_mutex_unlock(&opening);
    *found = device;
    return fault;
}

FrFault *fr_choose_cuda(const char *library, const char *libdevice)
{
    pthread_mutex_lock(&opening);
    if (!cuda.is_chosen) {
        free(cuda.library);
        free(cuda.libdevice);
        cuda.library = library ? strdup(library) : NULL;
        cuda.libdevice = libdevice ? strdup(libdevice) : NULL;
        cuda.is_chosen = (cuda.library || !library) && (cuda.libdevice || !libdevice);
    }
    FrFault *fault = cuda.is_chosen ? NULL : fr_rt_out_of_memory();
    pthread_mutex_unlock(&opening);
    return fault;
}

const char *fr_cuda_libdevice(void)
{
    return cuda.libdevice;
}

const FrDeviceFacts *fr_device_facts(const FrDevice *device)
{
    return &device->facts;
}

/* Streams */

static _Thread_local FrStreamScope scope;

const FrStreamScope *fr_stream_scope(void)
{
    return &scope;
}

FrStreamScope fr_enter_stream(uint64_t stream)
{
    enum { LEGACY = 1 }; /* the default stream's other handle */
    static _Atomic uint64_t nscopes;
    FrStreamScope outer = scope;
    scope = stream > LEGACY ? (FrStreamScope){stream, ++nscopes} : (FrStreamScope){0};
    return outer;
}

void fr_leave_stream(FrStreamScope outer)
{
    scope = outer;
}

/* Memory */

bool fr_trim_devices(void)
{
    bool had_any = false;
    pthread_mutex_lock(&opening);
    for (FrDevice *device = open_devices; device; device = device->next)
        had_any |= fr_device_trim(device);
    pthread_mutex_unlock(&opening);
    return had_any;
}

FrFault *fr_device_write(FrDevice *device, FrAddress to, const void *from, int64_t size)
{
    FrFault *fault = fr_check_device(device);
    return fault || size <= 0 ? fault : device->ops->write(device, to, from, size);
}

FrFault *fr_device_read(FrDevice *device, void *to, FrAddress from, int64_t size)
{
    FrFault *fault = fr_check_device(device);
    return fault || size <= 0 ? fault : device->ops->read(device, to, from, size);
}

FrFault *fr_device_copy(FrDevice *device, FrAddress to, FrAddress from, int64_t size)
{
    FrFault *fault = fr_check_device(device);
    return fault || size <= 0 ? fault : device->ops->copy(device, to, from, size);
}

FrFault *fr_fill_by_copying(FrDevice *device, FrAddress to, const void *item, int64_t item_size,
                            int64_t count)
{
    FrFault *fault = device->ops->write(device, to, item, item_size);
    for (int64_t done = item_size, size = item_size * count; done < size && !fault; done *= 2)
        fault = device->ops->copy(device, to + (uint64_t)done, to,
                                  done < size - done ? done : size - done);
    return fault;
}

FrFault *fr_device_fill(FrDevice *device, FrAddress to, const void *item, int64_t item_size,
                        int64_t count)
{
    if (item_size < 1 || item_size > 16 || (item_size & (item_size - 1)))
        return fr_device_fault("ValueError", "a device cannot fill with items of %" PRId64 " bytes",
                               item_size);
    FrFault *fault = fr_check_device(device);
    return fault || count <= 0 ? fault : device->ops->fill(device, to, item, item_size, count);
}

FrFault *fr_device_synchronise(FrDevice *device)
{
    FrFault *fault = fr_check_device(device);
    return fault ? fault : device->ops->synchronise(device);
}

/* Programs */

static FrFault *require(const FrDeviceProgram *program, const char *what, int64_t count,
                        int64_t least, int64_t most)
{
    if (count >= least && count <= most)
        return NULL;
    return fr_device_fault("ValueError",
                           "%s() is launched with %" PRId64 " %s, and %s allows it from %" PRId64
                           " to %" PRId64,
                           program->name, count, what, program->device->name, least, most);
}

static FrFault *check_launch(const FrDeviceProgram *program, const FrLaunch *launch)
{
    const FrDeviceFacts *facts = &program->device->facts;
    FrFault *fault = fr_check_device(program->device);
    int64_t threads = 1;
    for (int axis = 0; axis < 3 && !fault; axis++) {
        threads *= launch->block[axis];
        fault = require(program, "threads in a group", threads, 1, program->max_group_size);
        if (!fault)
            fault = require(program, "groups along an axis", launch->grid[axis], 0,
                            axis ? UINT16_MAX : facts->max_groups);
    }
    if (fault)
        return fault;
    return require(program, "bytes of dynamic shared memory", launch->dynamic_shared_bytes, 0,
                   facts->local_bytes - program->static_local_bytes);
}

FrFault *fr_device_launch(FrDeviceProgram *program, const FrLaunch *launch, const FrSlot *arguments)
{
    if (!launch->grid[0] || !launch->grid[1] || !launch->grid[2])
        return NULL;
    FrFault *fault = check_launch(program, launch);
    return fault ? fault : program->launch(program, launch, arguments);
}

FrFault *fr_recorded_fault(const FrDeviceProgram *program, const FrFaultSites *sites,
                           const FrSlot *record)
{
    if (record[0].u64 > sites->n)
        return fr_device_fault("RuntimeError", "%s() wrote outside its arrays", program->name);
    return fr_rt_fault(sites->at[record[0].u64 - 1], record + 1, sites->record_slots - 1, 0);
}

int64_t fr_program_group_size(const FrDeviceProgram *program)
{
    return program->max_group_size;
}

void fr_unload_device_program(FrDeviceProgram *program)
{
    if (program && !program->device->is_lost)
        program->unload(program);
}
