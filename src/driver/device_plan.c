#include <Python.h>

#include "driver/device_plan.h"

#include "driver/device_program.h"
#include "driver/room.h"

typedef struct {
    FrPlannedKernel *kernel;
    FrArena scratch;
} Build;

static const char ran_out[] = "memory ran out while a kernel was compiled";

static void build(void *context)
{
    Build *self = context;
    FrPlannedKernel *planned = self->kernel;
    FrKernel *kernel = planned->source;
    const char *problem = NULL;
    /* Compiling changes the kernel, so there is no second try. */
    planned->problem = ran_out;
    planned->program =
        fr_program_for_device(kernel, planned->plan->device, &self->scratch, &problem);
    planned->problem = problem ? fr_strdup(kernel->unit->lasting, problem) : NULL;
}

static FrFault *failure_of(const FrPlannedKernel *kernel)
{
    static const FrFault refusal = {.builtin = "RuntimeError"}, lack = {.builtin = "MemoryError"};
    const FrFault *site = kernel->problem == ran_out ? &lack : &refusal;
    char *detail = strdup(kernel->problem);
    FrFault *fault = detail ? fr_rt_add_detail((FrFault *)site, detail) : fr_rt_out_of_memory();
    if (fault->values)
        fault->span = kernel->span;
    return fault;
}

/* The GIL guards the compiler's tables, and the plan's arena. */
static FrFault *compile(FrPlannedKernel *kernel)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    Build job = {.kernel = kernel};
    if (!kernel->program && !kernel->problem)
        fr_guarded_with_room(build, &job);
    fr_arena_free(&job.scratch);
    FrFault *fault = kernel->program ? NULL : failure_of(kernel);
    PyGILState_Release(gil);
    return fault;
}

FrDevicePlan *fr_new_device_plan(FrArena *lasting, FrDevice *device)
{
    FrDevicePlan *plan = FR_NEW(lasting, FrDevicePlan, 1);
    *plan = (FrDevicePlan){.device = device, .compile = compile};
    return plan;
}

void fr_free_device_plan(FrDevicePlan *plan)
{
    if (plan)
        FR_EACH (kernel, plan->kernels)
            fr_unload_device_program((*kernel)->program);
}
