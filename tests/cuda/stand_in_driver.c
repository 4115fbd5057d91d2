/* A CUDA driver with two devices that records its calls and runs no kernel. It is built against the
 * toolkit's cuda.h, which gives it the real symbols, parameters and constants.
 *
 * It is as strict as a driver may be: touching device memory crashes, a call needs the right
 * context, and no copy is made before something waits for it. */
#include <cuda.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* The tests read and set these. */
char calls[1 << 20];
char failing_call[64];
int failing_status, registers = 32, driver_version = 12020, live_handles;
uint64_t module_state[2];

#define NOTE(...) snprintf(calls + strlen(calls), sizeof calls - strlen(calls), __VA_ARGS__)
#define REQUIRE(condition) \
    if (!(condition)) \
    return CUDA_ERROR_INVALID_VALUE
#define BEGIN_ANYWHERE(format, ...) \
    NOTE("\n%s " format, __func__, ##__VA_ARGS__); \
    if (!strcmp(failing_call, __func__)) \
    return (CUresult)failing_status
#define BEGIN(...) \
    BEGIN_ANYWHERE(__VA_ARGS__); \
    if (context != primary(0) && context != primary(1)) \
    return CUDA_ERROR_INVALID_CONTEXT

/* Devices and contexts */

static _Thread_local CUcontext context, context_below;
static bool is_started;

static CUcontext primary(CUdevice device)
{
    static char contexts[2];
    return (CUcontext)&contexts[device];
}

CUresult cuInit(unsigned flags)
{
    BEGIN_ANYWHERE("");
    is_started = flags == 0;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult status, const char **name)
{
    *name = status == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult status, const char **text)
{
    return cuGetErrorName(status, text);
}

CUresult cuDriverGetVersion(int *version)
{
    BEGIN_ANYWHERE("");
    *version = driver_version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    BEGIN_ANYWHERE("");
    *count = 2;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    BEGIN_ANYWHERE("");
    REQUIRE(is_started && ordinal < 2);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    BEGIN_ANYWHERE("");
    snprintf(name, (size_t)size, "Stand-in %d", device);
    return CUDA_SUCCESS;
}

enum { MAX_PITCH = 4096, STATIC_SHARED = 48 << 10, MULTIPROCESSORS = 10 };

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 512,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = 65535,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = 4095,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = STATIC_SHARED,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 99 << 10,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 64 << 10,
        [CU_DEVICE_ATTRIBUTE_MAX_PITCH] = MAX_PITCH,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = MULTIPROCESSORS,
        [CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH] = 1,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = device ? 12 : 8,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = device ? 0 : 6,
    };
    BEGIN_ANYWHERE("");
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *result, CUdevice device)
{
    BEGIN_ANYWHERE("%d", device);
    *result = primary(device);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *result)
{
    BEGIN_ANYWHERE("");
    *result = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext wanted)
{
    BEGIN_ANYWHERE("");
    context = wanted;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext wanted)
{
    BEGIN_ANYWHERE("");
    REQUIRE(!context_below);
    context_below = context;
    context = wanted;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *popped)
{
    *popped = context;
    context = context_below;
    context_below = NULL;
    BEGIN_ANYWHERE("");
    return CUDA_SUCCESS;
}

/* Memory. A device's bytes are kept elsewhere than at their address. */

typedef struct {
    char *address, *bytes;
    size_t size;
    bool is_managed;
} Block;

static Block blocks[4096];
enum { NBLOCKS = sizeof blocks / sizeof *blocks };

static Block *block_at(uintptr_t address)
{
    for (Block *block = blocks; block < blocks + NBLOCKS; block++)
        if (address - (uintptr_t)block->address < block->size)
            return block;
    return NULL;
}

static CUresult add_block(Block block)
{
    Block *unused = blocks;
    while (unused->size)
        unused++;
    REQUIRE(block.size && !block_at((uintptr_t)block.address));
    *unused = block;
    live_handles++;
    return CUDA_SUCCESS;
}

typedef struct {
    char *to, *from;
    size_t size;
} Copy;

static Copy pending[1 << 14];
static int npending;

static CUresult finish(void)
{
    for (int i = 0; i < npending; i++)
        memcpy(pending[i].to, pending[i].from, pending[i].size);
    npending = 0;
    return CUDA_SUCCESS;
}

