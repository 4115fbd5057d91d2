#include "codegen/optimise.h"

#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>

static const char *const options[] = {
    "ferrule",
    "-enable-epilogue-vectorization=false",
    "-force-ordered-reductions",
    "-enable-mem-access-versioning=false",
};

static const char passes[] =
    "function(sroa,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>),"
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),gvn,simplifycfg,"
    "loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

void fr_set_llvm_options(void)
{
    LLVMParseCommandLineOptions(FR_COUNT(options), options, NULL);
}

void fr_optimise(FrModule *module)
{
    LLVMPassBuilderOptionsRef tuning = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module->llvm, passes, module->machine->target, tuning);
    LLVMDisposePassBuilderOptions(tuning);
    if (error)
        fr_module_fail(module, "%s", fr_take_error(module->scratch, error));
    fr_bind_loop_math(module);
}
