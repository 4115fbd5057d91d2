/* Finds the functions that never return a fault, so that their callers need not look for one. */
#include "codegen/emit.h"

bool fr_is_infallible(const FrModule *module, const FrFunc *fn)
{
    return fr_map_get(&module->infallible, &fn, sizeof(FrFunc *)).number;
}

static void set_infallible(FrModule *module, const FrFunc *fn, bool value)
{
    fr_map_slot(module->scratch, &module->infallible, &fn, sizeof(FrFunc *))->number = value;
}

static bool may_be_fault(const FrModule *module, const FrFunc *fn, FrRef ref, bool *seen)
{
    if (seen[ref])
        return false;
    seen[ref] = true;
    const FrInst *inst = fr_inst(fn, ref);
    if (inst->op == FR_OP_CALL)
        return !fr_is_infallible(module, inst->imm.func);
    if (inst->op != FR_OP_PHI)
        return inst->op != FR_OP_CONST || inst->imm.i != 0;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (may_be_fault(module, fn, inst->args[i], seen))
            return true;
    return false;
}

static bool may_fail(const FrModule *module, const FrFunc *fn)
{
    bool *seen = FR_NEW(module->scratch, bool, fn->insts.n);
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        if (!fr_block(fn, id)->insts.n)
            continue;
        const FrInst *last = fr_terminator(fn, id);
        if (last->op == FR_OP_RETURN && last->nargs &&
            may_be_fault(module, fn, last->args[0], seen))
            return true;
    }
    return false;
}

/* Starts from the best case, or no recursive function would qualify. */
void fr_find_infallible(FrModule *module)
{
    FR_EACH (fn, module->unit->funcs)
        set_infallible(module, *fn, (*fn)->blocks.n > 0);
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (fn, module->unit->funcs) {
            if (fr_is_infallible(module, *fn) && may_fail(module, *fn)) {
                set_infallible(module, *fn, false);
                changed = true;
            }
        }
    }
}
