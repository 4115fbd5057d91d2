/* What each kind of device implements. device.c has checked the requests, and none is empty. */
#pragma once

#include "runtime/device.h"

typedef struct {
    /* Leaves the address 0 if the device is full. */
    FrFault *(*allocate)(FrDevice *device, int64_t size, FrAddress *address);
    void (*free)(FrDevice *device, FrAddress address);
    FrFault *(*write)(FrDevice *device, FrAddress to, const void *from, int64_t size);
    FrFault *(*read)(FrDevice *device, void *to, FrAddress from, int64_t size);
    FrFault *(*copy)(FrDevice *device, FrAddress to, FrAddress from, int64_t size);
    FrFault *(*fill)(FrDevice *device, FrAddress to, const void *item, int64_t item_size,
                     int64_t count);
    FrFault *(*synchronise)(FrDevice *device);
    /* Makes the current stream wait for what is now on the others. NULL if it has no streams. */
    FrFault *(*follow_others)(FrDevice *device);
} FrDeviceOps;

enum { FR_DEVICE_NAME_SIZE = 24, FR_POOL_CLASSES = 256 };

typedef struct {
    struct FrSpare *spare[FR_POOL_CLASSES];
    int64_t spare_bytes;
    int64_t taken_bytes; /* from the device, spare or not */
} FrDevicePool;

/* Each kind's own struct starts with this one, and sets the first two fields. */
struct FrDevice {
    FrDeviceFacts facts;
    const FrDeviceOps *ops;
    char name[FR_DEVICE_NAME_SIZE];
    FrDevicePool pool;
    bool is_lost; /* in the child of a fork, which a driver's threads do not survive */
    FrDevice *next;
};

struct FrDeviceProgram {
    FrDevice *device;
    const char *name;
    int64_t max_group_size, static_local_bytes;
    FrFault *(*launch)(FrDeviceProgram *program, const FrLaunch *launch, const FrSlot *arguments);
    void (*unload)(FrDeviceProgram *program);
};

/* One thread at a time calls these. */
FrFault *fr_open_cpu(FrDevice **device);
FrFault *fr_open_cuda(const char *library, int64_t index, FrDevice **device);
FrFault *fr_open_opencl(int64_t index, FrDevice **opened);

/* A fault of the class `builtin`, which outlives it, with the message as its `detail`. */
FrFault *fr_device_fault(const char *builtin, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
const FrStreamScope *fr_stream_scope(void); /* the calling thread's */
/* NULL unless the device is lost. */
FrFault *fr_check_device(const FrDevice *device);
/* For a record that is not zero. */
FrFault *fr_recorded_fault(const FrDeviceProgram *program, const FrFaultSites *sites,
                           const FrSlot *record);
/* Doubles the filled part until it is whole. */
FrFault *fr_fill_by_copying(FrDevice *device, FrAddress to, const void *item, int64_t item_size,
                            int64_t count);

/* device_pool.c. The lock guards every pool. */
void fr_return_to_pool(FrDeviceMemory *memory);
void fr_lock_pools(void);
void fr_unlock_pools(void);
