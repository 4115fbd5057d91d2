/* The quick tests for a signal and for the end of the stack. */
#include "codegen/emit.h"
#include "runtime/signals.h"
#include "runtime/stack.h"

static LLVMValueRef variable(const FrEmitter *e, const char *name, LLVMTypeRef type)
{
    LLVMValueRef known = LLVMGetNamedGlobal(e->module->llvm, name);
    return known ? known : LLVMAddGlobal(e->module->llvm, type, name);
}

static LLVMValueRef is_signalled(FrEmitter *e)
{
    LLVMTypeRef type = fr_llvm_type(e->module, fr_int32);
    LLVMValueRef flag = LLVMBuildLoad2(e->b, type, variable(e, FR_SIGNAL_FLAG, type), "");
    LLVMSetVolatile(flag, true);
    /* A comparison of memory with a constant may not fuse with its branch, slowing a tight loop. */
    return LLVMBuildIsNotNull(e->b, fr_conceal(e, flag), "");
}

static LLVMValueRef is_on_unknown_page(FrEmitter *e)
{
    LLVMTypeRef word = fr_llvm_type(e->module, fr_int64);
    LLVMValueRef save =
        fr_declare_intrinsic(e->module, "llvm.stacksave", fr_llvm_type(e->module, fr_pointer));
    LLVMValueRef here = LLVMBuildPtrToInt(e->b, fr_llvm_call(e, save, NULL, 0), word, "");
    LLVMValueRef page = LLVMBuildLShr(e->b, here, LLVMConstInt(word, FR_STACK_PAGE_BITS, 0), "");
    LLVMValueRef index =
        LLVMBuildAnd(e->b, page, LLVMConstInt(word, FR_STACK_TABLE_SIZE - 1, 0), "");
    LLVMValueRef table =
        variable(e, "fr_rt_roomy_pages", LLVMArrayType2(word, FR_STACK_TABLE_SIZE));
    LLVMValueRef entry = LLVMBuildInBoundsGEP2(e->b, word, table, &index, 1, "");
    return LLVMBuildICmp(e->b, LLVMIntNE, LLVMBuildLoad2(e->b, word, entry, ""), page, "");
}

LLVMValueRef fr_emit_alert(FrEmitter *e, const FrInst *inst)
{
    return inst->op == FR_OP_SIGNALLED ? is_signalled(e) : is_on_unknown_page(e);
}
