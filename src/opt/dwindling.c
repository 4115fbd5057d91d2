/* Loops over the bits or digits of an integer. Each iteration clears a bit of it or at least halves
 * it, so it comes to rest at 0, or at -1 if it is negative. If the loop ends there, it is short. */
#include "ir/builder.h"
#include "opt/rewrite.h"
#include "opt/trips.h"

/* The operand that is not `ref`, or NULL. */
static const FrInst *other_operand(const FrFunc *fn, const FrInst *inst, FrRef ref)
{
    return fr_has_operand(inst, ref) ? fr_inst(fn, inst->args[inst->args[0] == ref]) : NULL;
}

/* x & (x - 1), or x without x & -x. */
static bool clears_bit(const FrFunc *fn, const FrInst *next, FrRef x)
{
    bool removes = next->op == FR_OP_XOR || (next->op == FR_OP_SUB && next->args[0] == x);
    const FrInst *other = removes || next->op == FR_OP_AND ? other_operand(fn, next, x) : NULL;
    if (!other)
        return false;
    if (!removes)
        return other->op == FR_OP_SUB && other->args[0] == x &&
               fr_equals_int(fn, other->args[1], 1);
    const FrInst *negated = other->op == FR_OP_AND ? other_operand(fn, other, x) : NULL;
    return negated && negated->op == FR_OP_NEG && negated->args[0] == x;
}

static bool halves(const FrFunc *fn, const FrInst *next, FrRef x)
{
    bool divides = next->op == FR_OP_DIV || next->op == FR_OP_FLOOR_DIV;
    int64_t by = 0;
    return (divides || next->op == FR_OP_SHR) && next->args[0] == x &&
           fr_is_int(fn, next->args[1], &by) && by > divides;
}

/* Does the block leave the loop once both values, the phi and the next one, are `rest`? */
static bool leaves_at(FrFunc *fn, const FrLoopNode *loop, FrBlockId id, const FrRef *values,
                      int64_t rest)
{
    FrInst test = *fr_inst(fn, fr_terminator(fn, id)->args[0]);
    bool compares =
        test.op == FR_OP_EQ || test.op == FR_OP_NE || test.op == FR_OP_LT || test.op == FR_OP_LE;
    if (!compares && test.op != FR_OP_CONVERT)
        return false;
    FrRef args[2];
    for (uint32_t i = 0; i < test.nargs; i++) {
        bool rests = test.args[i] == values[0] || test.args[i] == values[1];
        args[i] = rests ? fr_int(fn, fr_type_of(fn, values[0]), rest) : test.args[i];
    }
    test.args = args;
    FrRef outcome = fr_fold(fn, &test);
    int64_t holds = 0;
    return outcome && fr_is_int(fn, outcome, &holds) &&
           !fr_is_in_loop(loop, fr_block(fn, id)->succs[!holds]);
}

static bool ends_at(FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop, const FrRef *values,
                    int64_t rest)
{
    for (FrBlockId id = fr_above_latches(fn, cfg, loop); fr_is_in_loop(loop, id);
         id = cfg->idom[id])
        if (fr_terminator(fn, id)->op == FR_OP_BRANCH && leaves_at(fn, loop, id, values, rest))
            return true;
    return false;
}

bool fr_dwindles(FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop)
{
    const FrBlock *header = fr_block(fn, loop->header);
    int entry = fr_only_entry(fn, loop);
    if (entry < 0 || header->preds.n != 2)
        return false;
    for (uint32_t i = 0, count = fr_count_phis(fn, loop->header); i < count; i++) {
        FrRef phi = header->insts.at[i], values[] = {phi, fr_inst(fn, phi)->args[entry == 0]};
        const FrInst *next = fr_inst(fn, values[1]);
        if (next->type->kind != FR_INT)
            continue;
        bool is_halved = halves(fn, next, phi);
        bool may_be_negative = is_halved && next->type->is_signed && next->op != FR_OP_DIV;
        if ((is_halved || clears_bit(fn, next, phi)) && ends_at(fn, cfg, loop, values, 0) &&
            (!may_be_negative || ends_at(fn, cfg, loop, values, -1)))
            return true;
    }
    return false;
}
