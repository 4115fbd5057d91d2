/* Shortens the chain of minima or maxima through which each cell of a dynamic programme waits for
 * the last: min(min(left + 1, above), diagonal) becomes min(min(above, diagonal), left + 1).
 *
 * These operations on integers commute and associate, so any order gives the same value. This works
 * on LLVM's IR once it is optimised, since only then has the cell just stored become a phi. */
#include <string.h>

#include "codegen/emit.h"

enum { MOST_OPERANDS = 8, MOST_SEARCHED = 48 };

typedef struct {
    LLVMValueRef at[MOST_SEARCHED];
    uint32_t n;
} Values;

typedef struct {
    LLVMValueRef root;
    Values links; /* each before its operands */
    Values early, late;
} Chain;

static bool is_extremum(LLVMValueRef inst)
{
    static const char *const names[] = {"llvm.smin.i", "llvm.smax.i", "llvm.umin.i", "llvm.umax.i"};
    if (!LLVMIsAIntrinsicInst(inst))
        return false;
    size_t size;
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(inst), &size);
    for (size_t i = 0; i < FR_COUNT(names); i++)
        if (strncmp(name, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

/* Is its only use by the same operation, in the same block? */
static bool is_link(LLVMValueRef value)
{
    LLVMUseRef use = is_extremum(value) ? LLVMGetFirstUse(value) : NULL;
    if (!use || LLVMGetNextUse(use))
        return false;
    LLVMValueRef user = LLVMGetUser(use);
    return LLVMIsACallInst(user) && LLVMGetCalledValue(user) == LLVMGetCalledValue(value) &&
           LLVMGetInstructionParent(user) == LLVMGetInstructionParent(value);
}

static void add_once(Values *values, LLVMValueRef value)
{
    for (uint32_t i = 0; i < values->n; i++)
        if (values->at[i] == value)
            return;
    if (values->n < MOST_SEARCHED)
        values->at[values->n++] = value;
}

/* Is the value made, in a few steps, from an earlier iteration's root? */
static bool waits_for(LLVMValueRef value, LLVMValueRef root)
{
    Values seen = {{value}, 1};
    for (uint32_t i = 0; i < seen.n; i++) {
        LLVMValueRef at = seen.at[i];
        if (at == root)
            return true;
        if (!LLVMIsAInstruction(at) || LLVMIsALoadInst(at))
            continue;
        for (int k = 0; k < LLVMGetNumOperands(at); k++)
            if (LLVMIsAInstruction(LLVMGetOperand(at, (unsigned)k)))
                add_once(&seen, LLVMGetOperand(at, (unsigned)k));
    }
    return false;
}

static void gather(Chain *chain, LLVMValueRef inst)
{
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        if (is_link(operand) && chain->links.n + 2 < MOST_OPERANDS) {
            add_once(&chain->links, operand);
            gather(chain, operand);
        } else {
            add_once(waits_for(operand, chain->root) ? &chain->late : &chain->early, operand);
        }
    }
}

static LLVMValueRef combine(LLVMBuilderRef b, LLVMValueRef callee, const Values *values)
{
    LLVMValueRef args[] = {values->at[0], NULL};
    for (uint32_t i = 1; i < values->n; i++) {
        args[1] = values->at[i];
        args[0] = LLVMBuildCall2(b, LLVMGlobalGetValueType(callee), callee, args, 2, "");
    }
    return args[0];
}

static void shorten(LLVMBuilderRef b, LLVMValueRef root)
{
    Chain chain = {.root = root};
    gather(&chain, root);
    if (chain.late.n == 0 || chain.early.n < 2)
        return;
    LLVMPositionBuilderBefore(b, root);
    /* The back end would move a constant among them to the end of the chain. */
    LLVMValueRef early = LLVMBuildFreeze(b, combine(b, LLVMGetCalledValue(root), &chain.early), "");
    LLVMSetOperand(root, 0, early);
    LLVMSetOperand(root, 1, combine(b, LLVMGetCalledValue(root), &chain.late));
    for (uint32_t i = 0; i < chain.links.n; i++)
        LLVMInstructionEraseFromParent(chain.links.at[i]);
}

void fr_shorten_chain(const FrModule *module, LLVMValueRef inst)
{
    if (is_extremum(inst) && !is_link(inst) &&
        (is_link(LLVMGetOperand(inst, 0)) || is_link(LLVMGetOperand(inst, 1))))
        shorten(module->builder, inst);
}
