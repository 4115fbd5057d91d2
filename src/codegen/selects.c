/* x86 has no select of floats by a flag, so its back end makes a branch of one. Those that must not
 * branch are made selects of integers, once no pass is left that would change them back. */
#include <string.h>

#include "codegen/emit.h"

static unsigned width_of(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMDoubleTypeKind ? 64 : kind == LLVMFloatTypeKind ? 32 : 0;
}

/* It has one by a mask, which a comparison of the same type gives if nothing else uses that. */
static bool has_mask(LLVMValueRef select)
{
    LLVMValueRef test = LLVMGetOperand(select, 0);
    return LLVMIsAFCmpInst(test) && !LLVMGetNextUse(LLVMGetFirstUse(test)) &&
           LLVMGetInstructionParent(test) == LLVMGetInstructionParent(select) &&
           LLVMTypeOf(LLVMGetOperand(test, 0)) == LLVMTypeOf(select);
}

static void select_bits(const FrModule *module, LLVMValueRef select, LLVMValueRef mark)
{
    LLVMBuilderRef b = module->builder;
    LLVMTypeRef type = LLVMTypeOf(select);
    LLVMTypeRef bits = LLVMIntTypeInContext(module->context, width_of(type));
    LLVMPositionBuilderBefore(b, select);
    LLVMValueRef if_true = LLVMBuildBitCast(b, LLVMGetOperand(select, 1), bits, "");
    LLVMValueRef if_false = LLVMBuildBitCast(b, LLVMGetOperand(select, 2), bits, "");
    LLVMValueRef chosen = LLVMBuildSelect(b, LLVMGetOperand(select, 0), if_true, if_false, "");
    if (LLVMIsASelectInst(chosen))
        fr_set_metadata(chosen, "unpredictable", mark);
    LLVMReplaceAllUsesWith(select, LLVMBuildBitCast(b, chosen, type, ""));
}

/* The back end would store only the items that change, under a mask. Without AVX-512, some
 * processors take several times as long over that. */
void fr_store_whole_vector(const FrModule *module, LLVMValueRef inst)
{
    LLVMValueRef value = LLVMIsAStoreInst(inst) ? LLVMGetOperand(inst, 0) : NULL;
    if (!value || !LLVMIsASelectInst(value) ||
        LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMVectorTypeKind ||
        fr_has_feature(module->machine, "avx512vl"))
        return;
    for (unsigned side = 1; side <= 2; side++) {
        LLVMValueRef old = LLVMGetOperand(value, side);
        if (LLVMIsALoadInst(old) && LLVMGetOperand(old, 0) == LLVMGetOperand(inst, 1))
            LLVMSetVolatile(inst, true);
    }
}

void fr_keep_select(const FrModule *module, LLVMValueRef inst)
{
    static const char kind[] = "unpredictable";
    if (!LLVMIsASelectInst(inst) || !width_of(LLVMTypeOf(inst)) ||
        strncmp(module->machine->triple, "x86", 3) != 0)
        return;
    LLVMValueRef mark =
        LLVMGetMetadata(inst, LLVMGetMDKindIDInContext(module->context, kind, sizeof kind - 1));
    if (mark && !has_mask(inst))
        select_bits(module, inst, mark);
}
