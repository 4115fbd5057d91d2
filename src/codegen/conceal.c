/* An empty piece of assembly, which LLVM's passes cannot see through. */
#include <string.h>

#include "codegen/emit.h"

LLVMValueRef fr_conceal(FrEmitter *e, LLVMValueRef value)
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
