/* A device has no heap, and so nothing to count references to. */
#include "opt/passes.h"

static bool only_counts(FrOp op)
{
    return op == FR_OP_RETAIN || op == FR_OP_RELEASE || op == FR_OP_KEEP;
}

const FrInst *fr_drop_owners(FrFunc *fn)
{
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (inst->op == FR_OP_ALLOCATE || inst->op == FR_OP_CALL_C)
                return inst;
        }
    }
    FrRef null = fr_zero(fn, fr_owner);
    FR_EACH (block, fn->blocks) {
        FrRefs *insts = &(*block)->insts;
        uint32_t kept = 0;
        FR_EACH (ref, *insts) {
            FrInst *inst = fr_inst(fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                if (fr_type_of(fn, inst->args[i]) == fr_owner)
                    inst->args[i] = null;
            if (!only_counts(inst->op))
                insts->at[kept++] = *ref;
        }
        insts->n = kept;
    }
    return NULL;
}
