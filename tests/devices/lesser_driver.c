/* The system's OpenCL, as a device with 1 MiB of memory, no extensions and a compiler that rejects
 * everything. It is linked to the loader, which has the other functions. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

enum { MAX_MEM_ALLOC_SIZE = 0x1010, GLOBAL_MEM_SIZE = 0x101F, EXTENSIONS = 0x1030 };

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

int clGetDeviceInfo(void *device, uint32_t what, size_t size, void *answer, size_t *needed)
{
    int status = REAL(clGetDeviceInfo)(device, what, size, answer, needed);
    if (what == EXTENSIONS && answer)
        memset(answer, 0, size);
    if (what == MAX_MEM_ALLOC_SIZE || what == GLOBAL_MEM_SIZE)
        *(uint64_t *)answer = 1 << 20;
    return status;
}

void *clCreateProgramWithSource(void *context, uint32_t count, const char **texts,
                                const size_t *sizes, int *status)
{
    const char *text = "#error out of order\n";
    return REAL(clCreateProgramWithSource)(context, 1, &text, NULL, status);
}
