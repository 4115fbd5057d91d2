/* The CUDA driver, opened at run time. Any thread may call, and none needs the GIL. */
#pragma once

#include "runtime/abi.h"

typedef struct FrCudaApi FrCudaApi;

/* One device, through its primary context, which other libraries in the process share. */
typedef struct {
    FrCudaApi *api;
    int device;
    _Atomic uint64_t context; /* 0 until a call needs it */
} FrCuda;

typedef struct {
    int code;         /* a CUresult; 0 for success */
    const char *call; /* that failed */
} FrCudaStatus;

typedef enum {
    FR_CUDA_NOTHING,
    FR_CUDA_INT,
    FR_CUDA_WORD, /* a handle or an address */
    FR_CUDA_TWO_WORDS,
    FR_CUDA_FLOAT,
    FR_CUDA_TEXT,
    FR_CUDA_READY, /* `number` is 0 if work is pending */
} FrCudaAnswerKind;

/* Starts zeroed. */
typedef struct {
    int number;
    float real;
    uint64_t word, second_word;
    char text[2048]; /* after a failure, any log */
} FrCudaAnswer;

enum { FR_CUDA_MAX_ARGUMENTS = 8 };

/* A function of the driver, by its name in cuda.h. cuda.c has what each takes. */
typedef struct {
    const char *name;
    bool needs_context;
    FrCudaAnswerKind answer;
    int nargs;
    int (*run)(const FrCuda *cuda, const uint64_t *x, FrCudaAnswer *out);
} FrCudaCall;

extern const char fr_cuda_out_of_memory[];

/* Gives NULL, or why the library is of no use; that text lasts until the thread next uses dlopen.
 * It may be fr_cuda_out_of_memory, which is not the library's fault. Call fr_cuda_close in any
 * case. */
const char *fr_cuda_open(FrCuda *cuda, const char *library);
FrCudaStatus fr_cuda_start(FrCuda *cuda, int ordinal);
void fr_cuda_close(FrCuda *cuda);

const FrCudaCall *fr_cuda_find(const char *name); /* or NULL */
FrCudaStatus fr_cuda_call(FrCuda *cuda, const FrCudaCall *call, const uint64_t *x,
                          FrCudaAnswer *out);

typedef struct {
    uint64_t function, stream;
    unsigned grid[3], block[3], shared_bytes;
    bool is_cooperative;
    void **parameters;
} FrCudaLaunch;

FrCudaStatus fr_cuda_launch(FrCuda *cuda, const FrCudaLaunch *launch);

void fr_cuda_describe(const FrCuda *cuda, int code, const char **name, const char **meaning);
