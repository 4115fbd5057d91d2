/* Values with lanes are LLVM's vectors. */
#include "codegen/codegen.h"
#include "codegen/emit.h"
#include "codegen/sleef.h"

LLVMTypeRef fr_llvm_type_like(const FrModule *module, const FrType *item, const FrType *model)
{
    return fr_llvm_type(module, fr_has_lanes(model) ? fr_lanes_type(item) : item);
}

LLVMValueRef fr_llvm_repeated(LLVMTypeRef type, LLVMValueRef constant)
{
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return constant;
    LLVMValueRef items[FR_LANES];
    for (unsigned i = 0; i < FR_LANES; i++)
        items[i] = constant;
    return LLVMConstVector(items, FR_LANES);
}

static LLVMValueRef insert(FrEmitter *e, LLVMValueRef vector, unsigned lane, LLVMValueRef x)
{
    LLVMValueRef position = LLVMConstInt(fr_llvm_type(e->module, fr_int64), lane, false);
    return LLVMBuildInsertElement(e->b, vector, x, position, "");
}

LLVMValueRef fr_emit_splat(FrEmitter *e, LLVMValueRef x)
{
    LLVMValueRef none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(x), FR_LANES));
    LLVMValueRef firsts = LLVMConstNull(fr_llvm_type(e->module, fr_lanes_type(fr_int32)));
    return LLVMBuildShuffleVector(e->b, insert(e, none, 0, x), none, firsts, "");
}

LLVMValueRef fr_emit_pack(FrEmitter *e, const FrInst *inst)
{
    LLVMValueRef vector = LLVMGetPoison(fr_llvm_type(e->module, inst->type));
    for (unsigned i = 0; i < FR_LANES; i++)
        vector = insert(e, vector, i, fr_llvm_value(e, inst->args[i]));
    return vector;
}

/* LLVM would turn it back into bools, and then spend most of a loop packing and unpacking them. A
 * fence hides what it is, and costs nothing. */
LLVMValueRef fr_emit_mask(FrEmitter *e, const FrInst *inst)
{
    LLVMTypeRef words = fr_llvm_type(e->module, inst->type);
    LLVMTypeRef floats = fr_llvm_type(e->module, fr_lanes_type(fr_float64));
    LLVMValueRef mask = LLVMBuildSExt(e->b, fr_llvm_value(e, inst->args[0]), words, "");
    mask = LLVMBuildBitCast(e->b, mask, floats, "");
    mask =
        fr_llvm_call(e, fr_declare_intrinsic(e->module, "llvm.arithmetic.fence", floats), &mask, 1);
    return LLVMBuildBitCast(e->b, LLVMBuildFreeze(e->b, mask, ""), words, "");
}

/* Unlike a select, arithmetic would pass on the poison of a lane that is not chosen. */
static LLVMValueRef bits_of(FrEmitter *e, LLVMValueRef x, LLVMTypeRef words)
{
    return LLVMBuildBitCast(e->b, LLVMBuildFreeze(e->b, x, ""), words, "");
}

/* AVX-512 selects by a register of its own, and the way there and back is slow. It can also mix
 * three vectors bit by bit in one instruction. */
LLVMValueRef fr_emit_blend(FrEmitter *e, const FrInst *inst)
{
    LLVMValueRef *x = fr_llvm_operands(e, inst), mask = x[0];
    LLVMTypeRef words = LLVMTypeOf(mask);
    if (inst->type->bits != 64 || !fr_has_feature(e->module->machine, "avx512f")) {
        LLVMValueRef is_inside = LLVMBuildICmp(e->b, LLVMIntSLT, mask, LLVMConstNull(words), "");
        return LLVMBuildSelect(e->b, is_inside, x[1], x[2], "");
    }
    LLVMValueRef inside = bits_of(e, x[1], words), outside = bits_of(e, x[2], words);
    LLVMValueRef changes = LLVMBuildAnd(e->b, mask, LLVMBuildXor(e->b, inside, outside, ""), "");
    return LLVMBuildBitCast(e->b, LLVMBuildXor(e->b, outside, changes, ""), LLVMTypeOf(x[1]), "");
}

static LLVMValueRef shuffle(FrEmitter *e, LLVMValueRef x, LLVMValueRef y, unsigned first,
                            unsigned count)
{
    LLVMValueRef positions[FR_LANES];
    for (unsigned i = 0; i < count; i++)
        positions[i] = LLVMConstInt(fr_llvm_type(e->module, fr_int32), first + i, false);
    return LLVMBuildShuffleVector(e->b, x, y, LLVMConstVector(positions, count), "");
}

static LLVMValueRef call_on_lanes(FrEmitter *e, LLVMValueRef function, const LLVMValueRef *x,
                                  unsigned first, unsigned count)
{
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    if (count > (is_vector ? LLVMGetVectorSize(type) : 1)) {
        LLVMValueRef low = call_on_lanes(e, function, x, first, count / 2);
        LLVMValueRef high = call_on_lanes(e, function, x, first + count / 2, count / 2);
        return shuffle(e, low, high, 0, count);
    }
    LLVMValueRef args[3];
    LLVMTypeRef piece = is_vector ? type : LLVMVectorType(type, 1);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        args[i] = LLVMBuildBitCast(e->b, shuffle(e, x[i], x[i], first, count), type, "");
    return LLVMBuildBitCast(e->b, fr_llvm_call(e, function, args, LLVMCountParams(function)), piece,
                            "");
}

LLVMValueRef fr_call_in_pieces(FrEmitter *e, LLVMValueRef function, const LLVMValueRef *x)
{
    return call_on_lanes(e, function, x, 0, FR_LANES);
}

static bool has_math(FrMath math, const FrType *type, FrArena *scratch)
{
    return fr_vector_forms(fr_machine(), math, type->bits, scratch).count > 0;
}

FrVectorUnit fr_codegen_vectors(void)
{
    return (FrVectorUnit){fr_has_feature(fr_machine(), "avx2") ? 256 : 128, has_math};
}
