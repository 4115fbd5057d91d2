/* A kernel's module as a whole: its target, names, attributes and passes. */
#include <ctype.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <string.h>

#include "codegen/ptx.h"

enum { MAX_TARGETS = 32, LONGEST_SYMBOL = 200 };

typedef struct {
    FrMachine machine;
    char cpu[16], features[16];
} Known;

static void create_machine(Known *known)
{
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    fr_machine(); /* sets LLVM's options, so that code does not depend on what came first */
    FrMachine *machine = &known->machine;
    *machine = (FrMachine){
        .triple = "nvptx64-nvidia-cuda", .cpu = known->cpu, .features = known->features};
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(machine->triple, &target, NULL))
        return;
    machine->target =
        LLVMCreateTargetMachine(target, machine->triple, machine->cpu, machine->features,
                                LLVMCodeGenLevelAggressive, LLVMRelocDefault, LLVMCodeModelDefault);
    machine->layout = LLVMCreateTargetDataLayout(machine->target);
}

const FrMachine *fr_gpu_machine(const FrGpuTarget *target)
{
    static const FrMachine none;
    static Known all[MAX_TARGETS];
    Known wanted = {0};
    snprintf(wanted.cpu, sizeof wanted.cpu, "sm_%d", target->sm);
    snprintf(wanted.features, sizeof wanted.features, "+ptx%d", target->ptx_version);
    for (Known *known = all; known < all + MAX_TARGETS; known++) {
        if (!known->cpu[0]) {
            *known = wanted;
            create_machine(known);
        }
        if (!strcmp(known->cpu, wanted.cpu) && !strcmp(known->features, wanted.features))
            return &known->machine;
    }
    return &none;
}

/* The prefix keeps it apart from PTX's keywords and from the module's other names. */
static const char *ptx_name(FrArena *arena, const char *prefix, const FrFunc *fn)
{
    char *name = fr_format(arena, "%s_%.*s", prefix, LONGEST_SYMBOL, fn->source->function);
    for (char *at = name; *at; at++)
        if (!isascii(*at) || !isalnum(*at))
            *at = '_';
    return name;
}

static void rename_function(FrModule *module, const FrFunc *fn, const char *name)
{
    LLVMSetValueName2(fr_declare_function(module, fn), name, strlen(name));
}

static void set_limit(FrModule *module, LLVMValueRef kernel, const char *key, int32_t limit)
{
    if (!limit)
        return;
    const char *value = fr_format(module->scratch, "%d", limit);
    LLVMAddAttributeAtIndex(
        kernel, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(module->context, key, strlen(key), value, strlen(value)));
}

static void describe_entry(FrModule *module)
{
    const FrKernel *kernel = module->gpu->kernel;
    LLVMValueRef entry = fr_declare_function(module, kernel->unit->funcs.at[0]);
    LLVMSetLinkage(entry, LLVMExternalLinkage);
    LLVMSetVisibility(entry, LLVMDefaultVisibility);
    fr_add_attribute(entry, LLVMAttributeFunctionIndex, "convergent", 0);
    if (kernel->is_callee)
        return;
    LLVMSetFunctionCallConv(entry, LLVMPTXKernelCallConv);
    set_limit(module, entry, "nvvm.maxnreg", kernel->max_registers);
    set_limit(module, entry, "nvvm.maxntid", kernel->max_block_threads);
    set_limit(module, entry, "nvvm.minctasm", kernel->min_blocks_per_sm);
}

/* The host's atomics reach the whole system, which is slow on a GPU and more than CUDA's do. */
static void narrow_atomics(FrModule *module, LLVMValueRef function)
{
    unsigned device = LLVMGetSyncScopeID(module->context, "device", strlen("device"));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst;
             inst = LLVMGetNextInstruction(inst))
            if (LLVMIsAtomic(inst))
                LLVMSetAtomicSyncScopeID(inst, device);
}

void fr_emit_kernel(FrModule *module)
{
    const FrUnit *unit = module->unit;
    FrPtx *result = module->gpu->result;
    describe_entry(module);
    fr_begin_line_info(module);
    fr_emit_unit(module);
    fr_end_line_info(module);
    if (module->error)
        return;
    for (LLVMValueRef function = LLVMGetFirstFunction(module->llvm); function;
         function = LLVMGetNextFunction(function))
        narrow_atomics(module, function);
    result->symbol = ptx_name(unit->lasting, "ferrule", unit->funcs.at[0]);
    rename_function(module, unit->funcs.at[0], result->symbol);
    for (uint32_t i = 1; i < unit->funcs.n; i++) {
        const char *prefix = fr_format(module->scratch, "callee%u", i);
        rename_function(module, unit->funcs.at[i],
                        ptx_name(module->scratch, prefix, unit->funcs.at[i]));
    }
    fr_link_gpu_support(module);
}

/* The target adds its own passes to the standard list; one of them specialises libdevice. */
void fr_optimise_kernel(FrModule *module)
{
    LLVMPassBuilderOptionsRef tuning = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(tuning, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(tuning, false);
    LLVMErrorRef error =
        LLVMRunPasses(module->llvm, "default<O3>", module->machine->target, tuning);
    LLVMDisposePassBuilderOptions(tuning);
    if (error)
        fr_module_fail(module, "%s", fr_take_error(module->scratch, error));
}
