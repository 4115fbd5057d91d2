/* A GPU behind the interface of device.h. Outside a stream's scope, its work goes on the default
 * stream, which the streams of ferrule.cuda wait for. */
#include "runtime/cuda_device.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/cuda.h"
#include "runtime/device_kind.h"

enum { OUT_OF_MEMORY = 2, PORTABLE_AND_MAPPED = 1 | 2, LEAST_CAPABILITY = 70 };
enum { FUNCTION_MAX_THREADS, FUNCTION_SHARED_BYTES };
enum {
    MAX_THREADS_PER_BLOCK = 1,
    MAX_GRID_DIM_X = 5,
    MAX_SHARED_MEMORY_PER_BLOCK = 8,
    MULTIPROCESSOR_COUNT = 16,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
};

typedef struct {
    FrDevice base;
    FrCuda cuda;
    int capability;
    FrCudaAnswer model;
} Gpu;

/* Calls of the driver that stop at the first failure. */
typedef struct {
    Gpu *gpu;
    FrCudaStatus status;
    FrCudaAnswer answer;
} Calls;

static const FrCudaAnswer *call(Calls *calls, const char *name, const uint64_t *words)
{
    if (!calls->status.code)
        calls->status = fr_cuda_call(&calls->gpu->cuda, fr_cuda_find(name), words, &calls->answer);
    return &calls->answer;
}

#define CALL(calls, name, ...) call(calls, #name, (uint64_t[]){__VA_ARGS__})

static FrFault *outcome(const Calls *calls)
{
    if (!calls->status.code)
        return NULL;
    const char *name, *meaning, *log = calls->answer.text;
    fr_cuda_describe(&calls->gpu->cuda, calls->status.code, &name, &meaning);
    const char *device = calls->gpu->base.facts.name;
    return fr_device_fault(calls->status.code == OUT_OF_MEMORY ? "MemoryError" : "RuntimeError",
                           "%s failed: %s gave %s (%s)%s%s", device ? device : "CUDA",
                           calls->status.call, name, meaning, *log ? "\n" : "", log);
}

static uint64_t current_stream(void)
{
    return fr_stream_scope()->stream;
}

/* An event on the default stream comes after the work of all streams that it blocks on. */
static FrFault *follow_others(FrDevice *device)
{
    enum { DISABLE_TIMING = 2 };
    Calls calls = {.gpu = (Gpu *)device};
    uint64_t event = CALL(&calls, cuEventCreate, DISABLE_TIMING)->word;
    if (calls.status.code)
        return outcome(&calls);
    CALL(&calls, cuEventRecord, event, 0);
    CALL(&calls, cuStreamWaitEvent, current_stream(), event);
    CALL(&(Calls){.gpu = calls.gpu}, cuEventDestroy, event);
    return outcome(&calls);
}

/* Memory */

static FrFault *allocate(FrDevice *device, int64_t size, FrAddress *address)
{
    Calls calls = {.gpu = (Gpu *)device};
    uint64_t word = CALL(&calls, cuMemAlloc, (uint64_t)size)->word;
    *address = calls.status.code ? 0 : word;
    return calls.status.code == OUT_OF_MEMORY ? NULL : outcome(&calls);
}

/* If these fail then so does every later call, which has someone to tell. */
static void release(FrDevice *device, FrAddress address)
{
    Calls calls = {.gpu = (Gpu *)device};
    CALL(&calls, cuCtxSynchronize, 0);
    CALL(&calls, cuMemFree, address);
}

static FrFault *synchronise(FrDevice *device)
{
    Calls calls = {.gpu = (Gpu *)device};
    CALL(&calls, cuStreamSynchronize, current_stream());
    return outcome(&calls);
}

static FrFault *copy(FrDevice *device, FrAddress to, FrAddress from, int64_t size)
{
    Calls calls = {.gpu = (Gpu *)device};
    CALL(&calls, cuMemcpyAsync, to, from, (uint64_t)size, current_stream());
    return outcome(&calls);
}

