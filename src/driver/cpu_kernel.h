/* From a kernel to code that runs on the CPU. */
#pragma once

#include "codegen/codegen.h"
#include "executor/cpu.h"

typedef struct {
    const FrCpuKernel *kernel;
    FrCode *code; /* unload it before the unit's lasting arena is freed */
    FrEntry *entry;
} FrCpuCode;

/* An FrKernelUser that fills the FrCpuCode at `context`. */
const char *fr_load_for_cpu(FrKernel *kernel, FrArena *scratch, void *context);

/* The code that runs a block, as scalar IR or as optimised LLVM IR. Gives an error, or NULL. */
const char *fr_list_for_cpu(FrKernel *kernel, FrArena *scratch, bool as_llvm, const char **text);
