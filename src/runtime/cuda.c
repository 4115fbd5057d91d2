/* The declarations are our own, so that building needs no toolkit. The tests check them against a
 * driver made from the real cuda.h. Handles and addresses are 64-bit words. */
#include "runtime/cuda.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t Word;

enum { NOT_READY = 600, JIT_ERROR_LOG = 5, JIT_ERROR_LOG_SIZE = 6, UNIFIED_MEMORY = 4 };
enum { POINTER_ON_DEVICE = 3 };

/* CUDA_MEMCPY2D. With unified addresses the driver can tell where each side is. */
typedef struct {
    size_t x, y;
    int memory_type;
    Word host, address, array;
    size_t pitch;
} Side;

typedef struct {
    Side from, to;
    size_t width, height;
} Rows;

#define SIDE(i) {.memory_type = UNIFIED_MEMORY, .address = x[i], .pitch = x[(i) + 1]}
#define ROWS (&(Rows){.to = SIDE(0), .from = SIDE(2), .width = x[4], .height = x[5]})
#define LOG_OPTIONS ((int[]){JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE})
#define LOG_VALUES ((Word[]){(Word)out->text, sizeof out->text - 1})

/* The suffix is that of the version that cuda.h selects. The last column makes the arguments from
 * the caller's words `x` and the answer `out`. */
/* clang-format off */
#define CALLS(X) \
    /* name, suffix, needs a context, answer, words, parameters, arguments */ \
    X(cuDriverGetVersion,   "",    0, INT,       0, (int *), (&out->number)) \
    X(cuDeviceGetCount,     "",    0, INT,       0, (int *), (&out->number)) \
    X(cuDeviceGetName,      "",    0, TEXT,      0, (char *, int, int), \
      (out->text, sizeof out->text - 1, cuda->device)) \
    X(cuDeviceGetAttribute, "",    0, INT,       1, (int *, int, int), \
      (&out->number, x[0], cuda->device)) \
    X(cuCtxSynchronize,     "",    1, NOTHING,   0, (void), ()) \
    X(cuMemGetInfo,         "_v2", 1, TWO_WORDS, 0, (Word *, Word *), \
      (&out->word, &out->second_word)) \
    X(cuMemAlloc,           "_v2", 1, WORD,      1, (Word *, size_t), (&out->word, x[0])) \
    X(cuMemAllocManaged,    "",    1, WORD,      2, (Word *, size_t, unsigned), \
      (&out->word, x[0], x[1])) \
    X(cuMemFree,            "_v2", 1, NOTHING,   1, (Word), (x[0])) \
    X(cuMemHostAlloc,       "",    1, WORD,      2, (Word *, size_t, unsigned), \
      (&out->word, x[0], x[1])) \
    X(cuMemFreeHost,        "",    1, NOTHING,   1, (Word), (x[0])) \
    X(cuMemHostRegister,    "_v2", 1, NOTHING,   3, (Word, size_t, unsigned), (x[0], x[1], x[2])) \
    X(cuMemHostUnregister,  "",    1, NOTHING,   1, (Word), (x[0])) \
    X(cuPointerGetAttributes, "",  1, WORD,      1, (unsigned, int *, void **, Word), \
      (1, (int[]){POINTER_ON_DEVICE}, (void *[]){&out->word}, x[0])) \
    X(cuMemcpyAsync,        "",    1, NOTHING,   4, (Word, Word, size_t, Word), \
      (x[0], x[1], x[2], x[3])) \
    X(cuMemcpy2DAsync,      "_v2", 1, NOTHING,   7, (const Rows *, Word), (ROWS, x[6])) \
    X(cuMemsetD8Async,      "",    1, NOTHING,   4, (Word, unsigned char, size_t, Word), \
      (x[0], x[1], x[2], x[3])) \
    X(cuStreamCreate,       "",    1, WORD,      1, (Word *, unsigned), (&out->word, x[0])) \
    X(cuStreamDestroy,      "_v2", 1, NOTHING,   1, (Word), (x[0])) \
    X(cuStreamSynchronize,  "",    1, NOTHING,   1, (Word), (x[0])) \
    X(cuStreamQuery,        "",    1, READY,     1, (Word), (x[0])) \
    X(cuStreamWaitEvent,    "",    1, NOTHING,   2, (Word, Word, unsigned), (x[0], x[1], 0)) \
    X(cuEventCreate,        "",    1, WORD,      1, (Word *, unsigned), (&out->word, x[0])) \
    X(cuEventDestroy,       "_v2", 1, NOTHING,   1, (Word), (x[0])) \
    X(cuEventRecord,        "",    1, NOTHING,   2, (Word, Word), (x[0], x[1])) \
    X(cuEventSynchronize,   "",    1, NOTHING,   1, (Word), (x[0])) \
    X(cuEventQuery,         "",    1, READY,     1, (Word), (x[0])) \
    X(cuEventElapsedTime,   "_v2", 1, FLOAT,     2, (float *, Word, Word), \
      (&out->real, x[0], x[1])) \
    X(cuModuleLoadDataEx,   "",    1, WORD,      1, (Word *, Word, unsigned, int *, Word *), \
      (&out->word, x[0], 2, LOG_OPTIONS, LOG_VALUES)) \
    X(cuModuleUnload,       "",    1, NOTHING,   1, (Word), (x[0])) \
    X(cuModuleGetFunction,  "",    1, WORD,      2, (Word *, Word, Word), \
      (&out->word, x[0], x[1])) \
    X(cuModuleGetGlobal,    "_v2", 1, WORD,      2, (Word *, Word *, Word, Word), \
      (&out->word, &out->second_word, x[0], x[1])) \
    X(cuFuncGetAttribute,   "",    1, INT,       2, (int *, int, Word), \
      (&out->number, x[0], x[1])) \
    X(cuFuncSetAttribute,   "",    1, NOTHING,   3, (Word, int, int), (x[0], x[1], x[2])) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", 1, INT, 3, (int *, Word, int, size_t), \
      (&out->number, x[0], x[1], x[2]))

