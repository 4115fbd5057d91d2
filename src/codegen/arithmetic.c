/* Arithmetic, comparisons and conversions. */
#include "codegen/emit.h"

static LLVMValueRef int_like(LLVMValueRef x, uint64_t value)
{
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMTypeRef item =
        LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    return fr_llvm_repeated(type, LLVMConstInt(item, value, false));
}

static LLVMValueRef is_negative(LLVMBuilderRef b, LLVMValueRef x)
{
    return LLVMBuildICmp(b, LLVMIntSLT, x, int_like(x, 0), "");
}

static LLVMValueRef binary(FrEmitter *e, const FrInst *inst, LLVMValueRef *x, LLVMOpcode on_floats,
                           LLVMOpcode on_ints)
{
    if (inst->type->kind == FR_FLOAT)
        return LLVMBuildBinOp(e->b, on_floats, x[0], x[1], "");
    LLVMValueRef result = LLVMBuildBinOp(e->b, on_ints, x[0], x[1], "");
    if (inst->flags & FR_NO_WRAP && inst->type->is_signed && LLVMIsAInstruction(result))
        LLVMSetNSW(result, true);
    return result;
}

static LLVMValueRef intrinsic(FrEmitter *e, const char *name, LLVMValueRef *x)
{
    return fr_llvm_call(e, fr_declare_intrinsic(e->module, name, LLVMTypeOf(x[0])), x, 2);
}

static LLVMValueRef multiply_saturating(FrEmitter *e, LLVMValueRef *x)
{
    LLVMValueRef pair = intrinsic(e, "llvm.smul.with.overflow", x);
    LLVMValueRef product = LLVMBuildExtractValue(e->b, pair, 0, "");
    LLVMValueRef overflows = LLVMBuildExtractValue(e->b, pair, 1, "");
    return LLVMBuildSelect(e->b, overflows, int_like(product, INT64_MAX), product, "");
}

/* Freezing hides a quotient from scalar evolution, which would otherwise divide again, even inside
 * loops, wherever it wants the trip count of a range with a variable step. */
static LLVMValueRef divide(FrEmitter *e, const FrInst *inst, LLVMValueRef *x)
{
    if (inst->type->kind == FR_FLOAT)
        return LLVMBuildFDiv(e->b, x[0], x[1], "");
    LLVMValueRef quotient = LLVMBuildUDiv(e->b, x[0], x[1], "");
    return LLVMIsConstant(x[1]) ? quotient : LLVMBuildFreeze(e->b, quotient, "");
}

/* Vectors can divide by a constant only in 32 bits. `folded` is the dividend or its complement,
 * whichever is not negative. */
static LLVMValueRef divide_folded(FrEmitter *e, const FrInst *inst, LLVMValueRef folded,
                                  uint64_t divisor)
{
    const FrInst *dividend = fr_inst(e->fn, inst->args[0]);
    const FrType *from =
        dividend->op == FR_OP_CONVERT ? fr_type_of(e->fn, dividend->args[0]) : NULL;
    if (!from || from->kind != FR_INT || from->bits > 32 || inst->type->bits != 64 ||
        divisor > INT32_MAX)
        return LLVMBuildUDiv(e->b, folded, int_like(folded, divisor), "");
    LLVMValueRef narrow =
        LLVMBuildTrunc(e->b, folded, fr_llvm_type_like(e->module, fr_int32, inst->type), "");
    narrow = LLVMBuildUDiv(e->b, narrow, int_like(narrow, divisor), "");
    return LLVMBuildZExt(e->b, narrow, LLVMTypeOf(folded), "");
}

/* For x < 0, floor(x / d) is ~(~x / d), so one unsigned division serves both signs. */
static LLVMValueRef floor_by_positive(FrEmitter *e, const FrInst *inst, LLVMValueRef *x,
                                      uint64_t divisor)
{
    LLVMBuilderRef b = e->b;
    bool wants_quotient = inst->op == FR_OP_FLOOR_DIV;
    if (!(divisor & (divisor - 1)))
        return wants_quotient ? LLVMBuildAShr(b, x[0], int_like(x[0], __builtin_ctzll(divisor)), "")
                              : LLVMBuildAnd(b, x[0], int_like(x[0], divisor - 1), "");
    LLVMValueRef sign = LLVMBuildAShr(b, x[0], int_like(x[0], inst->type->bits - 1), "");
    LLVMValueRef folded = LLVMBuildXor(b, x[0], sign, "");
    LLVMValueRef quotient = LLVMBuildXor(b, divide_folded(e, inst, folded, divisor), sign, "");
    return wants_quotient ? quotient
                          : LLVMBuildSub(b, x[0], LLVMBuildMul(b, quotient, x[1], ""), "");
}

static LLVMValueRef is_minus_one(LLVMBuilderRef b, LLVMValueRef x)
{
    return LLVMBuildICmp(b, LLVMIntEQ, x, LLVMConstAllOnes(LLVMTypeOf(x)), "");
}

