/* Finds the small loops that do little but move items which are not side by side. A vector of such
 * items is put together or taken apart one lane at a time, which costs more than it saves. */
#include "codegen/emit.h"

enum { MOST_INSTRUCTIONS = 24 };

/* How a value changes from one iteration to the next. Each says less than the one before. */
typedef enum { FIXED, EVENLY, BY_UNKNOWN_STEPS, WITH_DATA } Movement;

typedef struct {
    int64_t size, scattered, work;
    bool is_exempt;
} Tally;

typedef struct {
    const FrFunc *fn;
    const FrLoopTree *tree;
    uint8_t *movements; /* by ref, in its own loop */
} Survey;

static Movement movement_in(const Survey *s, const FrLoopNode *loop, FrRef ref)
{
    FrBlockId block = fr_inst(s->fn, ref)->block;
    return block != FR_NO_BLOCK && s->tree->innermost[block] == loop ? s->movements[ref] : FIXED;
}

static bool is_constant(const Survey *s, FrRef ref)
{
    return fr_inst(s->fn, ref)->op == FR_OP_CONST;
}

static Movement movement_of_carried(const Survey *s, const FrLoopNode *loop, FrRef ref)
{
    const FrInst *phi = fr_inst(s->fn, ref);
    for (uint32_t i = 0; i < phi->nargs; i++) {
        const FrInst *next = fr_inst(s->fn, phi->args[i]);
        if (fr_is_in_loop(loop, fr_block(s->fn, loop->header)->preds.at[i]) &&
            next->op == FR_OP_ADD && next->args[0] == ref && !is_constant(s, next->args[1]))
            return BY_UNKNOWN_STEPS;
    }
    return EVENLY;
}

static bool scales_by_unknown(const Survey *s, const FrLoopNode *loop, FrRef x, FrRef y)
{
    return (movement_in(s, loop, x) && !is_constant(s, y)) ||
           (movement_in(s, loop, y) && !is_constant(s, x));
}

static Movement movement_of(const Survey *s, const FrLoopNode *loop, FrRef ref)
{
    const FrInst *inst = fr_inst(s->fn, ref);
    if (inst->op == FR_OP_PHI && inst->block == loop->header)
        return movement_of_carried(s, loop, ref);
    if (inst->op == FR_OP_LOAD)
        return movement_in(s, loop, inst->args[1]) ? WITH_DATA : FIXED;
    Movement most = FIXED;
    if ((inst->op == FR_OP_MUL || inst->op == FR_OP_OFFSET) &&
        scales_by_unknown(s, loop, inst->args[inst->nargs - 2], inst->args[inst->nargs - 1]))
        most = BY_UNKNOWN_STEPS;
    uint32_t count = inst->op == FR_OP_BOUNDED ? 1 : inst->nargs;
    for (uint32_t i = 0; i < count; i++) {
        Movement own = movement_in(s, loop, inst->args[i]);
        most = own > most ? own : most;
    }
    return most;
}

static bool only_addresses(const FrInst *inst)
{
    return inst->op == FR_OP_OFFSET || inst->op == FR_OP_WRAP_INDEX || inst->op == FR_OP_BOUNDED ||
           inst->op == FR_OP_CONVERT;
}

static bool accumulates(const Survey *s, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (fr_inst(s->fn, inst->args[i])->op == FR_OP_PHI)
            return true;
    return false;
}

static void count(const Survey *s, const FrLoopNode *loop, FrRef ref, Tally *tally)
{
    const FrInst *inst = fr_inst(s->fn, ref);
    tally->size += s->movements[ref] != FIXED;
    if (inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE)
        tally->scattered += movement_in(s, loop, inst->args[1]) >= BY_UNKNOWN_STEPS;
    else if (fr_is_pure(inst))
        tally->work +=
            s->movements[ref] == WITH_DATA && !only_addresses(inst) && !accumulates(s, inst);
    else if (inst->op == FR_OP_BRANCH)
        tally->is_exempt |= inst->block != loop->header || s->movements[ref] == WITH_DATA;
    else
        tally->is_exempt |= inst->op == FR_OP_CALL || inst->op == FR_OP_CALL_C;
    /* Only the vectoriser gives a sum of floats several partial results. */
    tally->is_exempt |=
        inst->flags & FR_REASSOC && inst->type->kind == FR_FLOAT && accumulates(s, inst);
}

void fr_find_scattered_loops(const FrEmitter *e, const FrLoopTree *tree)
{
    FrArena *scratch = e->module->scratch;
    Survey s = {e->fn, tree, FR_NEW(scratch, uint8_t, e->fn->insts.n)};
    Tally *tallies = FR_NEW(scratch, Tally, tree->loops.n);
    FR_EACH (id, e->cfg.order) {
        const FrLoopNode *loop = tree->innermost[*id];
        if (!loop)
            continue;
        if (loop->parent)
            tallies[loop->parent->index].is_exempt = true;
        FR_EACH (ref, fr_block(e->fn, *id)->insts) {
            s.movements[*ref] = (uint8_t)movement_of(&s, loop, *ref);
            count(&s, loop, *ref, &tallies[loop->index]);
        }
    }
    FR_EACH (loop, tree->loops) {
        const Tally *tally = &tallies[(*loop)->index];
        e->loop_of[(*loop)->header]->is_scattered =
            !tally->is_exempt && tally->size <= MOST_INSTRUCTIONS && tally->scattered &&
            tally->work <= tally->scattered;
    }
}
