#include "driver/device_program.h"

#include "base/hold.h"
#include "codegen/opencl.h"
#include "driver/cpu_kernel.h"
#include "runtime/cuda_device.h"
#include "runtime/device_kind.h"

static void discard(void *fault)
{
    fr_rt_discard_fault(fault);
}

/* Discards the fault, which may be NULL. */
static const char *reason_for(FrFault *fault, FrArena *scratch)
{
    if (!fault)
        return NULL;
    FR_HOLD(discard, fault);
    if (!fault->detail)
        fr_run_out();
    return fr_strdup(scratch, fault->detail);
}

typedef struct {
    FrDeviceProgram base;
    FrCpuCode code;
} CpuProgram;

static FrFault *launch_on_cpu(FrDeviceProgram *program, const FrLaunch *launch,
                              const FrSlot *arguments)
{
    const FrCpuCode *code = &((CpuProgram *)program)->code;
    return fr_launch_on_cpu(code->kernel, code->entry, launch, arguments);
}

static void unload_from_cpu(FrDeviceProgram *program)
{
    fr_codegen_unload(((CpuProgram *)program)->code.code);
}

static const char *for_cpu(FrKernel *kernel, FrDevice *device, FrArena *scratch,
                           FrDeviceProgram **loaded)
{
    CpuProgram *program = FR_NEW(kernel->unit->lasting, CpuProgram, 1);
    program->base = (FrDeviceProgram){
        .device = device,
        .name = fr_kernel_name(kernel),
        .max_group_size = device->facts.max_group_size,
        .static_local_bytes = kernel->static_shared_bytes,
        .launch = launch_on_cpu,
        .unload = unload_from_cpu,
    };
    const char *problem = fr_load_for_cpu(kernel, scratch, &program->code);
    if (!problem)
        *loaded = &program->base;
    return problem;
}

/* Every driver reads this PTX, and compiles it for whichever later GPU it has. */
static const char *for_cuda(const FrKernel *kernel, FrDevice *device, FrArena *scratch,
                            FrDeviceProgram **loaded)
{
    FrGpuTarget target = {fr_cuda_capability(device) < 75 ? 70 : 75, 63, fr_cuda_libdevice()};
    FrPtx ptx = {0};
    const char *problem = fr_codegen_ptx(kernel, &target, FR_LISTING_ASSEMBLY, &ptx);
    if (ptx.lacks_libdevice)
        return fr_format(scratch, "%s() needs NVIDIA's math library: %s. Install the CUDA toolkit",
                         fr_kernel_name(kernel), problem);
    if (problem)
        return problem;
    FrCudaKernel made = {
        .name = fr_kernel_name(kernel),
        .text = ptx.text,
        .symbol = ptx.symbol,
        .state_symbol = FR_GPU_STATE,
        .nparams = kernel->unit->funcs.at[0]->params.n,
        .sites = {.at = ptx.sites.at, .n = ptx.sites.n, .record_slots = ptx.record_slots},
        .syncs_grid = kernel->syncs_grid,
    };
    return reason_for(fr_load_cuda(device, &made, loaded), scratch);
}

static const char *for_opencl(const FrKernel *kernel, FrDevice *device, FrArena *scratch,
                              FrDeviceProgram **loaded)
{
    FrOpenClKernel made;
    const char *problem = fr_emit_opencl(kernel, &device->facts, scratch, &made);
    return problem ? problem : reason_for(fr_load_opencl(device, &made, loaded), scratch);
}

static const char *load(FrKernel *kernel, FrDevice *device, FrArena *scratch,
                        FrDeviceProgram **loaded)
{
    if (device->is_lost)
        return reason_for(fr_check_device(device), scratch);
    if (kernel->static_shared_bytes > device->facts.local_bytes)
        return fr_format(scratch, "%s() needs %lld bytes of shared memory, and %s has %lld",
                         fr_kernel_name(kernel), (long long)kernel->static_shared_bytes,
                         device->name, (long long)device->facts.local_bytes);
    if (device->facts.kind == FR_DEVICE_CPU)
        return for_cpu(kernel, device, scratch, loaded);
    return (device->facts.kind == FR_DEVICE_CUDA ? for_cuda : for_opencl)(kernel, device, scratch,
                                                                          loaded);
}

FrDeviceProgram *fr_program_for_device(FrKernel *kernel, FrDevice *device, FrArena *scratch,
                                       const char **problem)
{
    FrDeviceProgram *program = NULL;
    *problem = load(kernel, device, scratch, &program);
    int32_t bound = kernel->max_block_threads;
    if (program && bound && bound < program->max_group_size)
        program->max_group_size = bound;
    return program;
}