/* The least integer over -1 traps, and 1 leaves the same remainder. */
static LLVMValueRef safe_divisor(LLVMBuilderRef b, LLVMValueRef divisor)
{
    return LLVMBuildSelect(b, is_minus_one(b, divisor), int_like(divisor, 1), divisor, "");
}

static LLVMValueRef floor_by_any(LLVMBuilderRef b, const FrInst *inst, LLVMValueRef *x)
{
    LLVMValueRef divisor = safe_divisor(b, x[1]);
    LLVMValueRef rest = LLVMBuildSRem(b, x[0], divisor, "");
    LLVMValueRef signs_differ = is_negative(b, LLVMBuildXor(b, rest, x[1], ""));
    LLVMValueRef rounded_up = LLVMBuildAnd(b, signs_differ, LLVMBuildIsNotNull(b, rest, ""), "");
    if (inst->op == FR_OP_FLOOR_MOD)
        return LLVMBuildSelect(b, rounded_up, LLVMBuildAdd(b, rest, x[1], ""), rest, "");
    LLVMValueRef quotient = LLVMBuildSDiv(b, x[0], divisor, "");
    quotient = LLVMBuildSelect(b, is_minus_one(b, x[1]), LLVMBuildNeg(b, x[0], ""), quotient, "");
    return LLVMBuildSub(b, quotient, LLVMBuildZExt(b, rounded_up, LLVMTypeOf(quotient), ""), "");
}

static LLVMValueRef floor_divide(FrEmitter *e, const FrInst *inst, LLVMValueRef *x)
{
    int64_t divisor;
    if (fr_is_int(e->fn, inst->args[1], &divisor) && divisor > 0)
        return floor_by_positive(e, inst, x, (uint64_t)divisor);
    return floor_by_any(e->b, inst, x);
}

/* Whether a remainder is zero does not depend on how the quotient is rounded. */
static LLVMValueRef for_equality(FrEmitter *e, const FrInst *inst, LLVMValueRef left)
{
    const FrInst *modulo = fr_inst(e->fn, inst->args[0]);
    if (modulo->op != FR_OP_FLOOR_MOD || !fr_equals_int(e->fn, inst->args[1], 0))
        return left;
    LLVMValueRef *x = fr_llvm_operands(e, modulo);
    return LLVMBuildSRem(e->b, x[0], safe_divisor(e->b, x[1]), "");
}

static LLVMValueRef compare(FrEmitter *e, const FrInst *inst, LLVMValueRef *x,
                            LLVMRealPredicate on_floats, LLVMIntPredicate on_signed,
                            LLVMIntPredicate on_unsigned)
{
    const FrType *type = fr_type_of(e->fn, inst->args[0]);
    if (type->kind == FR_FLOAT)
        return LLVMBuildFCmp(e->b, on_floats, x[0], x[1], "");
    return LLVMBuildICmp(e->b, type->is_signed ? on_signed : on_unsigned, x[0], x[1], "");
}

static LLVMValueRef float_to_int(FrEmitter *e, LLVMValueRef x, const FrType *to)
{
    LLVMOpcode opcode = to->bits == 64 && !to->is_signed ? LLVMFPToUI : LLVMFPToSI;
    LLVMValueRef wide =
        LLVMBuildCast(e->b, opcode, x, fr_llvm_type_like(e->module, fr_int64, to), "");
    return LLVMBuildTrunc(e->b, LLVMBuildFreeze(e->b, wide, ""), fr_llvm_type(e->module, to), "");
}

/* Before AVX-512, vectors convert only to and from int32. */
static LLVMValueRef convert_by_int32(FrEmitter *e, LLVMValueRef x, const FrType *to)
{
    LLVMTypeRef narrow = fr_llvm_type_like(e->module, fr_int32, to);
    LLVMTypeRef type = fr_llvm_type(e->module, to);
    if (to->kind == FR_FLOAT)
        return LLVMBuildSIToFP(e->b, LLVMBuildTrunc(e->b, x, narrow, ""), type, "");
    return LLVMBuildIntCast2(e->b, LLVMBuildFPToSI(e->b, x, narrow, ""), type, true, "");
}

static LLVMValueRef int_to_int(FrEmitter *e, const FrInst *inst, LLVMValueRef x, const FrType *from)
{
    const FrType *to = inst->type;
    LLVMValueRef result =
        LLVMBuildIntCast2(e->b, x, fr_llvm_type(e->module, to), from->is_signed, "");
    if (inst->flags & FR_NO_WRAP && to->bits < from->bits && LLVMIsAInstruction(result))
        (to->is_signed ? LLVMSetNSW : LLVMSetNUW)(result, true);
    return result;
}

