/* Kernels to PTX: the state that the GPU's side of the emitter shares. */
#pragma once

#include "codegen/codegen.h"
#include "codegen/emit.h"

enum { FR_GLOBAL_SPACE = 1, FR_SHARED_SPACE = 3, FR_CONSTANT_SPACE = 4 };

struct FrGpuModule {
    const FrKernel *kernel;
    const FrGpuTarget *target;
    FrPtx *result;
    size_t constant_bytes;
    FrText support; /* LLVM IR for the functions of ptx_support.c that are called */
    LLVMDIBuilderRef debug_info;
};

/* ptx_module.c */
/* `target` is NULL if LLVM does not know it. */
const FrMachine *fr_gpu_machine(const FrGpuTarget *target);
/* The two stages that take the place of fr_emit_unit and fr_optimise. */
void fr_emit_kernel(FrModule *module);
void fr_optimise_kernel(FrModule *module);

/* ptx_emit.c */
/* NULL if the operation is the same as on the host. */
LLVMValueRef fr_emit_on_gpu(FrEmitter *e, const FrInst *inst);
/* SHARED and SYMBOL. */
LLVMValueRef fr_gpu_address(FrModule *module, const FrInst *inst);
/* A generic pointer to a read-only copy. */
LLVMValueRef fr_gpu_constant(FrModule *module, const void *data, size_t size, unsigned space);
/* Calls a function, declaring it for these arguments if need be. */
LLVMValueRef fr_call_named(FrEmitter *e, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                           uint32_t nargs);

/* ptx_support.c */
LLVMValueRef fr_emit_gpu_check(FrEmitter *e, const FrInst *inst);
LLVMValueRef fr_emit_grid_barrier(FrEmitter *e);
/* Links the functions that those two call, and libdevice's. */
void fr_link_gpu_support(FrModule *module);

/* ptx_print.c */
LLVMValueRef fr_emit_gpu_print(FrEmitter *e, const FrInst *inst);

/* ptx_lines.c */
void fr_begin_line_info(FrModule *module);
/* Gives the code that is emitted next the instruction's line. */
void fr_set_line(FrEmitter *e, const FrInst *inst);
void fr_end_line_info(FrModule *module);
