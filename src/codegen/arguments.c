/* An array is several arguments, of which a function seldom uses all. Those that it only passes on
 * to itself need not be copied at each call. */
#include "codegen/emit.h"

static bool passes_on(LLVMUseRef use, LLVMValueRef function, unsigned position)
{
    LLVMValueRef user = LLVMGetUser(use);
    return LLVMIsACallInst(user) && LLVMGetCalledValue(user) == function &&
           LLVMGetOperandUse(user, position) == use;
}

void fr_drop_idle_arguments(LLVMValueRef function)
{
    for (unsigned i = 0, count = LLVMCountParams(function); i < count; i++) {
        LLVMValueRef param = LLVMGetParam(function, i);
        LLVMUseRef use = LLVMGetFirstUse(param);
        while (use && passes_on(use, function, i))
            use = LLVMGetNextUse(use);
        if (!use)
            LLVMReplaceAllUsesWith(param, LLVMGetPoison(LLVMTypeOf(param)));
    }
}
