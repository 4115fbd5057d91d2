/* Building and launching an OpenCL kernel. */
#include <pthread.h>
#include <stdlib.h>

#include "runtime/opencl.h"
#include "runtime/opencl_api.h"

enum { BUILD_LOG = 0x1183, KERNEL_WORK_GROUP_SIZE = 0x11B0 };
enum { CONSTANTS, RECORD, LOCAL_MEMORY, DYNAMIC_BYTES, FIRST_PARAM };

enum {
    LOCAL_GRANULE = 16,
    /* A driver for the CPU keeps a whole group's private memory on one thread's stack. */
    GROUP_PRIVATE_BYTES = 1 << 20,
};

typedef struct {
    FrDeviceProgram base;
    FrOpenClKernel kernel; /* without its source and constants */
    FrCl program, entry;
    FrDeviceMemory *constants, *record;
    pthread_mutex_t lock; /* for the entry's arguments, and the record */
} Program;

static FrClDevice *device_of(const Program *program)
{
    return (FrClDevice *)program->base.device;
}

static FrFault *set_argument(const Program *program, uint32_t index, size_t size, const void *value)
{
    return FR_CL(device_of(program), SetKernelArg, program->entry, index, size, value);
}

/* Launching */

/* An array without items may have any address, and gets no buffer. */
static FrFault *set_pointer(const Program *program, uint32_t index, FrAddress address)
{
    FrClPlace place = fr_cl_locate(device_of(program), address);
    FrFault *fault = set_argument(program, index, sizeof(FrCl), (const void *)&place.buffer);
    return fault ? fault : set_argument(program, index + 1, sizeof place.offset, &place.offset);
}

static FrFault *set_arguments(const Program *program, const FrLaunch *launch,
                              const FrSlot *arguments)
{
    int32_t dynamic_bytes = (int32_t)launch->dynamic_shared_bytes;
    size_t local_bytes = (size_t)(program->base.static_local_bytes + dynamic_bytes);
    FrFault *fault = set_argument(program, LOCAL_MEMORY,
                                  (local_bytes / LOCAL_GRANULE + 1) * LOCAL_GRANULE, NULL);
    if (!fault)
        fault = set_argument(program, DYNAMIC_BYTES, sizeof dynamic_bytes, &dynamic_bytes);
    for (uint32_t i = 0, index = FIRST_PARAM; i < program->kernel.params.n && !fault; i++) {
        FrOpenClParam param = program->kernel.params.at[i];
        fault = param.size ? set_argument(program, index, param.size, &arguments[param.slot])
                           : set_pointer(program, index, arguments[param.slot].u64);
        index += param.size ? 1 : 2;
    }
    return fault;
}

static FrFault *enqueue(const Program *program, const FrLaunch *launch)
{
    const FrClDevice *device = device_of(program);
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = launch->block[axis];
        global[axis] = local[axis] * launch->grid[axis];
    }
    FrFault *fault = FR_CL(device, EnqueueNDRangeKernel, device->queue, program->entry, 3, NULL,
                           global, local, FR_NO_EVENTS);
    return fault ? fault : FR_CL(device, Flush, device->queue);
}

static FrFault *clear_record(const Program *program)
{
    return fr_device_fill(program->base.device, program->record->address, &(FrSlot){0},
                          sizeof(FrSlot), program->kernel.sites.record_slots);
}

static FrFault *take_fault(const Program *program)
{
    FrSlot record[program->kernel.sites.record_slots];
    FrFault *fault = fr_device_read(program->base.device, record, program->record->address,
                                    (int64_t)sizeof record);
    if (fault || record[0].u64 == 0)
        return fault;
    fault = clear_record(program);
    return fault ? fault : fr_recorded_fault(&program->base, &program->kernel.sites, record);
}

static FrFault *launch_program(FrDeviceProgram *base, const FrLaunch *launch,
                               const FrSlot *arguments)
{
    Program *program = (Program *)base;
    pthread_mutex_lock(&program->lock);
    FrFault *fault = set_arguments(program, launch, arguments);
    fault = fault ? fault : enqueue(program, launch);
    if (!fault && program->record)
        fault = take_fault(program);
    pthread_mutex_unlock(&program->lock);
    return fault;
}

/* Loading */

