/* Hides from LLVM's strength reduction the loops in which it has nothing to reduce.
 *
 * That pass searches all the ways to form a loop's addresses, which takes longer than any other
 * pass. An x86 instruction adds a base, a scaled counter and a constant for nothing, so for most
 * loops the search ends where it began. It cannot see a counter that passes through a `freeze`,
 * which changes no defined value and costs no instruction. So no choice here can alter a result. */
#include "codegen/counters.h"

#include <string.h>

/* With more arrays than this, registers run short, and the search finds which can share one. */
enum { MOST_BASES = 6, MOST_STEPS = 3 };

typedef struct {
    LLVMValueRef phi, next, start;
    LLVMValueRef latch; /* the branch back */
} Counter;

typedef struct {
    LLVMTargetDataRef layout;
    LLVMValueRef bases[MOST_BASES];
    unsigned nbases;
} Survey;

static bool is_op(LLVMValueRef value, LLVMOpcode opcode)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode;
}

static bool adds_constant(LLVMValueRef value)
{
    bool adds = is_op(value, LLVMAdd) || (is_op(value, LLVMOr) && LLVMGetIsDisjoint(value));
    return adds && LLVMIsAConstantInt(LLVMGetOperand(value, 1));
}

static bool match_counter(LLVMValueRef phi, Counter *counter)
{
    if (LLVMCountIncoming(phi) != 2)
        return false;
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i);
        if (adds_constant(next) && LLVMGetOperand(next, 0) == phi) {
            *counter = (Counter){phi, next, LLVMGetIncomingValue(phi, 1 - i),
                                 LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i))};
            return true;
        }
    }
    return false;
}

/* Of several counters, the search may keep only one. */
static bool find_only_counter(LLVMBasicBlockRef block, Counter *counter)
{
    unsigned count = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); is_op(at, LLVMPHI);
         at = LLVMGetNextInstruction(at))
        count += match_counter(at, counter);
    return count == 1;
}

static bool has_hint(LLVMValueRef latch, const char *name)
{
    static const char kind[] = "llvm.loop";
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(latch));
    LLVMValueRef loop =
        LLVMGetMetadata(latch, LLVMGetMDKindIDInContext(context, kind, sizeof kind - 1));
    for (int i = 1; loop && i < LLVMGetNumOperands(loop); i++) {
        LLVMValueRef hint = LLVMGetOperand(loop, (unsigned)i);
        unsigned size;
        const char *text = LLVMIsAMDNode(hint) && LLVMGetNumOperands(hint) == 1
                               ? LLVMGetMDString(LLVMGetOperand(hint, 0), &size)
                               : NULL;
        if (text && size == strlen(name) && !memcmp(text, name, size))
            return true;
    }
    return false;
}

/* The vectoriser gives this hint to the loops that it makes, and to the scalar loop unless that
 * also stands in for arrays that overlap. All but the main loop start where another stopped. */
static bool is_remainder(const Counter *counter)
{
    return !LLVMIsConstant(counter->start) &&
           has_hint(counter->latch, "llvm.loop.unroll.runtime.disable");
}

static bool note_base(Survey *survey, LLVMValueRef base)
{
    while (is_op(base, LLVMGetElementPtr) && LLVMGetNumOperands(base) == 2 &&
           LLVMIsConstant(LLVMGetOperand(base, 1)))
        base = LLVMGetOperand(base, 0);
    for (unsigned i = 0; i < survey->nbases; i++)
        if (survey->bases[i] == base)
            return true;
    if (survey->nbases == MOST_BASES)
        return false;
    survey->bases[survey->nbases++] = base;
    return true;
}

static bool adds_only_constants(LLVMValueRef address)
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (is_op(user, LLVMGetElementPtr) &&
            (LLVMGetNumOperands(user) != 2 || !LLVMIsConstant(LLVMGetOperand(user, 1))))
            return false;
    }
    return true;
}

static bool is_free_address(Survey *survey, LLVMValueRef address)
{
    if (LLVMGetNumOperands(address) != 2)
        return false;
    uint64_t scale = LLVMABISizeOfType(survey->layout, LLVMGetGEPSourceElementType(address));
    return (scale == 1 || scale == 2 || scale == 4 || scale == 8) && adds_only_constants(address) &&
           note_base(survey, LLVMGetOperand(address, 0));
}

