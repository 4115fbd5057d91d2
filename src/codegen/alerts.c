/* The quick tests for a signal and for the end of the stack. */
#include <string.h>

#include "codegen/emit.h"
#include "runtime/signals.h"
#include "runtime/stack.h"

static LLVMValueRef variable(const FrEmitter *e, const char *name, LLVMTypeRef type)
{
    LLVMValueRef known = LLVMGetNamedGlobal(e->module->llvm, name);
    return known ? known : LLVMAddGlobal(e->module->llvm, type, name);
}

/* A comparison of memory with a constant may not fuse with its branch, which slows a tight loop. */
static LLVMValueRef in_register(FrEmitter *e, LLVMValueRef value)
{
    static const char same_register[] = "=r,0";
    LLVMTypeRef type = LLVMTypeOf(value), signature = LLVMFunctionType(type, &type, 1, false);
    LLVMValueRef nothing =
        LLVMGetInlineAsm(signature, "", 0, same_register, sizeof same_register - 1, false, false,
                         LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(e->b, signature, nothing, &value, 1, "");
    static const char *const traits[] = {"memory", "nounwind", "willreturn"};
    for (size_t i = 0; i < FR_COUNT(traits); i++)
        LLVMAddCallSiteAttribute(
            call, LLVMAttributeFunctionIndex,
            LLVMCreateEnumAttribute(e->module->context,
                                    LLVMGetEnumAttributeKindForName(traits[i], strlen(traits[i])),
                                    0));
    return call;
}

static LLVMValueRef is_signalled(FrEmitter *e)
{
    LLVMTypeRef type = fr_llvm_type(e->module, fr_int32);
    LLVMValueRef flag = LLVMBuildLoad2(e->b, type, variable(e, FR_SIGNAL_FLAG, type), "");
    LLVMSetVolatile(flag, true);
    return LLVMBuildIsNotNull(e->b, in_register(e, flag), "");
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
