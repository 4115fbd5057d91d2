#include "driver/cpu_kernel.h"

#include "ir/print.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "opt/polls.h"

/* Gives what is wrong with the IR, or NULL. */
static const char *translate(FrKernel *kernel, FrArena *scratch, const FrCpuKernel **made)
{
    FrUnit *unit = kernel->unit;
    *made = fr_kernel_for_cpu(kernel, scratch);
    FR_EACH (fn, unit->funcs) {
#ifdef FERRULE_VERIFY
        const char *problem = fr_verify(*fn, scratch);
        if (problem)
            return fr_format(scratch, "%s\n%s", problem, fr_print_func(scratch, *fn, NULL, NULL));
#endif
        fr_simplify(*fn, scratch);
        fr_remove_dead(*fn, scratch);
    }
    fr_add_polls(unit, scratch);
    FR_EACH (fn, unit->funcs)
        fr_count_references(unit, *fn, scratch);
    return NULL;
}

const char *fr_load_for_cpu(FrKernel *kernel, FrArena *scratch, void *context)
{
    FrCpuCode *made = context;
    const char *problem = translate(kernel, scratch, &made->kernel);
    if (!problem)
        made->code = fr_codegen_load(kernel->unit, &problem);
    if (made->code)
        made->entry = fr_codegen_entry(made->code, kernel->unit->funcs.at[0]->name);
    return problem;
}

const char *fr_list_for_cpu(FrKernel *kernel, FrArena *scratch, bool as_llvm, const char **text)
{
    const FrCpuKernel *made = NULL;
    const char *problem = translate(kernel, scratch, &made);
    if (!problem)
        *text = as_llvm ? fr_codegen_listing(kernel->unit, FR_LISTING_LLVM, &problem)
                        : fr_print_func(scratch, kernel->unit->funcs.at[0], NULL, NULL);
    return problem;
}