static LLVMValueRef convert(FrEmitter *e, const FrInst *inst, LLVMValueRef x)
{
    const FrType *from = fr_type_of(e->fn, inst->args[0]), *to = inst->type;
    LLVMTypeRef type = fr_llvm_type(e->module, to);
    if (type == LLVMTypeOf(x))
        return x;
    if (fr_has_lanes(to) && !fr_has_lanes(from))
        return fr_emit_splat(e, x);
    if (inst->flags & FR_FITS_INT32)
        return convert_by_int32(e, x, to);
    if (to->kind == FR_BOOL)
        return from->kind == FR_FLOAT
                   ? LLVMBuildFCmp(e->b, LLVMRealUNE, x, LLVMConstNull(LLVMTypeOf(x)), "")
                   : LLVMBuildIsNotNull(e->b, x, "");
    if (!fr_is_real(from))
        return LLVMBuildPtrToInt(e->b, x, type, "");
    if (!fr_is_real(to))
        return LLVMBuildIntToPtr(e->b, x, type, "");
    if (from->kind == FR_FLOAT)
        return to->kind == FR_FLOAT ? LLVMBuildFPCast(e->b, x, type, "") : float_to_int(e, x, to);
    if (to->kind == FR_FLOAT)
        return LLVMBuildCast(e->b, from->is_signed ? LLVMSIToFP : LLVMUIToFP, x, type, "");
    return int_to_int(e, inst, x, from);
}

static LLVMValueRef wrap_index(LLVMBuilderRef b, LLVMValueRef index, LLVMValueRef extent)
{
    LLVMValueRef shift = LLVMBuildSelect(b, is_negative(b, index), extent, int_like(index, 0), "");
    return LLVMBuildNSWAdd(b, index, shift, "");
}

static LLVMValueRef choose(FrEmitter *e, const FrInst *inst, const LLVMValueRef *x)
{
    LLVMValueRef chosen = LLVMBuildSelect(e->b, x[0], x[1], x[2], "");
    if (inst->flags & FR_BRANCHLESS && LLVMIsASelectInst(chosen))
        fr_set_metadata(chosen, "unpredictable", fr_llvm_node(e->module, NULL, 0));
    return chosen;
}

LLVMValueRef fr_emit_arithmetic(FrEmitter *e, const FrInst *inst)
{
    LLVMBuilderRef b = e->b;
    LLVMValueRef *x = fr_llvm_operands(e, inst);
    bool is_signed = inst->type && inst->type->is_signed;
    switch (inst->op) {
    case FR_OP_ADD:
        return binary(e, inst, x, LLVMFAdd, LLVMAdd);
    case FR_OP_SUB:
        return binary(e, inst, x, LLVMFSub, LLVMSub);
    case FR_OP_MUL:
        return binary(e, inst, x, LLVMFMul, LLVMMul);
    case FR_OP_MUL_SATURATE:
        return multiply_saturating(e, x);
    case FR_OP_DIV:
        return divide(e, inst, x);
    case FR_OP_REM:
        return LLVMBuildURem(b, x[0], x[1], "");
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
        return floor_divide(e, inst, x);
    case FR_OP_NEG:
        return (inst->type->kind == FR_FLOAT ? LLVMBuildFNeg : LLVMBuildNeg)(b, x[0], "");
    case FR_OP_MIN:
        return intrinsic(e, is_signed ? "llvm.smin" : "llvm.umin", x);
    case FR_OP_MAX:
        return intrinsic(e, is_signed ? "llvm.smax" : "llvm.umax", x);
    case FR_OP_AND:
        return LLVMBuildAnd(b, x[0], x[1], "");
    case FR_OP_OR:
        return LLVMBuildOr(b, x[0], x[1], "");
    case FR_OP_XOR:
        return LLVMBuildXor(b, x[0], x[1], "");
    case FR_OP_SHL:
        return LLVMBuildShl(b, x[0], x[1], "");
    case FR_OP_SHR:
        return (is_signed ? LLVMBuildAShr : LLVMBuildLShr)(b, x[0], x[1], "");
    case FR_OP_EQ:
        x[0] = for_equality(e, inst, x[0]);
        return compare(e, inst, x, LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ);
    case FR_OP_NE:
        x[0] = for_equality(e, inst, x[0]);
        return compare(e, inst, x, LLVMRealUNE, LLVMIntNE, LLVMIntNE);
    case FR_OP_LT:
        return compare(e, inst, x, LLVMRealOLT, LLVMIntSLT, LLVMIntULT);
    case FR_OP_LE:
        return compare(e, inst, x, LLVMRealOLE, LLVMIntSLE, LLVMIntULE);
    case FR_OP_SELECT:
        return choose(e, inst, x);
    case FR_OP_CONVERT:
        return convert(e, inst, x[0]);
    case FR_OP_BITCAST:
    case FR_OP_LANE_BITS:
        return LLVMBuildBitCast(b, x[0], fr_llvm_type(e->module, inst->type), "");
    case FR_OP_WRAP_INDEX:
        return wrap_index(b, x[0], x[1]);
    default:
        return NULL;
    }
}