static void unload(FrDeviceProgram *base)
{
    Program *program = (Program *)base;
    const FrClApi *api = device_of(program)->api;
    /* Pending launches hold on to these. */
    if (program->entry)
        api->ReleaseKernel(program->entry);
    if (program->program)
        api->ReleaseProgram(program->program);
    fr_rt_release((FrOwner *)program->constants);
    fr_rt_release((FrOwner *)program->record);
    pthread_mutex_destroy(&program->lock);
    free(program);
}

static FrFault *failed_build(const Program *program, int32_t status)
{
    const FrClDevice *device = device_of(program);
    size_t size = 0;
    char *log = NULL;
    if (!device->api->GetProgramBuildInfo(program->program, device->id, BUILD_LOG, 0, NULL, &size))
        log = calloc(size + 1, 1);
    bool has_log = log && !device->api->GetProgramBuildInfo(program->program, device->id, BUILD_LOG,
                                                            size, log, NULL);
    FrFault *fault = fr_device_fault("RuntimeError", "%s (%s) could not build %s(), status %d:\n%s",
                                     device->base.name, device->model, program->base.name, status,
                                     has_log ? log : "its compiler left no log");
    free(log);
    return fault;
}

static FrFault *build(Program *program, const char *source)
{
    const FrClDevice *device = device_of(program);
    const FrClApi *api = device->api;
    int32_t status;
    program->program = api->CreateProgramWithSource(device->context, 1, &source, NULL, &status);
    if (status != 0)
        return fr_cl_check(device->base.name, "CreateProgramWithSource", status);
    const char *options = device->can_round_float32
                              ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                              : "-cl-std=CL1.2 -w";
    status = api->BuildProgram(program->program, 1, &device->id, options, NULL, NULL);
    if (status != 0)
        return failed_build(program, status);
    program->entry = api->CreateKernel(program->program, FR_OPENCL_ENTRY, &status);
    return fr_cl_check(device->base.name, "CreateKernel", status);
}

static FrFault *limit_groups(Program *program)
{
    const FrClDevice *device = device_of(program);
    size_t size = 0;
    FrFault *fault = FR_CL(device, GetKernelWorkGroupInfo, program->entry, device->id,
                           KERNEL_WORK_GROUP_SIZE, sizeof size, &size, NULL);
    int64_t *limit = &program->base.max_group_size;
    *limit = (int64_t)size < *limit ? (int64_t)size : *limit;
    while (!device->base.facts.is_gpu && *limit > 1 &&
           *limit * program->kernel.private_bytes > GROUP_PRIVATE_BYTES)
        *limit /= 2;
    return fault;
}

/* Leaves *memory NULL for a size of 0. */
static FrFault *attach(const Program *program, uint32_t index, int64_t size,
                       FrDeviceMemory **memory)
{
    FrFault *fault = size ? fr_device_allocate(program->base.device, size, 1, memory) : NULL;
    FrCl buffer = *memory ? fr_cl_locate(device_of(program), (*memory)->address).buffer : NULL;
    return fault ? fault : set_argument(program, index, sizeof(FrCl), (const void *)&buffer);
}

static FrFault *attach_buffers(Program *program, const FrOpenClKernel *kernel)
{
    FrFault *fault = attach(program, CONSTANTS, kernel->constant_bytes, &program->constants);
    if (program->constants && !fault)
        fault = fr_device_write(program->base.device, program->constants->address,
                                kernel->constants, kernel->constant_bytes);
    if (!fault)
        fault = attach(program, RECORD, kernel->sites.record_slots * (int64_t)sizeof(FrSlot),
                       &program->record);
    return program->record && !fault ? clear_record(program) : fault;
}

FrFault *fr_load_opencl(FrDevice *device, const FrOpenClKernel *kernel, FrDeviceProgram **loaded)
{
    Program *program = malloc(sizeof *program);
    if (!program)
        return fr_rt_out_of_memory();
    *program = (Program){
        .base = {device, kernel->name, device->facts.max_group_size, kernel->static_local_bytes,
                 launch_program, unload},
        .kernel = *kernel,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    FrFault *fault = build(program, kernel->source);
    fault = fault ? fault : limit_groups(program);
    fault = fault ? fault : attach_buffers(program, kernel);
    if (fault)
        unload(&program->base);
    else
        *loaded = &program->base;
    return fault;
}
