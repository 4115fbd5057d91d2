/* What an offloaded function keeps at run time: its tunable sizes, and its kernels, each of which
 * is compiled when it is first launched. */
#pragma once

#include "runtime/device.h"

/* The thresholds choose a version of nested work: one thread for each row if the row's length is at
 * most FR_SIZE_SHORT_ROW; else one group for each row if there are at least FR_SIZE_MANY_ROWS rows;
 * else the flattened version. So INT64_MAX forces the first, -1 and 0 the second, and -1 and
 * INT64_MAX the third. */
typedef enum {
    FR_SIZE_GROUP,  /* threads in a group; rounded to a power of two that the device can run */
    FR_SIZE_GROUPS, /* the most groups in a grid */
    FR_SIZE_SHORT_ROW,
    FR_SIZE_MANY_ROWS,
    FR_SIZE_CLASS_COUNT
} FrSizeClass;

/* "group_size", "groups", "short_row" and "many_rows". */
extern const char *const fr_size_class_names[FR_SIZE_CLASS_COUNT];

typedef struct FrTunable {
    const char *name; /* as "fold2.short_row"; the same whenever the same code is compiled */
    FrSizeClass size_class;
    int64_t initial;
    _Atomic int64_t value; /* may be set to anything at any time; results stay right */
    FrDevice *device;
} FrTunable;

typedef struct FrDevicePlan FrDevicePlan;

typedef struct {
    FrDevicePlan *plan;
    const char *name; /* as "fold2.group_per_row" */
    FrSpan span;
    void *source; /* an FrKernel */
    bool may_fail;
    bool needs_all_threads; /* smaller groups must be more */
    int64_t local_bytes_per_thread;
    FrDeviceProgram *_Atomic program; /* NULL until the first launch */
    const char *problem;              /* if it could not be compiled */
    _Atomic int64_t launches;
} FrPlannedKernel;

/* A place where host code reads or writes one number in the device's memory. */
typedef struct {
    FrDevice *device;
    FrSpan span;
    bool is_write;
    _Atomic int64_t count;
} FrTransfer;

struct FrDevicePlan {
    FrDevice *device;
    FR_VEC(FrTunable *) tunables;
    FR_VEC(FrPlannedKernel *) kernels;
    FR_VEC(FrTransfer *) transfers;
    uint32_t noperations;                         /* that have been named */
    FrFault *(*compile)(FrPlannedKernel *kernel); /* sets `program` */
};

int64_t fr_size_limit(const FrDeviceFacts *device, FrSizeClass size_class);
int64_t fr_default_size(const FrDeviceFacts *device, FrSizeClass size_class);

int64_t fr_rt_tunable(const FrTunable *tunable);
/* Waits for a kernel that may fail, so that nothing runs after a failed check. */
FrFault *fr_rt_launch_planned(FrPlannedKernel *kernel, int64_t groups, int64_t group_size,
                              const FrSlot *arguments);
FrFault *fr_rt_transfer(FrTransfer *transfer, FrSlot *host, FrAddress device, int64_t size);
FrFault *fr_rt_allocate_planned(const FrDevicePlan *plan, int64_t count, int64_t item_size,
                                int64_t is_zeroed, FrDeviceMemory **memory);
