#include "driver/cpu_kernel.h"

#include "opt/passes.h"

#pragma weak fr_kernel_for_cpu

const char *fr_load_for_cpu(FrKernel *kernel, FrArena *scratch, void *context)
{
    FrCpuCode *made = context;
    FrUnit *unit = kernel->unit;
    if (!fr_kernel_for_cpu)
        return "kernels do not run on the CPU";
    made->kernel = fr_kernel_for_cpu(kernel, scratch);
    FR_EACH (fn, unit->funcs) {
        fr_simplify(*fn, scratch);
        fr_remove_dead(*fn, scratch);
        fr_count_references(unit, *fn, scratch);
    }
    const char *problem = NULL;
    made->code = fr_codegen_load(unit, &problem);
    if (made->code)
        made->entry = fr_codegen_entry(made->code, unit->funcs.at[0]->name);
    return problem;
}
