/* OpenCL 1.2 has buffers and no addresses, so addresses are made up. Each buffer starts in the
 * middle of a window of its own, since an empty view may point before or after it. */
#include <pthread.h>
#include <stdlib.h>

#include "runtime/opencl_api.h"

enum {
    READ_WRITE = 1,
    WINDOW_BITS = 40,
    FIRST_WINDOW = 1 << 22, /* above every address of the host, and below the sign bit */
    MAX_WINDOWS = 1 << 22,
    FIRST_CAPACITY = 64,
};

typedef struct {
    const FrClDevice *device; /* NULL while it is free */
    FrCl buffer;
    int64_t size;
    int64_t next_free;
} Window;

/* For all devices, so that one's address means nothing to another. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Window *windows;
static int64_t nwindows, first_free; /* none is free if they are equal */

static FrAddress start_of(int64_t window)
{
    return (FrAddress)(2 * (FIRST_WINDOW + window) + 1) << (WINDOW_BITS - 1);
}

static int64_t window_of(FrAddress address)
{
    return (int64_t)(address >> WINDOW_BITS) - FIRST_WINDOW;
}

static bool add_windows(void)
{
    int64_t count = nwindows ? 2 * nwindows : FIRST_CAPACITY;
    Window *more = count <= MAX_WINDOWS ? realloc(windows, (size_t)count * sizeof *more) : NULL;
    if (!more)
        return false;
    for (windows = more; nwindows < count; nwindows++)
        windows[nwindows] = (Window){.next_free = nwindows + 1};
    return true;
}

/* 0 if there is no room. */
static FrAddress give_address(Window window)
{
    FrAddress address = 0;
    pthread_mutex_lock(&lock);
    if (first_free < nwindows || add_windows()) {
        int64_t index = first_free;
        first_free = windows[index].next_free;
        windows[index] = window;
        address = start_of(index);
    }
    pthread_mutex_unlock(&lock);
    return address;
}

FrClPlace fr_cl_locate(const FrClDevice *device, FrAddress address)
{
    FrClPlace place = {0};
    int64_t index = window_of(address);
    pthread_mutex_lock(&lock);
    if (index >= 0 && index < nwindows && windows[index].device == device)
        place = (FrClPlace){windows[index].buffer, (int64_t)(address - start_of(index)),
                            windows[index].size};
    pthread_mutex_unlock(&lock);
    return place;
}

static FrFault *allocate(FrDevice *base, int64_t size, FrAddress *address)
{
    const FrClDevice *device = (FrClDevice *)base;
    int32_t status;
    FrCl buffer =
        device->api->CreateBuffer(device->context, READ_WRITE, (size_t)size, NULL, &status);
    if (status != 0)
        return fr_cl_is_exhausted(status) ? NULL : fr_cl_check(base->name, "CreateBuffer", status);
    /* A driver finds the memory at the buffer's first use. */
    status = device->api->EnqueueFillBuffer(device->queue, buffer, "", 1, 0, 1, FR_NO_EVENTS);
    if (status == 0)
        *address = give_address((Window){device, buffer, size, 0});
    if (!*address)
        device->api->ReleaseMemObject(buffer);
    return fr_cl_is_exhausted(status) ? NULL : fr_cl_check(base->name, "EnqueueFillBuffer", status);
}

static void release(FrDevice *base, FrAddress address)
{
    int64_t index = window_of(address);
    pthread_mutex_lock(&lock);
    FrCl buffer = windows[index].buffer;
    windows[index] = (Window){.next_free = first_free};
    first_free = index;
    pthread_mutex_unlock(&lock);
    ((FrClDevice *)base)->api->ReleaseMemObject(buffer);
}

static FrFault *locate_range(FrDevice *base, FrAddress address, int64_t size, FrClPlace *place)
{
    *place = fr_cl_locate((FrClDevice *)base, address);
    if (place->buffer && place->offset >= 0 && size <= place->size - place->offset)
        return NULL;
    return fr_device_fault("ValueError", "this is not memory of %s", base->name);
}

static FrFault *write_bytes(FrDevice *base, FrAddress to, const void *from, int64_t size)
{
    const FrClDevice *device = (FrClDevice *)base;
    FrClPlace place;
    FrFault *fault = locate_range(base, to, size, &place);
    return fault ? fault
                 : FR_CL(device, EnqueueWriteBuffer, device->queue, place.buffer, true,
                         (size_t)place.offset, (size_t)size, from, FR_NO_EVENTS);
}

static FrFault *read_bytes(FrDevice *base, void *to, FrAddress from, int64_t size)
{
    const FrClDevice *device = (FrClDevice *)base;
    FrClPlace place;
    FrFault *fault = locate_range(base, from, size, &place);
    return fault ? fault
                 : FR_CL(device, EnqueueReadBuffer, device->queue, place.buffer, true,
                         (size_t)place.offset, (size_t)size, to, FR_NO_EVENTS);
}

static FrFault *copy(FrDevice *base, FrAddress to, FrAddress from, int64_t size)
{
    const FrClDevice *device = (FrClDevice *)base;
    FrClPlace source, target;
    FrFault *fault = locate_range(base, from, size, &source);
    fault = fault ? fault : locate_range(base, to, size, &target);
    return fault ? fault
                 : FR_CL(device, EnqueueCopyBuffer, device->queue, source.buffer, target.buffer,
                         (size_t)source.offset, (size_t)target.offset, (size_t)size, FR_NO_EVENTS);
}

static FrFault *fill(FrDevice *base, FrAddress to, const void *item, int64_t item_size,
                     int64_t count)
{
    const FrClDevice *device = (FrClDevice *)base;
    FrClPlace place;
    FrFault *fault = locate_range(base, to, item_size * count, &place);
    if (fault)
        return fault;
    if (place.offset % item_size != 0) /* which OpenCL does not allow */
        return fr_fill_by_copying(base, to, item, item_size, count);
    return FR_CL(device, EnqueueFillBuffer, device->queue, place.buffer, item, (size_t)item_size,
                 (size_t)place.offset, (size_t)(item_size * count), FR_NO_EVENTS);
}

static FrFault *synchronise(FrDevice *base)
{
    const FrClDevice *device = (FrClDevice *)base;
    return FR_CL(device, Finish, device->queue);
}

const FrDeviceOps fr_opencl_ops = {allocate, release, write_bytes, read_bytes,
                                   copy,     fill,    synchronise, NULL};
