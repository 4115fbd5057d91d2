/* Atomic operations and fences. */
#include "codegen/emit.h"
#include "ir/kernel.h"

static const LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;

static LLVMAtomicRMWBinOp operation_of(FrAtomic kind, const FrType *type)
{
    bool is_float = type->kind == FR_FLOAT;
    switch (kind) {
    case FR_ATOMIC_ADD:
        return is_float ? LLVMAtomicRMWBinOpFAdd : LLVMAtomicRMWBinOpAdd;
    case FR_ATOMIC_AND:
        return LLVMAtomicRMWBinOpAnd;
    case FR_ATOMIC_OR:
        return LLVMAtomicRMWBinOpOr;
    case FR_ATOMIC_XOR:
        return LLVMAtomicRMWBinOpXor;
    case FR_ATOMIC_MIN:
    case FR_ATOMIC_NANMIN:
        if (is_float)
            return LLVMAtomicRMWBinOpFMin;
        return type->is_signed ? LLVMAtomicRMWBinOpMin : LLVMAtomicRMWBinOpUMin;
    case FR_ATOMIC_MAX:
    case FR_ATOMIC_NANMAX:
        if (is_float)
            return LLVMAtomicRMWBinOpFMax;
        return type->is_signed ? LLVMAtomicRMWBinOpMax : LLVMAtomicRMWBinOpUMax;
    case FR_ATOMIC_INCREMENT:
        return LLVMAtomicRMWBinOpUIncWrap;
    case FR_ATOMIC_DECREMENT:
        return LLVMAtomicRMWBinOpUDecWrap;
    default:
        return LLVMAtomicRMWBinOpXchg;
    }
}

/* Compares bits, as the hardware does. Gives the old value, and in *swapped whether it matched. */
static LLVMValueRef compare_exchange(const FrModule *module, LLVMBuilderRef b, const FrType *type,
                                     const LLVMValueRef *operands, LLVMValueRef *swapped)
{
    LLVMTypeRef bits = LLVMIntTypeInContext(module->context, type->bits);
    LLVMValueRef expected = LLVMBuildBitCast(b, operands[1], bits, "");
    LLVMValueRef value = LLVMBuildBitCast(b, operands[2], bits, "");
    LLVMValueRef pair =
        LLVMBuildAtomicCmpXchg(b, operands[0], expected, value, relaxed, relaxed, false);
    if (swapped)
        *swapped = LLVMBuildExtractValue(b, pair, 1, "");
    return LLVMBuildBitCast(b, LLVMBuildExtractValue(b, pair, 0, ""), fr_llvm_type(module, type),
                            "");
}

static void define_extreme(const FrModule *module, LLVMValueRef function, const FrType *type,
                           LLVMRealPredicate improves)
{
    LLVMBuilderRef b = LLVMCreateBuilderInContext(module->context);
    LLVMBasicBlockRef look = NULL, swap = NULL, done = NULL, entry = NULL;
    LLVMBasicBlockRef *blocks[] = {&entry, &look, &swap, &done};
    for (size_t i = 0; i < FR_COUNT(blocks); i++)
        *blocks[i] = LLVMAppendBasicBlockInContext(module->context, function, "");
    LLVMValueRef pointer = LLVMGetParam(function, 0), value = LLVMGetParam(function, 1), swapped;

    LLVMPositionBuilderAtEnd(b, entry);
    LLVMBuildBr(b, look);
    LLVMPositionBuilderAtEnd(b, look);
    LLVMValueRef old = LLVMBuildLoad2(b, LLVMTypeOf(value), pointer, "");
    LLVMSetOrdering(old, relaxed);
    LLVMBuildCondBr(b, LLVMBuildFCmp(b, improves, value, old, ""), swap, done);
    LLVMPositionBuilderAtEnd(b, swap);
    compare_exchange(module, b, type, (LLVMValueRef[]){pointer, old, value}, &swapped);
    LLVMBuildCondBr(b, swapped, done, look);
    LLVMPositionBuilderAtEnd(b, done);
    LLVMBuildRet(b, old);
    LLVMDisposeBuilder(b);
}

/* None of LLVM's operations both keeps a NaN in memory and ignores a NaN operand. */
static LLVMValueRef extreme_function(const FrModule *module, const FrType *type, bool is_min)
{
    const char *name =
        fr_format(module->scratch, "fr_atomic_%s_%s", is_min ? "min" : "max", type->name);
    LLVMValueRef function = LLVMGetNamedFunction(module->llvm, name);
    if (function)
        return function;
    LLVMTypeRef params[] = {fr_llvm_type(module, fr_pointer), fr_llvm_type(module, type)};
    function = LLVMAddFunction(module->llvm, name, LLVMFunctionType(params[1], params, 2, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    fr_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    define_extreme(module, function, type, is_min ? LLVMRealOLT : LLVMRealOGT);
    return function;
}

LLVMValueRef fr_emit_atomic(FrEmitter *e, const FrInst *inst)
{
    FrAtomic kind = (FrAtomic)inst->imm.i;
    LLVMValueRef *operands = fr_llvm_operands(e, inst) + 1;
    if (kind == FR_ATOMIC_COMPARE_EXCHANGE)
        return compare_exchange(e->module, e->b, inst->type, operands, NULL);
    if (inst->type->kind == FR_FLOAT && (kind == FR_ATOMIC_MIN || kind == FR_ATOMIC_MAX))
        return fr_llvm_call(e, extreme_function(e->module, inst->type, kind == FR_ATOMIC_MIN),
                            operands, 2);
    return LLVMBuildAtomicRMW(e->b, operation_of(kind, inst->type), operands[0], operands[1],
                              relaxed, false);
}

/* On the host, a block's threads all run on one thread. */
LLVMValueRef fr_emit_fence(FrEmitter *e, const FrInst *inst)
{
    return LLVMBuildFence(e->b, LLVMAtomicOrderingSequentiallyConsistent,
                          inst->imm.i == FR_SCOPE_BLOCK, "");
}
