/* Math functions: instructions, calls of libm, and vector forms in loops.
 *
 * A vector form and libm may differ in the last bit, so a loop must use only one of them. Each loop
 * calls stand-ins of its own. If the vectoriser takes up one of their vector forms, the scalar
 * calls that remain go to that form's scalar twin; otherwise they go to libm. */
#include <math.h>
#include <string.h>

#include "codegen/emit.h"
#include "codegen/sleef.h"

enum { MOST_MULTIPLIED = 32 };

struct FrLoopMath {
    FrMath math;
    const FrType *type;
    FrVectorForms forms;
    LLVMValueRef scalar, vectors[FR_MAX_VECTOR_FORMS];
};

/* Those that LLVM turns into instructions, or simplifies without changing a result. */
static const char *const intrinsics[FR_MATH_COUNT] = {
    [FR_MATH_SQRT] = "llvm.sqrt",
    [FR_MATH_FABS] = "llvm.fabs",
    [FR_MATH_FLOOR] = "llvm.floor",
    [FR_MATH_CEIL] = "llvm.ceil",
    [FR_MATH_TRUNC] = "llvm.trunc",
    [FR_MATH_RINT] = "llvm.rint",
    [FR_MATH_COPYSIGN] = "llvm.copysign",
    [FR_MATH_FMA] = "llvm.fma",
    [FR_MATH_FMIN] = "llvm.minimumnum",
    [FR_MATH_FMAX] = "llvm.maximumnum",
    [FR_MATH_MINIMUM] = "llvm.minimum",
    [FR_MATH_MAXIMUM] = "llvm.maximum",
    [FR_MATH_SIN] = "llvm.sin",
    [FR_MATH_COS] = "llvm.cos",
    [FR_MATH_POW] = "llvm.pow",
    [FR_MATH_POPCOUNT] = "llvm.ctpop",
    [FR_MATH_LEADING_ZEROS] = "llvm.ctlz",
    [FR_MATH_TRAILING_ZEROS] = "llvm.cttz",
};

static uint32_t arity(FrMath math)
{
    return (uint32_t)fr_math_info[math].nargs;
}

static LLVMValueRef declare_plain(FrModule *module, FrMath math, const FrType *type)
{
    LLVMTypeRef llvm_type = fr_llvm_type(module, type);
    if (intrinsics[math])
        return fr_declare_intrinsic(module, intrinsics[math], llvm_type);
    const char *name =
        fr_format(module->scratch, "%s%s", fr_math_info[math].text, type->bits == 32 ? "f" : "");
    return fr_declare_pure(module, name, llvm_type, arity(math));
}

/* Each entry reads "_ZGV_LLVM_N4vv_scalar(vector)": unmasked, 4 lanes, two vector operands. */
static void declare_vectors(FrModule *module, FrLoopMath *loop, const char *name)
{
    static const char key[] = "vector-function-abi-variant";
    FrText variants = {0};
    for (unsigned i = 0; i < loop->forms.count; i++) {
        unsigned lanes = loop->forms.lanes[i];
        const char *vector = fr_format(module->scratch, "%s.x%u", name, lanes);
        LLVMTypeRef type = LLVMVectorType(fr_llvm_type(module, loop->type), lanes);
        loop->vectors[i] = fr_declare_pure(module, vector, type, arity(loop->math));
        fr_append(module->scratch, &variants, "%s_ZGV_LLVM_N%u%.*s_%s(%s)", i ? "," : "", lanes,
                  (int)arity(loop->math), "vvv", name, vector);
    }
    LLVMAddAttributeAtIndex(loop->scalar, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(module->context, key, sizeof key - 1,
                                                      variants.at, strlen(variants.at)));
}

