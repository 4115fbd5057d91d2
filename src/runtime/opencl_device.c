/* Finding and opening an OpenCL device. They are numbered across platforms, in the loader's order.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/opencl_api.h"

enum {
    DEVICE_NOT_FOUND = -1,
    PLATFORM_NOT_FOUND = -1001,
    TYPE_GPU = 1 << 2,
    TYPES_WITH_A_COMPILER = 1 << 1 | TYPE_GPU | 1 << 3,
    CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,
    CONTEXT_PLATFORM = 0x1084,
    DEVICE_TYPE = 0x1000,
    MAX_COMPUTE_UNITS = 0x1002,
    MAX_WORK_GROUP_SIZE = 0x1004,
    MAX_MEM_ALLOC_SIZE = 0x1010,
    SINGLE_FP_CONFIG = 0x101B,
    GLOBAL_MEM_SIZE = 0x101F,
    LOCAL_MEM_SIZE = 0x1023,
    DEVICE_NAME = 0x102B,
    EXTENSIONS = 0x1030,
};

enum {
    MAX_LISTED = 64,
    MAX_GROUP_SIZE = 1024,
    MAX_LOCAL_BYTES = 1 << 30,
    RESERVED_LOCAL_BYTES = 256, /* for barriers that count, and for alignment */
};

#define MAX_ALLOCATION_BYTES ((int64_t)1 << 38)

static int64_t at_most(int64_t value, int64_t limit)
{
    return value < limit ? value : limit;
}

static FrFault *no_such_device(int64_t index, int64_t count)
{
    if (count == 0)
        return fr_device_fault("LookupError",
                               "there is no OpenCL device: install a driver, such as your GPU "
                               "maker's or PoCL");
    return fr_device_fault("LookupError",
                           "there is no opencl:%" PRId64 "; the last is opencl:%" PRId64, index,
                           count - 1);
}

static FrFault *find(FrClDevice *device, int64_t index, FrCl *platform)
{
    FrCl platforms[MAX_LISTED], ids[MAX_LISTED];
    uint32_t nplatforms = 0;
    int32_t status = device->api->GetPlatformIDs(MAX_LISTED, platforms, &nplatforms);
    if (status != 0 && status != PLATFORM_NOT_FOUND)
        return fr_cl_check("OpenCL", "GetPlatformIDs", status);
    int64_t seen = 0;
    for (int64_t i = 0; i < at_most(nplatforms, MAX_LISTED); i++) {
        uint32_t count = 0;
        status =
            device->api->GetDeviceIDs(platforms[i], TYPES_WITH_A_COMPILER, MAX_LISTED, ids, &count);
        if (status == DEVICE_NOT_FOUND)
            continue;
        if (status != 0)
            return fr_cl_check("OpenCL", "GetDeviceIDs", status);
        if (index - seen < at_most(count, MAX_LISTED)) {
            *platform = platforms[i];
            device->id = ids[index - seen];
            return NULL;
        }
        seen += at_most(count, MAX_LISTED);
    }
    return no_such_device(index, seen);
}

/* These two do nothing once *status is a failure. Narrow numbers are the start of a slot. */
static int64_t ask_number(const FrClDevice *device, uint32_t what, int32_t *status)
{
    FrSlot answer = {0};
    if (*status == 0)
        *status = device->api->GetDeviceInfo(device->id, what, sizeof answer, &answer, NULL);
    return answer.i64;
}

/* From malloc, or NULL. */
static char *ask_text(const FrClDevice *device, uint32_t what, int32_t *status)
{
    size_t size = 0;
    if (*status == 0)
        *status = device->api->GetDeviceInfo(device->id, what, 0, NULL, &size);
    char *text = *status == 0 ? calloc(size + 1, 1) : NULL;
    if (text)
        *status = device->api->GetDeviceInfo(device->id, what, size, text, NULL);
    return text;
}

static FrFault *learn_facts(FrClDevice *device)
{
    int32_t status = 0;
    FrDeviceFacts *facts = &device->base.facts;
    *facts = (FrDeviceFacts){.kind = FR_DEVICE_OPENCL, .model = device->model};
    facts->is_gpu = ask_number(device, DEVICE_TYPE, &status) & TYPE_GPU;
    facts->compute_units = ask_number(device, MAX_COMPUTE_UNITS, &status);
    facts->max_group_size =
        at_most(ask_number(device, MAX_WORK_GROUP_SIZE, &status), MAX_GROUP_SIZE);
    facts->max_groups = INT32_MAX;
    facts->local_bytes = at_most(ask_number(device, LOCAL_MEM_SIZE, &status), MAX_LOCAL_BYTES) -
                         RESERVED_LOCAL_BYTES;
    facts->memory_bytes = ask_number(device, GLOBAL_MEM_SIZE, &status);
    facts->max_allocation_bytes =
        at_most(ask_number(device, MAX_MEM_ALLOC_SIZE, &status), MAX_ALLOCATION_BYTES);
    device->can_round_float32 =
        ask_number(device, SINGLE_FP_CONFIG, &status) & CORRECTLY_ROUNDED_DIVIDE_SQRT;

    char *model = ask_text(device, DEVICE_NAME, &status);
    char *extensions = ask_text(device, EXTENSIONS, &status);
    FrFault *fault = fr_cl_check("OpenCL", "GetDeviceInfo", status);
    if (model && extensions) {
        strncpy(device->model, model, sizeof device->model - 1);
        facts->has_float64 = strstr(extensions, "cl_khr_fp64");
        facts->has_atomics64 = strstr(extensions, "cl_khr_int64_base_atomics");
    } else if (!fault) {
        fault = fr_rt_out_of_memory();
    }
    free(model);
    free(extensions);
    return fault;
}

static FrFault *create_queue(FrClDevice *device, FrCl platform)
{
    int32_t status;
    intptr_t properties[] = {CONTEXT_PLATFORM, (intptr_t)platform, 0};
    device->context = device->api->CreateContext(properties, 1, &device->id, NULL, NULL, &status);
    if (status != 0)
        return fr_cl_check(device->model, "CreateContext", status);
    device->queue = device->api->CreateCommandQueue(device->context, device->id, 0, &status);
    if (status != 0)
        device->api->ReleaseContext(device->context);
    return fr_cl_check(device->model, "CreateCommandQueue", status);
}

FrFault *fr_open_opencl(int64_t index, FrDevice **opened)
{
    FrClDevice *device = calloc(1, sizeof *device);
    if (!device)
        return fr_rt_out_of_memory();
    device->base.ops = &fr_opencl_ops;
    FrCl platform = NULL;
    FrFault *fault = fr_load_opencl_api(&device->api);
    fault = fault ? fault : find(device, index, &platform);
    fault = fault ? fault : learn_facts(device);
    fault = fault ? fault : create_queue(device, platform);
    if (fault)
        free(device);
    else
        *opened = &device->base;
    return fault;
}
