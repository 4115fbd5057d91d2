/* No float register survives a call on x86. Where a loop's variable both feeds a call of libm and
 * is needed after it, as in x *= exp(1 - x), LLVM keeps it in memory throughout, and each iteration
 * waits for two stores and loads. So the later uses get a copy, which alone is spilled. The copy is
 * an empty piece of assembly, since LLVM would see through any other. */
#include "codegen/emit.h"

enum { MOST_FEEDERS = 12 };

/* The call, and the arithmetic that its arguments come from. */
typedef struct {
    LLVMValueRef at[MOST_FEEDERS];
    unsigned count;
} Feeders;

static bool is_among(const Feeders *feeders, LLVMValueRef value)
{
    for (unsigned i = 0; i < feeders->count; i++)
        if (feeders->at[i] == value)
            return true;
    return false;
}

static Feeders find_feeders(LLVMValueRef call)
{
    Feeders feeders = {{call}, 1};
    for (unsigned i = 0; i < feeders.count; i++) {
        for (int k = 0; !LLVMIsAPHINode(feeders.at[i]) && k < LLVMGetNumOperands(feeders.at[i]);
             k++) {
            LLVMValueRef x = LLVMGetOperand(feeders.at[i], (unsigned)k);
            if ((LLVMIsABinaryOperator(x) || LLVMIsAUnaryOperator(x) || LLVMIsAPHINode(x)) &&
                feeders.count < MOST_FEEDERS && !is_among(&feeders, x))
                feeders.at[feeders.count++] = x;
        }
    }
    return feeders;
}

static LLVMValueRef copy_of(LLVMBuilderRef b, LLVMValueRef phi)
{
    static const char constraints[] = "=x,0";
    LLVMValueRef after = phi;
    while (LLVMIsAPHINode(after))
        after = LLVMGetNextInstruction(after);
    LLVMPositionBuilderBefore(b, after);
    LLVMTypeRef real = LLVMTypeOf(phi), type = LLVMFunctionType(real, &real, 1, false);
    LLVMValueRef nothing = LLVMGetInlineAsm(type, "", 0, constraints, sizeof constraints - 1, true,
                                            false, LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(b, type, nothing, &phi, 1, "");
}

static void copy_for_others(LLVMBuilderRef b, LLVMValueRef phi, const Feeders *feeders)
{
    LLVMValueRef copy = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(phi); use;) {
        LLVMValueRef user = LLVMGetUser(use);
        if (user == copy || is_among(feeders, user)) {
            use = LLVMGetNextUse(use);
            continue;
        }
        copy = copy ? copy : copy_of(b, phi);
        for (int k = 0; k < LLVMGetNumOperands(user); k++)
            if (LLVMGetOperand(user, (unsigned)k) == phi)
                LLVMSetOperand(user, (unsigned)k, copy);
        use = LLVMGetFirstUse(phi);
    }
}

void fr_spill_copies(FrModule *module, LLVMValueRef function)
{
    if (!fr_has_feature(module->machine, "sse2"))
        return;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMGetUser(use);
        Feeders feeders = find_feeders(call);
        for (unsigned i = 0; i < feeders.count; i++)
            if (LLVMIsAPHINode(feeders.at[i]) && LLVMTypeOf(feeders.at[i]) == LLVMTypeOf(call))
                copy_for_others(module->builder, feeders.at[i], &feeders);
    }
}