/* NULL if the function has no vector form. */
static FrLoopMath *declare_stand_in(FrEmitter *e, FrMath math, const FrType *type, FrBlockId header)
{
    FrModule *module = e->module;
    uint32_t owner = 0;
    while (module->unit->funcs.at[owner] != e->fn)
        owner++;
    const char *name = fr_format(module->scratch, "%s.f%u.%u.%u", fr_math_info[math].text,
                                 type->bits, owner, header);
    LLVMValueRef known = LLVMGetNamedFunction(module->llvm, name);
    for (uint32_t i = module->loop_math.n; known && i-- > 0;)
        if (module->loop_math.at[i]->scalar == known)
            return module->loop_math.at[i];
    FrVectorForms forms = fr_vector_forms(module->machine, math, type->bits, module->scratch);
    if (!forms.count)
        return NULL;

    FrLoopMath *loop = FR_NEW(module->scratch, FrLoopMath, 1);
    *loop = (FrLoopMath){.math = math, .type = type, .forms = forms};
    loop->scalar = fr_declare_pure(module, name, fr_llvm_type(module, type), arity(math));
    /* So that a call under a condition needs no mask. */
    fr_add_attribute(loop->scalar, LLVMAttributeFunctionIndex, "speculatable", 0);
    declare_vectors(module, loop, name);
    FR_PUSH(module->scratch, module->loop_math, loop);
    return loop;
}