static CUresult remove_block(uintptr_t address, bool is_on_device)
{
    Block *block = block_at(address);
    REQUIRE(block && (uintptr_t)block->address == address && !npending);
    REQUIRE((block->address != block->bytes || block->is_managed) == is_on_device);
    if (is_on_device && !block->is_managed)
        munmap(block->address, block->size);
    if (is_on_device)
        free(block->bytes);
    *block = (Block){0};
    live_handles--;
    return CUDA_SUCCESS;
}

/* NULL if it runs past the end of a block. */
static char *bytes_at(CUdeviceptr address, size_t size)
{
    const Block *block = block_at(address);
    if (!block)
        return (char *)address;
    size_t offset = address - (uintptr_t)block->address;
    return offset + size <= block->size ? block->bytes + offset : NULL;
}

static CUresult start_copy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    Copy copy = {bytes_at(to, size), bytes_at(from, size), size};
    REQUIRE(copy.to && copy.from && (to + size <= from || from + size <= to));
    pending[npending++] = copy;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    BEGIN("");
    *available = (size_t)5 << 30;
    *total = (size_t)8 << 30;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    BEGIN("%zu", size);
    if (size > (size_t)5 << 30)
        return CUDA_ERROR_OUT_OF_MEMORY;
    char *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *address = (CUdeviceptr)start;
    return add_block((Block){start, malloc(size), size});
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    BEGIN("%zu %s", size, flags == CU_MEM_ATTACH_GLOBAL ? "global" : "host");
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    char *start = malloc(size);
    *address = (CUdeviceptr)start;
    return add_block((Block){start, start, size, true});
}

CUresult cuMemFree(CUdeviceptr address)
{
    BEGIN("");
    return remove_block(address, true);
}