static FrFault *write_bytes(FrDevice *device, FrAddress to, const void *from, int64_t size)
{
    FrFault *fault = copy(device, to, (uintptr_t)from, size);
    return fault ? fault : synchronise(device);
}

static FrFault *read_bytes(FrDevice *device, void *to, FrAddress from, int64_t size)
{
    FrFault *fault = copy(device, (uintptr_t)to, from, size);
    return fault ? fault : synchronise(device);
}

static FrFault *fill(FrDevice *device, FrAddress to, const void *item, int64_t item_size,
                     int64_t count)
{
    const uint8_t *bytes = item;
    if (memcmp(bytes, bytes + 1, (size_t)item_size - 1) != 0)
        return fr_fill_by_copying(device, to, item, item_size, count);
    Calls calls = {.gpu = (Gpu *)device};
    CALL(&calls, cuMemsetD8Async, to, bytes[0], (uint64_t)(item_size * count), current_stream());
    return outcome(&calls);
}

/* Opening */

static FrFault *learn_facts(Calls *calls)
{
    Gpu *gpu = calls->gpu;
    FrDeviceFacts *facts = &gpu->base.facts;
    *facts = (FrDeviceFacts){
        .kind = FR_DEVICE_CUDA,
        .model = gpu->model.text,
        .is_gpu = true,
        .has_float64 = true,
        .has_atomics64 = true,
        .has_warps = true,
        .has_forward_progress = true,
    };
    facts->max_group_size = CALL(calls, cuDeviceGetAttribute, MAX_THREADS_PER_BLOCK)->number;
    facts->max_groups = CALL(calls, cuDeviceGetAttribute, MAX_GRID_DIM_X)->number;
    facts->local_bytes = CALL(calls, cuDeviceGetAttribute, MAX_SHARED_MEMORY_PER_BLOCK)->number;
    facts->compute_units = CALL(calls, cuDeviceGetAttribute, MULTIPROCESSOR_COUNT)->number;
    facts->memory_bytes = (int64_t)CALL(calls, cuMemGetInfo, 0)->second_word;
    facts->max_allocation_bytes = facts->memory_bytes;
    gpu->capability = 10 * CALL(calls, cuDeviceGetAttribute, CAPABILITY_MAJOR)->number;
    gpu->capability += CALL(calls, cuDeviceGetAttribute, CAPABILITY_MINOR)->number;
    gpu->model = *CALL(calls, cuDeviceGetName, 0);
    if (calls->status.code || gpu->capability >= LEAST_CAPABILITY)
        return outcome(calls);
    return fr_device_fault("LookupError", "%s is too old; compute capability 7.0 is the least",
                           facts->model);
}

FrFault *fr_open_cuda(const char *library, int64_t index, FrDevice **device)
{
    static const FrDeviceOps ops = {allocate, release, write_bytes, read_bytes,
                                    copy,     fill,    synchronise, follow_others};
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return fr_rt_out_of_memory();
    gpu->base.ops = &ops;
    const char *problem = fr_cuda_open(&gpu->cuda, library);
    FrFault *fault =
        problem == fr_cuda_out_of_memory ? fr_rt_out_of_memory()
        : problem
            ? fr_device_fault("LookupError", "there is no usable CUDA driver: %s", problem)
            : learn_facts(&(Calls){.gpu = gpu, .status = fr_cuda_start(&gpu->cuda, (int)index)});
    if (!fault) {
        *device = &gpu->base;
        return NULL;
    }
    fr_cuda_close(&gpu->cuda);
    free(gpu);
    return fault;
}

int fr_cuda_capability(const FrDevice *device)
{
    return ((const Gpu *)device)->capability;
}

/* Programs */

typedef struct {
    FrDeviceProgram base;
    FrCudaKernel kernel; /* without its text */
    uint64_t module, function, state;
    FrSlot *record;       /* in the host's memory, which the kernel writes to */
    pthread_mutex_t lock; /* for the record */
} Program;