#define SIZES unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned

/* Those that only this file calls. */
#define OWN_CALLS(X) \
    X(cuInit,                    "",    (unsigned)) \
    X(cuGetErrorName,            "",    (int, const char **)) \
    X(cuGetErrorString,          "",    (int, const char **)) \
    X(cuDeviceGet,               "",    (int *, int)) \
    X(cuDevicePrimaryCtxRetain,  "",    (Word *, int)) \
    X(cuCtxGetCurrent,           "",    (Word *)) \
    X(cuCtxSetCurrent,           "",    (Word)) \
    X(cuCtxPushCurrent,          "_v2", (Word)) \
    X(cuCtxPopCurrent,           "_v2", (Word *)) \
    X(cuLaunchKernel,            "",    (Word, SIZES, Word, void **, void **)) \
    X(cuLaunchCooperativeKernel, "",    (Word, SIZES, Word, void **))
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses, *-narrowing-conversions) */
struct FrCudaApi {
#define X(name, suffix, context, answer, nargs, parameters, arguments) int(*name) parameters;
    CALLS(X)
#undef X
#define X(name, suffix, parameters) int(*name) parameters;
    OWN_CALLS(X)
#undef X
};

#define X(name, suffix, context, answer, nargs, parameters, arguments) \
    static int run_##name(const FrCuda *cuda, const Word *x, FrCudaAnswer *out) \
    { \
        (void)x, (void)out; \
        return cuda->api->name arguments; \
    }
CALLS(X)
#undef X
/* NOLINTEND(bugprone-macro-parentheses, *-narrowing-conversions) */

