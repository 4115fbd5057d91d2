#include "opt/uses.h"

FrRefs *fr_find_users(const FrFunc *fn, FrArena *scratch)
{
    FrRefs *users = FR_NEW(scratch, FrRefs, fn->insts.n);
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                FR_PUSH(scratch, users[inst->args[i]], *ref);
        }
    }
    return users;
}

/* Whether the instruction uses the owner without making it known to anything else. A pointer goes
 * nowhere that lasts without its owner. */
static bool only_accesses(const FrInst *user, FrRef owner)
{
    return user->op == FR_OP_LOAD || user->op == FR_OP_KEEP || user->op == FR_OP_OFFSET ||
           user->op == FR_OP_VIEW || (user->op == FR_OP_STORE && user->args[2] != owner);
}

bool fr_stays_local(const FrFunc *fn, const FrRefs *users, FrRef owner)
{
    FR_EACH (user, users[owner])
        if (!only_accesses(fr_inst(fn, *user), owner))
            return false;
    return true;
}

bool fr_is_private(const FrFunc *fn, const FrCfg *cfg, const FrRefs *users, FrRef owner,
                   const FrLoopNode *loop, FrArena *scratch)
{
    if (fr_inst(fn, owner)->op != FR_OP_ALLOCATE)
        return false;
    FR_EACH (user, users[owner]) {
        const FrInst *use = fr_inst(fn, *user);
        bool is_after =
            !loop->innermost[use->block] && cfg->position[use->block] > cfg->position[loop->header];
        if (is_after || only_accesses(use, owner))
            continue;
        FrBlockIds later = fr_blocks_from(fn, use->block, scratch);
        FR_EACH (id, later)
            if (*id == loop->header)
                return false;
    }
    return true;
}

FrRef fr_insert_before(FrFunc *fn, FrRef next, FrInst inst)
{
    FrBlockId id = fr_inst(fn, next)->block;
    FrRef ref = fr_new_inst(fn, &inst);
    fr_append_inst(fn, id, ref);
    FrRefs *insts = &fr_block(fn, id)->insts;
    uint32_t at = insts->n - 1;
    do
        insts->at[at] = insts->at[at - 1];
    while (insts->at[at--] != next);
    insts->at[at] = ref;
    return ref;
}
