#include "codegen/machine.h"

#include <llvm-c/Core.h>
#include <stdio.h>
#include <string.h>

#include "base/hold.h"
#include "codegen/optimise.h"

/* One instruction to load or store a vector of scattered items is slower than one for each item. */
#if defined(__x86_64__)
static const char tuning[] = ",+prefer-no-gather,+prefer-no-scatter";
#else
static const char tuning[] = "";
#endif

LLVMTargetMachineRef fr_create_target(const char *cpu, const char *features)
{
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(LLVM_HOST_TRIPLE, &target, NULL))
        return NULL;
    return LLVMCreateTargetMachine(target, LLVM_HOST_TRIPLE, cpu, features, LLVMCodeGenLevelDefault,
                                   LLVMRelocPIC, LLVMCodeModelSmall);
}

/* One target machine serves every compilation, since it keeps the CPU's costly lowering tables. */
const FrMachine *fr_machine(void)
{
    static FrMachine machine;
    if (machine.triple)
        return &machine;

    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    fr_set_llvm_options();
    machine.triple = LLVM_HOST_TRIPLE;
    machine.cpu = LLVMGetHostCPUName();
    machine.features = LLVMGetHostCPUFeatures();
    char tuned[strlen(machine.features) + sizeof tuning];
    snprintf(tuned, sizeof tuned, "%s%s", machine.features, tuning);
    machine.target = fr_create_target(machine.cpu, tuned);
    if (machine.target)
        machine.layout = LLVMCreateTargetDataLayout(machine.target);
    return &machine;
}

/* The list reads "+avx,-avx512f,+avx2". */
bool fr_has_feature(const FrMachine *machine, const char *feature)
{
    size_t size = strlen(feature);
    for (const char *at = machine->features; (at = strchr(at, '+')); at++)
        if (!strncmp(at + 1, feature, size) && (at[size + 1] == ',' || !at[size + 1]))
            return true;
    return false;
}

static void release_message(void *message)
{
    LLVMDisposeMessage(message);
}

static void release_error_message(void *message)
{
    LLVMDisposeErrorMessage(message);
}

static void release_buffer(void *buffer)
{
    LLVMDisposeMemoryBuffer(buffer);
}

const char *fr_take_message(FrArena *arena, char *message)
{
    FR_HOLD(release_message, message);
    return fr_strdup(arena, message);
}

const char *fr_take_error(FrArena *arena, LLVMErrorRef error)
{
    if (!error)
        return NULL;
    char *message = LLVMGetErrorMessage(error);
    FR_HOLD(release_error_message, message);
    return fr_strdup(arena, message);
}

char *fr_take_buffer(FrArena *arena, LLVMMemoryBufferRef buffer)
{
    FR_HOLD(release_buffer, buffer);
    size_t size = LLVMGetBufferSize(buffer);
    return memcpy(fr_alloc(arena, size + 1), LLVMGetBufferStart(buffer), size);
}