static bool are_uses_free(Survey *survey, LLVMValueRef value, unsigned steps);

static bool is_use_free(Survey *survey, LLVMValueRef user, unsigned steps)
{
    if (adds_constant(user))
        return steps < MOST_STEPS && are_uses_free(survey, user, steps + 1);
    switch (LLVMGetInstructionOpcode(user)) {
    case LLVMGetElementPtr:
        return is_free_address(survey, user);
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMOr:
    case LLVMXor:
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:
        return false;
    default:
        return true;
    }
}

static bool are_uses_free(Survey *survey, LLVMValueRef value, unsigned steps)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (!is_use_free(survey, LLVMGetUser(use), steps))
            return false;
    return true;
}

/* NULL unless the branch back depends on a comparison that is made for it alone. */
static LLVMValueRef exit_test(const Counter *counter)
{
    if (!is_op(counter->latch, LLVMBr) || !LLVMIsConditional(counter->latch))
        return NULL;
    LLVMValueRef test = LLVMGetCondition(counter->latch);
    bool is_own = is_op(test, LLVMICmp) && !LLVMGetNextUse(LLVMGetFirstUse(test)) &&
                  LLVMGetInstructionParent(test) == LLVMGetInstructionParent(counter->latch);
    return is_own ? test : NULL;
}

static void replace_operand(LLVMValueRef user, LLVMValueRef old, LLVMValueRef new)
{
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++)
        if (LLVMGetOperand(user, i) == old)
            LLVMSetOperand(user, i, new);
}

/* The counter now steps last, so that its old and new values share a register. */
static void hide(LLVMBuilderRef b, const Counter *counter, LLVMValueRef test)
{
    LLVMPositionBuilderBefore(b, counter->latch);
    LLVMValueRef sum = LLVMBuildAdd(b, counter->phi, LLVMGetOperand(counter->next, 1), "");
    LLVMValueRef next = LLVMBuildFreeze(b, sum, "");
    LLVMInstructionRemoveFromParent(test);
    LLVMInsertIntoBuilder(b, test);
    replace_operand(test, counter->next, next);
    replace_operand(counter->phi, counter->next, next);
    if (!LLVMGetFirstUse(counter->next))
        LLVMInstructionEraseFromParent(counter->next);
}

static void consider_block(FrModule *module, LLVMBasicBlockRef block)
{
    Counter counter = {0};
    if (!find_only_counter(block, &counter) || !is_op(counter.next, LLVMAdd))
        return;
    LLVMValueRef test = exit_test(&counter);
    Survey survey = {.layout = module->machine->layout};
    if (test && (is_remainder(&counter) || are_uses_free(&survey, counter.phi, 0)))
        hide(module->builder, &counter, test);
}

/* A light function's loops are not reduced, but LLVM still studies each counter against all the
 * tests on the way to its loop. */
static void hide_all(LLVMBuilderRef b, LLVMBasicBlockRef block)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); is_op(phi, LLVMPHI);
         phi = LLVMGetNextInstruction(phi)) {
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            LLVMValueRef next = LLVMGetIncomingValue(phi, i);
            if (!is_op(next, LLVMAdd) && !is_op(next, LLVMSub) && !is_op(next, LLVMGetElementPtr))
                continue;
            LLVMPositionBuilderBefore(b, LLVMGetNextInstruction(next));
            replace_operand(phi, next, LLVMBuildFreeze(b, next, ""));
        }
    }
}

void fr_hide_plain_counters(FrModule *module)
{
    /* Other processors gain from pointers that step by themselves. */
    bool is_x86 = !strncmp(module->machine->triple, "x86_64", strlen("x86_64"));
    for (LLVMValueRef fn = LLVMGetFirstFunction(module->llvm); fn; fn = LLVMGetNextFunction(fn)) {
        bool is_light = LLVMGetStringAttributeAtIndex(fn, LLVMAttributeFunctionIndex, FR_LIGHT,
                                                      strlen(FR_LIGHT));
        for (LLVMBasicBlockRef at = LLVMGetFirstBasicBlock(fn); at;
             at = LLVMGetNextBasicBlock(at)) {
            if (is_x86)
                consider_block(module, at);
            if (is_light)
                hide_all(module->builder, at);
        }
    }
}
