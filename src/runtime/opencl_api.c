/* The system's OpenCL loader, and the meaning of its statuses. */
#include "runtime/opencl_api.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { ALLOCATION_FAILURE = -4, OUT_OF_RESOURCES = -5, OUT_OF_HOST_MEMORY = -6 };

static FrFault *find_functions(void *library, FrClApi *api)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define X(result, name, ...) {"cl" #name, offsetof(FrClApi, name)},
        FR_CL_FUNCTIONS(X)
#undef X
    };
    for (size_t i = 0; i < FR_COUNT(functions); i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return fr_device_fault("LookupError", "there is no OpenCL 1.2: its library lacks %s",
                                   functions[i].name);
        memcpy((char *)api + functions[i].offset, (const void *)&address, sizeof address);
    }
    return NULL;
}

FrFault *fr_load_opencl_api(const FrClApi **api)
{
    static FrClApi functions;
    static void *library;
    *api = &functions;
    if (library)
        return NULL;
    const char *path = getenv("FERRULE_OPENCL_DRIVER");
    library = dlopen(path && *path ? path : "libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fr_device_fault("LookupError", "there is no OpenCL on this machine: %s", dlerror());
    FrFault *fault = find_functions(library, &functions);
    if (fault) {
        dlclose(library);
        library = NULL;
    }
    return fault;
}

static const char *status_name(int32_t status)
{
    static const char *const names[] = {
        [1] = "CL_DEVICE_NOT_FOUND",
        [2] = "CL_DEVICE_NOT_AVAILABLE",
        [3] = "CL_COMPILER_NOT_AVAILABLE",
        [4] = "CL_MEM_OBJECT_ALLOCATION_FAILURE",
        [5] = "CL_OUT_OF_RESOURCES",
        [6] = "CL_OUT_OF_HOST_MEMORY",
        [8] = "CL_MEM_COPY_OVERLAP",
        [11] = "CL_BUILD_PROGRAM_FAILURE",
        [30] = "CL_INVALID_VALUE",
        [36] = "CL_INVALID_COMMAND_QUEUE",
        [43] = "CL_INVALID_BUILD_OPTIONS",
        [51] = "CL_INVALID_ARG_SIZE",
        [52] = "CL_INVALID_KERNEL_ARGS",
        [54] = "CL_INVALID_WORK_GROUP_SIZE",
        [55] = "CL_INVALID_WORK_ITEM_SIZE",
        [61] = "CL_INVALID_BUFFER_SIZE",
        [63] = "CL_INVALID_GLOBAL_WORK_SIZE",
    };
    bool is_listed = status < 0 && status > -(int32_t)FR_COUNT(names) && names[-status];
    return is_listed ? names[-status] : "an error";
}

bool fr_cl_is_exhausted(int32_t status)
{
    return status == ALLOCATION_FAILURE || status == OUT_OF_RESOURCES ||
           status == OUT_OF_HOST_MEMORY;
}

FrFault *fr_cl_check(const char *device, const char *function, int32_t status)
{
    if (status == 0)
        return NULL;
    /* Elsewhere than in allocating, a lack of resources is how drivers report a crashed kernel. */
    bool lacks_memory = fr_cl_is_exhausted(status) && status != OUT_OF_RESOURCES;
    return fr_device_fault(
        lacks_memory ? "MemoryError" : "RuntimeError", "%s %s: cl%s gave %s (%d)", device,
        lacks_memory ? "is out of memory" : "failed", function, status_name(status), status);
}
