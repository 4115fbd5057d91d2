#include "ir/levels.h"

typedef struct {
    FrRef **at;
    uint32_t count;
} Run;

enum { NRUNS = 5 };

/* The operands that follow the grid. */
static void list_runs(FrWork *work, Run *runs)
{
    uint32_t nparts = work->item->nparts;
    runs[0] = (Run){&work->extents, work->rank};
    runs[1] = (Run){&work->identity, work->combine ? nparts : 0};
    runs[2] = (Run){&work->initial, work->op == FR_OP_SEG_SCAN ? nparts : 0};
    runs[3] = (Run){&work->body.captures.at, work->body.captures.n};
    runs[4] = (Run){&work->store.captures.at, work->store.captures.n};
}

FrRef fr_emit_work(FrBuilder *b, const FrWork *work)
{
    FrArena *arena = b->fn->arena;
    FrWork *kept = fr_copy(arena, work, sizeof *work);
    FrRefs args = {0};
    if (work->groups) {
        FR_PUSH(arena, args, work->groups);
        FR_PUSH(arena, args, work->group_size);
    }
    Run runs[NRUNS];
    list_runs(kept, runs);
    for (const Run *run = runs; run < runs + NRUNS; run++)
        for (uint32_t i = 0; i < run->count; i++)
            FR_PUSH(arena, args, (*run->at)[i]);
    bool gives_item = work->op == FR_OP_SEG_REDUCE && !work->store.fn;
    return fr_emit(b, (FrInst){.op = work->op,
                               .flags = work->flags,
                               .type = gives_item ? work->item : fr_void,
                               .imm.work = kept,
                               .args = args.at,
                               .nargs = args.n});
}

FrWork fr_work_of(const FrInst *inst)
{
    FrWork work = *inst->imm.work;
    FrRef *next = inst->args;
    if (work.groups) {
        work.groups = *next++;
        work.group_size = *next++;
    }
    Run runs[NRUNS];
    list_runs(&work, runs);
    for (const Run *run = runs; run < runs + NRUNS; run++) {
        *run->at = next;
        next += run->count;
    }
    work.body.captures.capacity = work.body.captures.n;
    work.store.captures.capacity = work.store.captures.n;
    return work;
}

FrWorkFuncs fr_work_funcs(const FrWork *work)
{
    FrWorkFuncs funcs = {{work->body.fn}, 1};
    if (work->combine)
        funcs.at[funcs.n++] = work->combine;
    if (work->store.fn)
        funcs.at[funcs.n++] = work->store.fn;
    return funcs;
}

const char *fr_describe_work(FrArena *arena, const FrWork *work)
{
    static const char *const levels[] = {"thread", "group", "in_group"};
    static const char *const modes[] = {"virtualised", "not_virtualised", "full"};
    if (work->op == FR_OP_DEVICE_BODY)
        return work->name;
    FrText text = {0};
    fr_append(arena, &text, "%s <%s, %s", work->name, levels[work->level], modes[work->mode]);
    for (uint32_t axis = 0; axis < work->rank; axis++)
        if (work->sequential >> axis & 1)
            fr_append(arena, &text, ", sequential %u", axis);
    fr_append(arena, &text, "%s, rank %u", work->groups ? ", grid" : "", work->rank);
    if (work->ninner)
        fr_append(arena, &text, ", along %u", work->ninner);
    fr_append(arena, &text, ">");
    return text.at;
}
