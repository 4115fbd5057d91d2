/* Marking from effects, instead of counting uses, also removes phis that feed only each other. */
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/streams.h"

typedef struct {
    bool *live;
    FrRef *stack; /* each ref enters once */
    uint32_t depth;
} Marker;

static void mark(Marker *m, FrRef ref)
{
    if (m->live[ref])
        return;
    m->live[ref] = true;
    m->stack[m->depth++] = ref;
}

static bool is_observable(const FrFunc *fn, const FrInst *inst, FrArena *scratch)
{
    if (inst->op == FR_OP_REDUCE)
        return fr_sink_stream(fn, inst, scratch).may_raise;
    /* A reference that was handed over must still be released. */
    return (fr_op_info[inst->op].effects & (FR_WRITES | FR_RAISES | FR_JUMPS)) ||
           (inst->flags & FR_OWNED);
}

void fr_remove_dead(FrFunc *fn, FrArena *scratch)
{
    Marker m = {FR_NEW(scratch, bool, fn->insts.n), FR_NEW(scratch, FrRef, fn->insts.n), 0};
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            if (is_observable(fn, fr_inst(fn, *ref), scratch))
                mark(&m, *ref);

    while (m.depth > 0) {
        const FrInst *inst = fr_inst(fn, m.stack[--m.depth]);
        for (uint32_t i = 0; i < inst->nargs; i++)
            mark(&m, inst->args[i]);
    }
    fr_keep_only(fn, m.live);
}
