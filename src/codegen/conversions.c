/* Before AVX-512, x86 cannot convert a vector of int64 to float64, and LLVM converts each item
 * alone. That is slower than the rest of most loops that use their counter as a float. */
#include "codegen/emit.h"

enum { FEWEST_ITEMS = 4, MOST_ITEMS = 32 };

static LLVMValueRef repeated(LLVMTypeRef type, uint64_t bits)
{
    LLVMValueRef items[MOST_ITEMS];
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++)
        items[i] = LLVMConstInt(LLVMGetElementType(type), bits, false);
    return LLVMConstVector(items, LLVMGetVectorSize(type));
}

static bool is_slow(const FrModule *module, LLVMValueRef inst)
{
    LLVMTypeRef type = LLVMTypeOf(inst);
    if (!LLVMIsASIToFPInst(inst) || LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return false;
    LLVMValueRef x = LLVMGetOperand(inst, 0);
    return LLVMGetVectorSize(type) >= FEWEST_ITEMS && LLVMGetVectorSize(type) <= MOST_ITEMS &&
           LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMDoubleTypeKind &&
           LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(x))) == 64 &&
           fr_has_feature(module->machine, "avx2") && !fr_has_feature(module->machine, "avx512dq");
}

/* Each half goes into the digits of a power of two, which is then taken away exactly. Only the sum
 * of the halves rounds. */
void fr_convert_by_halves(const FrModule *module, LLVMValueRef inst)
{
    const uint64_t two_to_52 = 0x4330000000000000, two_to_84 = 0x4530000000000000;
    const uint64_t sign = 0x80000000, biases = two_to_84 | sign | 0x100000; /* + 2^63 + 2^52 */
    if (!is_slow(module, inst))
        return;
    LLVMBuilderRef b = module->builder;
    LLVMValueRef x = LLVMGetOperand(inst, 0);
    LLVMTypeRef ints = LLVMTypeOf(x), floats = LLVMTypeOf(inst);
    LLVMPositionBuilderBefore(b, inst);
    LLVMValueRef low = LLVMBuildAnd(b, x, repeated(ints, UINT32_MAX), "");
    low = LLVMBuildBitCast(b, LLVMBuildOr(b, low, repeated(ints, two_to_52), ""), floats, "");
    LLVMValueRef high = LLVMBuildLShr(b, x, repeated(ints, 32), "");
    high = LLVMBuildBitCast(b, LLVMBuildXor(b, high, repeated(ints, two_to_84 | sign), ""), floats,
                            "");
    high = LLVMBuildFSub(b, high, LLVMConstBitCast(repeated(ints, biases), floats), "");
    LLVMReplaceAllUsesWith(inst, LLVMBuildFAdd(b, high, low, ""));
}