static void clear_record(Calls *calls, const Program *program)
{
    memset(program->record, 0, (size_t)program->kernel.sites.record_slots * sizeof(FrSlot));
    uint64_t state[] = {(uintptr_t)program->record, 0};
    CALL(calls, cuMemcpyAsync, program->state, (uintptr_t)state, sizeof state, current_stream());
    CALL(calls, cuStreamSynchronize, current_stream());
}

static FrFault *take_fault(Calls *calls, const Program *program)
{
    CALL(calls, cuStreamSynchronize, current_stream());
    if (calls->status.code || !program->record[0].u64)
        return outcome(calls);
    FrFault *fault = fr_recorded_fault(&program->base, &program->kernel.sites, program->record);
    clear_record(calls, program);
    return fault;
}

static FrFault *launch_program(FrDeviceProgram *base, const FrLaunch *launch,
                               const FrSlot *arguments)
{
    Program *program = (Program *)base;
    const void *parameters[program->kernel.nparams + 1];
    for (uint32_t i = 0; i < program->kernel.nparams; i++)
        parameters[i] = &arguments[i];
    FrCudaLaunch request = {
        .function = program->function,
        .stream = current_stream(),
        .shared_bytes = (unsigned)launch->dynamic_shared_bytes,
        .is_cooperative = program->kernel.syncs_grid,
        .parameters = (void **)parameters,
    };
    memcpy(request.grid, launch->grid, sizeof request.grid);
    memcpy(request.block, launch->block, sizeof request.block);
    Calls calls = {.gpu = (Gpu *)base->device};
    pthread_mutex_lock(&program->lock);
    calls.status = fr_cuda_launch(&calls.gpu->cuda, &request);
    FrFault *fault = program->record ? take_fault(&calls, program) : outcome(&calls);
    pthread_mutex_unlock(&program->lock);
    return fault;
}

static void unload(FrDeviceProgram *base)
{
    Program *program = (Program *)base;
    Calls calls = {.gpu = (Gpu *)base->device};
    CALL(&calls, cuCtxSynchronize, 0);
    if (program->record)
        CALL(&calls, cuMemFreeHost, (uintptr_t)program->record);
    if (program->module)
        CALL(&calls, cuModuleUnload, program->module);
    pthread_mutex_destroy(&program->lock);
    free(program);
}

static void attach_record(Calls *calls, Program *program)
{
    const FrCudaKernel *kernel = &program->kernel;
    program->state =
        CALL(calls, cuModuleGetGlobal, program->module, (uintptr_t)kernel->state_symbol)->word;
    uint64_t size = (uint64_t)kernel->sites.record_slots * sizeof(FrSlot);
    FrSlot record = {.u64 = CALL(calls, cuMemHostAlloc, size, PORTABLE_AND_MAPPED)->word};
    if (calls->status.code)
        return;
    program->record = record.pointer;
    clear_record(calls, program);
}

FrFault *fr_load_cuda(FrDevice *device, const FrCudaKernel *kernel, FrDeviceProgram **loaded)
{
    Program *program = malloc(sizeof *program);
    if (!program)
        return fr_rt_out_of_memory();
    *program = (Program){
        .base = {device, kernel->name, .launch = launch_program, .unload = unload},
        .kernel = *kernel,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    Calls calls = {.gpu = (Gpu *)device};
    program->module = CALL(&calls, cuModuleLoadDataEx, (uintptr_t)kernel->text)->word;
    uint64_t function = program->function =
        CALL(&calls, cuModuleGetFunction, program->module, (uintptr_t)kernel->symbol)->word;
    program->base.max_group_size =
        CALL(&calls, cuFuncGetAttribute, FUNCTION_MAX_THREADS, function)->number;
    program->base.static_local_bytes =
        CALL(&calls, cuFuncGetAttribute, FUNCTION_SHARED_BYTES, function)->number;
    if (kernel->sites.record_slots)
        attach_record(&calls, program);
    if (calls.status.code)
        unload(&program->base);
    else
        *loaded = &program->base;
    return outcome(&calls);
}
