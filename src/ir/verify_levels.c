/* Checks how the operations of the GPU level nest, and their sizes and types. */
#include "ir/levels.h"
#include "ir/verify.h"

static const char *check_nesting(const FrWork *work, const FrWork *around)
{
    bool is_body = work->op == FR_OP_DEVICE_BODY;
    if (!around)
        return !is_body && work->level == FR_LEVEL_IN_GROUP
                   ? "An in-group operation must be inside a group operation."
                   : NULL;
    if (is_body)
        return "A device body cannot be inside another operation.";
    if (work->level == FR_LEVEL_GROUP)
        return "A group operation cannot be inside another operation.";
    if (around->level != FR_LEVEL_GROUP)
        return "No segmented operation can be inside one at thread or in-group level.";
    return work->level == FR_LEVEL_THREAD
               ? "Only in-group operations can be inside a group operation."
               : NULL;
}

static bool are_int64(const FrFunc *fn, const FrRef *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (fr_type_of(fn, values[i]) != fr_int64)
            return false;
    return true;
}

static bool has_int64_sizes(const FrFunc *fn, const FrInst *inst)
{
    switch (inst->op) {
    case FR_OP_SIZE:
    case FR_OP_SIZE_LIMIT:
    case FR_OP_GROUPS:
        return inst->type == fr_int64 && are_int64(fn, inst->args, inst->nargs);
    case FR_OP_THRESHOLD:
        return are_int64(fn, inst->args, inst->nargs);
    default:
        return !fr_is_work(inst) ||
               are_int64(fn, inst->args, (inst->imm.work->groups ? 2 : 0) + inst->imm.work->rank);
    }
}

static bool returns(const FrFunc *fn, bool has_bin, const FrType *type)
{
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        const FrInst *last = fr_block(fn, id)->insts.n ? fr_terminator(fn, id) : NULL;
        if (!last || last->op != FR_OP_RETURN)
            continue;
        if (last->nargs != has_bin + type->nparts || !are_int64(fn, last->args, has_bin))
            return false;
        for (uint32_t i = 0; i < type->nparts; i++)
            if (fr_type_of(fn, last->args[has_bin + i]) != type->parts[i])
                return false;
    }
    return true;
}

static const char *check_func(const FrFunc *fn, const FrWork *around, FrArena *scratch);

static const char *check_work(const FrWork *work, const FrWork *around, FrArena *scratch)
{
    const char *problem = check_nesting(work, around);
    bool lacks_axis = work->rank < 64 && work->sequential >> work->rank;
    if (!problem && work->sequential && (work->mode != FR_FULL || lacks_axis))
        problem = "Only the axes of a full operation can be sequential.";
    FrWorkFuncs funcs = fr_work_funcs(work);
    for (uint32_t i = 0; i < funcs.n && !problem; i++) {
        const FrFunc *fn = funcs.at[i];
        problem = fr_verify_ssa(fn, scratch);
        bool has_bin = work->op == FR_OP_SEG_HIST && fn == work->body.fn;
        if (!problem && !returns(fn, has_bin, fn == work->store.fn ? fr_none : work->item))
            problem = "A body's results differ from its declared types.";
        if (!problem)
            problem = check_func(fn, work, scratch);
    }
    return problem;
}

static const char *check_func(const FrFunc *fn, const FrWork *around, FrArena *scratch)
{
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (!has_int64_sizes(fn, inst))
                return "A size must be an int64.";
            const char *problem =
                fr_is_work(inst) ? check_work(inst->imm.work, around, scratch) : NULL;
            if (problem)
                return problem;
        }
    }
    return NULL;
}

const char *fr_verify_levels(const FrFunc *fn, FrArena *scratch)
{
    return check_func(fn, NULL, scratch);
}