static const FrCudaCall calls[] = {
#define X(name, suffix, context, answer, nargs, ...) \
    {#name, context, FR_CUDA_##answer, nargs, run_##name},
    CALLS(X)
#undef X
};

static const struct {
    const char *symbol;
    size_t offset;
} symbols[] = {
#define X(name, suffix, ...) {#name suffix, offsetof(FrCudaApi, name)},
    CALLS(X) OWN_CALLS(X)
#undef X
};

#define TRY(name, ...) ((FrCudaStatus){cuda->api->name(__VA_ARGS__), #name})

const char fr_cuda_out_of_memory[] = "out of memory";

/* The library stays loaded, since the driver has threads of its own. */
const char *fr_cuda_open(FrCuda *cuda, const char *library)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return dlerror();
    if (!(cuda->api = calloc(1, sizeof *cuda->api)))
        return fr_cuda_out_of_memory;
    for (size_t i = 0; i < FR_COUNT(symbols); i++) {
        void *function = dlsym(handle, symbols[i].symbol);
        /* The one version that is newer than CUDA 11; the older takes the same arguments. */
        if (!function && symbols[i].offset == offsetof(FrCudaApi, cuEventElapsedTime))
            function = dlsym(handle, "cuEventElapsedTime");
        if (!function)
            return dlerror();
        memcpy((char *)cuda->api + symbols[i].offset, (const void *)&function, sizeof function);
    }
    return NULL;
}

FrCudaStatus fr_cuda_start(FrCuda *cuda, int ordinal)
{
    FrCudaStatus status = TRY(cuInit, 0);
    return status.code ? status : TRY(cuDeviceGet, &cuda->device, ordinal);
}

/* The context is never released: memory that we gave to other libraries lives in it. */
void fr_cuda_close(FrCuda *cuda)
{
    free(cuda->api);
    cuda->api = NULL;
}

/* A thread that has no context keeps ours. Another library's is put back by `leave`. */
static FrCudaStatus enter(FrCuda *cuda, bool *is_pushed)
{
    FrCudaStatus status;
    Word ours = cuda->context, current;
    if (!ours) { /* threads that race here get the same one */
        if ((status = TRY(cuDevicePrimaryCtxRetain, &ours, cuda->device)).code)
            return status;
        cuda->context = ours;
    }
    if ((status = TRY(cuCtxGetCurrent, &current)).code || current == ours)
        return status;
    *is_pushed = current != 0;
    return current ? TRY(cuCtxPushCurrent, ours) : TRY(cuCtxSetCurrent, ours);
}

static FrCudaStatus leave(FrCuda *cuda, bool is_pushed, FrCudaStatus status)
{
    if (!is_pushed)
        return status;
    Word popped;
    FrCudaStatus left = TRY(cuCtxPopCurrent, &popped);
    return status.code ? status : left;
}

const FrCudaCall *fr_cuda_find(const char *name)
{
    for (size_t i = 0; i < FR_COUNT(calls); i++)
        if (!strcmp(calls[i].name, name))
            return &calls[i];
    return NULL;
}

FrCudaStatus fr_cuda_call(FrCuda *cuda, const FrCudaCall *call, const uint64_t *x,
                          FrCudaAnswer *out)
{
    bool is_pushed = false;
    FrCudaStatus status = call->needs_context ? enter(cuda, &is_pushed) : (FrCudaStatus){0};
    if (status.code)
        return status;
    status = (FrCudaStatus){call->run(cuda, x, out), call->name};
    if (call->answer == FR_CUDA_READY) {
        out->number = !status.code;
        status.code = status.code == NOT_READY ? 0 : status.code;
    }
    return leave(cuda, is_pushed, status);
}

FrCudaStatus fr_cuda_launch(FrCuda *cuda, const FrCudaLaunch *launch)
{
    bool is_pushed = false;
    FrCudaStatus status = enter(cuda, &is_pushed);
    if (status.code)
        return status;
    const unsigned *grid = launch->grid, *block = launch->block;
    if (launch->is_cooperative)
        status =
            TRY(cuLaunchCooperativeKernel, launch->function, grid[0], grid[1], grid[2], block[0],
                block[1], block[2], launch->shared_bytes, launch->stream, launch->parameters);
    else
        status =
            TRY(cuLaunchKernel, launch->function, grid[0], grid[1], grid[2], block[0], block[1],
                block[2], launch->shared_bytes, launch->stream, launch->parameters, NULL);
    return leave(cuda, is_pushed, status);
}

void fr_cuda_describe(const FrCuda *cuda, int code, const char **name, const char **meaning)
{
    if (cuda->api->cuGetErrorName(code, name) || !*name)
        *name = "an error";
    if (cuda->api->cuGetErrorString(code, meaning) || !*meaning)
        *meaning = "the driver does not say which";
}