CUresult cuMemHostRegister(void *start, size_t size, unsigned flags)
{
    BEGIN("%zu", size);
    REQUIRE(flags == (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    return add_block((Block){start, start, size});
}

CUresult cuMemHostUnregister(void *start)
{
    BEGIN("");
    return remove_block((uintptr_t)start, false);
}

CUresult cuMemHostAlloc(void **start, size_t size, unsigned flags)
{
    BEGIN("%zu%s", size, flags & CU_MEMHOSTALLOC_WRITECOMBINED ? " combined" : "");
    REQUIRE(flags & CU_MEMHOSTALLOC_PORTABLE && flags & CU_MEMHOSTALLOC_DEVICEMAP);
    *start = malloc(size);
    return add_block((Block){*start, *start, size});
}

CUresult cuMemFreeHost(void *start)
{
    BEGIN("");
    CUresult status = remove_block((uintptr_t)start, false);
    free(start);
    return status;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr address)
{
    BEGIN("");
    REQUIRE(count == 1 && attributes[0] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER);
    *(CUdeviceptr *)data[0] = block_at(address) ? address : 0;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    BEGIN("%zu %zu", size, (size_t)stream);
    return start_copy(to, from, size);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *rows, CUstream stream)
{
    size_t width = rows->WidthInBytes;
    BEGIN("%zu %zu %zu", width, rows->Height, (size_t)stream);
    REQUIRE(rows->srcMemoryType == CU_MEMORYTYPE_UNIFIED && !rows->srcXInBytes && !rows->srcY);
    REQUIRE(rows->dstMemoryType == CU_MEMORYTYPE_UNIFIED && !rows->dstXInBytes && !rows->dstY);
    REQUIRE(width <= rows->srcPitch && rows->srcPitch <= MAX_PITCH);
    REQUIRE(width <= rows->dstPitch && rows->dstPitch <= MAX_PITCH);
    for (size_t row = 0; row < rows->Height; row++)
        REQUIRE(!start_copy(rows->dstDevice + row * rows->dstPitch,
                            rows->srcDevice + row * rows->srcPitch, width));
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream)
{
    BEGIN("%d %zu %zu", value, size, (size_t)stream);
    REQUIRE(bytes_at(to, size) && !finish());
    memset(bytes_at(to, size), value, size);
    return CUDA_SUCCESS;
}

/* Streams and events */

static void *create(size_t size)
{
    live_handles++;
    return calloc(1, size);
}

static CUresult destroy(void *handle)
{
    live_handles--;
    free(handle);
    return CUDA_SUCCESS;
}

struct CUevent_st {
    bool has_timing;
    int time;
};

CUresult cuCtxSynchronize(void)
{
    BEGIN("");
    return finish();
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    BEGIN("");
    REQUIRE(flags == CU_STREAM_DEFAULT);
    *stream = create(1);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream)
{
    BEGIN("");
    return destroy(stream);
}

CUresult cuStreamSynchronize(CUstream stream)
{
    BEGIN("%zu", (size_t)stream);
    return finish();
}

CUresult cuStreamQuery(CUstream stream)
{
    BEGIN("%zu", (size_t)stream);
    return npending ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    BEGIN("%zu", (size_t)stream);
    REQUIRE(event && !flags);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    BEGIN("");
    REQUIRE(flags == CU_EVENT_DEFAULT || flags == CU_EVENT_DISABLE_TIMING);
    *event = create(sizeof **event);
    (*event)->has_timing = flags == CU_EVENT_DEFAULT;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    BEGIN("");
    return destroy(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    static int now;
    BEGIN("%zu", (size_t)stream);
    event->time = ++now;
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    BEGIN("%d", event->time);
    return finish();
}

CUresult cuEventQuery(CUevent event)
{
    BEGIN("%d", event->time);
    return npending ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    BEGIN("");
    REQUIRE(start->has_timing && end->has_timing);
    *milliseconds = (float)(end->time - start->time);
    return CUDA_SUCCESS;
}

/* Kernels. A module serves as its one function. */

struct CUmod_st {
    int registers, dynamic_shared;
    char ptx[];
};

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values)
{
    REQUIRE(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER &&
            options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
    if (!strcmp(failing_call, __func__))
        snprintf(values[0], (size_t)values[1], "line 1; fatal");
    const char *version = strstr(image, ".version "), *target = strstr(image, ".target ");
    BEGIN("%.3s %.*s", version + 9, (int)strcspn(target + 8, "\n"), target + 8);
    *module = create(sizeof **module + strlen(image) + 1);
    **module = (struct CUmod_st){registers, STATIC_SHARED};
    memcpy((*module)->ptx, image, strlen(image));
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    BEGIN("");
    return destroy(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    BEGIN("%s", name);
    REQUIRE(!strncmp(strstr(module->ptx, ".entry ") + 7, name, strlen(name)));
    *function = (CUfunction)module;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    BEGIN("%s", name);
    const char *declared = strstr(module->ptx, ".visible .global");
    REQUIRE(declared && strstr(declared, name) < strchr(declared, '\n'));
    *address = (CUdeviceptr)module_state;
    *size = sizeof module_state;
    return CUDA_SUCCESS;
}

static int most_threads(CUmodule module)
{
    int threads = (64 << 10) / module->registers / 128 * 128;
    return threads < 1024 ? threads : 1024;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    CUmodule module = (CUmodule)function;
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = most_threads(module),
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = module->registers,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = 24,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = 40,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = module->dynamic_shared,
    };
    BEGIN("");
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    BEGIN("%d", value);
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    ((CUmodule)function)->dynamic_shared = value;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *count, CUfunction function, int threads,
                                                     size_t shared)
{
    BEGIN("%d %zu", threads, shared);
    *count = most_threads((CUmodule)function) / threads;
    return CUDA_SUCCESS;
}

/* Reads as many bytes of each parameter as the PTX declares. */
static CUresult note_launch(CUmodule module, unsigned threads, unsigned shared, void **parameters)
{
    REQUIRE((int)threads <= most_threads(module) && (int)shared <= module->dynamic_shared);
    const char *at = strstr(module->ptx, ".entry "), *end = strchr(at, ')');
    for (; (at = strstr(at + 1, ".param .")) && at < end; parameters++) {
        unsigned long long value = 0;
        memcpy(&value, *parameters, strtoul(at + strlen(".param .u"), NULL, 10) / 8);
        NOTE(" %llu", value);
    }
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream,
                        void **parameters, void **extra)
{
    BEGIN("%u %u %u %u %u %u %u %zu", gx, gy, gz, bx, by, bz, shared, (size_t)stream);
    REQUIRE(!extra);
    return note_launch((CUmodule)function, bx * by * bz, shared, parameters);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                                   unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                   CUstream stream, void **parameters)
{
    BEGIN("%u %u %u %u %u %u %u %zu", gx, gy, gz, bx, by, bz, shared, (size_t)stream);
    return note_launch((CUmodule)function, bx * by * bz, shared, parameters);
}