/* NaN if it is not a constant. */
static double constant_value(LLVMValueRef value)
{
    LLVMBool is_inexact;
    if (LLVMIsAConstant(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind)
        value = LLVMGetAggregateElement(value, 0);
    return LLVMIsAConstantFP(value) ? LLVMConstRealGetDouble(value, &is_inexact) : NAN;
}

/* LLVM makes these a constant, a product, a quotient or a square root; or under fast-math, a few
 * of those. */
static bool is_simple_power(const FrInst *inst, const LLVMValueRef *x)
{
    const FrFlags loose = FR_AFN | FR_NINF | FR_NSZ;
    double y = constant_value(x[1]);
    if ((inst->flags & loose) == loose && fabs(y) <= MOST_MULTIPLIED && 2 * y == rint(2 * y))
        return true;
    return (LLVMIsAConstantFP(x[0]) && !isnan(y)) || y == -1 || y == 0 || y == 0.5 || y == 1 ||
           y == 2;
}

/* The widest that is no longer than the lanes. */
static LLVMValueRef form_for_lanes(const FrLoopMath *stand_in)
{
    unsigned i = 0;
    while (i + 1 < stand_in->forms.count && stand_in->forms.lanes[i] > FR_LANES)
        i++;
    return stand_in->vectors[i];
}

LLVMValueRef fr_emit_math(FrEmitter *e, const FrInst *inst)
{
    FrMath math = (FrMath)inst->imm.i;
    const FrType *type = fr_lane_type(inst->type);
    FrLoopFacts *loop = e->loop_of[inst->block];
    const FrLoopMath *stand_in = NULL;
    LLVMValueRef *x = fr_llvm_operands(e, inst);
    if (loop && type->kind == FR_FLOAT && !e->module->gpu &&
        !(math == FR_MATH_POW && is_simple_power(inst, x))) {
        if (math == FR_MATH_POW && constant_value(x[0]) == 2) {
            math = FR_MATH_EXP2;
            x++;
        }
        /* A batch and the code that it stands for share theirs. No loop has the first block. */
        stand_in = declare_stand_in(e, math, type, inst->flags & FR_BATCHED ? 0 : loop->header);
    }
    if (stand_in)
        loop->has_vector_math = true;
    if (fr_has_lanes(inst->type) && (stand_in || !intrinsics[math]))
        return fr_call_in_pieces(
            e, stand_in ? form_for_lanes(stand_in) : declare_plain(e->module, math, type), x);

    LLVMValueRef function =
        stand_in ? stand_in->scalar : declare_plain(e->module, math, inst->type);
    if (math == FR_MATH_LEADING_ZEROS || math == FR_MATH_TRAILING_ZEROS) {
        LLVMValueRef zero_is_poison = LLVMConstNull(fr_llvm_type(e->module, fr_bool));
        return fr_llvm_call(e, function, (LLVMValueRef[]){x[0], zero_is_poison}, 2);
    }
    LLVMValueRef call = fr_llvm_call(e, function, x, arity(math));
    /* Neither C nor NumPy says which of two zeros is the smaller, and ordering them is slow. */
    if (math == FR_MATH_FMIN || math == FR_MATH_FMAX || math == FR_MATH_MINIMUM ||
        math == FR_MATH_MAXIMUM)
        LLVMSetFastMathFlags(call, LLVMFastMathNoSignedZeros);
    return call;
}

static void replace(LLVMValueRef stand_in, LLVMValueRef function)
{
    LLVMReplaceAllUsesWith(stand_in, function);
    LLVMDeleteFunction(stand_in);
}

/* SLEEF's float64 exp gives infinity a little too early. There exp(x) is 2^1024 exp(t) for a t so
 * small that three terms of the series are exact; past the true limit this overflows as it should.
 */
static LLVMValueRef mend_exp(LLVMBuilderRef b, LLVMValueRef x, LLVMValueRef result)
{
    const double last_good = 709.782711, limit_high = 0x1.62e42fefa39efp+9,
                 limit_low = 0x1.abc9e3b39803fp-46; /* 1024 log(2), in two parts */
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef t = LLVMBuildFSub(b, x, LLVMConstReal(type, limit_high), "");
    t = LLVMBuildFSub(b, t, LLVMConstReal(type, limit_low), "");
    LLVMValueRef sum = LLVMBuildFMul(b, t, LLVMConstReal(type, 0x1p1022), "");
    sum = LLVMBuildFMul(b, sum, LLVMBuildFAdd(b, t, LLVMConstReal(type, 2), ""), "");
    sum = LLVMBuildFAdd(b, sum, LLVMConstReal(type, 0x1p1023), "");
    LLVMValueRef is_late = LLVMBuildFCmp(b, LLVMRealOGT, x, LLVMConstReal(type, last_good), "");
    return LLVMBuildSelect(b, is_late, LLVMBuildFAdd(b, sum, sum, ""), result, "");
}

static void mend_calls_of_exp(LLVMBuilderRef b, LLVMValueRef stand_in, LLVMValueRef exp)
{
    for (LLVMUseRef use; (use = LLVMGetFirstUse(stand_in));) {
        LLVMValueRef call = LLVMGetUser(use), x = LLVMGetOperand(call, 0);
        LLVMPositionBuilderBefore(b, call);
        LLVMValueRef result = LLVMBuildCall2(b, LLVMGlobalGetValueType(exp), exp, &x, 1, "");
        LLVMReplaceAllUsesWith(call, mend_exp(b, x, result));
        LLVMInstructionEraseFromParent(call);
    }
}

static void bind_to_form(FrModule *module, const FrLoopMath *loop, LLVMValueRef stand_in,
                         const char *name)
{
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(stand_in));
    LLVMValueRef function = fr_declare_pure(module, name, type, arity(loop->math));
    if (loop->math == FR_MATH_EXP && loop->type->bits == 64 && fr_sleef_symbol(name))
        mend_calls_of_exp(module->builder, stand_in, function);
    replace(stand_in, function);
}

static void bind_loop(FrModule *module, const FrLoopMath *loop)
{
    bool is_vectorised = false;
    for (unsigned i = 0; i < loop->forms.count; i++) {
        if (LLVMGetFirstUse(loop->vectors[i])) {
            is_vectorised = true;
            bind_to_form(module, loop, loop->vectors[i], loop->forms.vectors[i]);
        } else {
            LLVMDeleteFunction(loop->vectors[i]);
        }
    }
    if (is_vectorised) {
        bind_to_form(module, loop, loop->scalar, loop->forms.scalar);
    } else {
        fr_spill_copies(module, loop->scalar);
        replace(loop->scalar, declare_plain(module, loop->math, loop->type));
    }
}

void fr_bind_loop_math(FrModule *module)
{
    FR_EACH (loop, module->loop_math)
        bind_loop(module, *loop);
}
