/* A map or a device body becomes a kernel in the plan, and a call that launches it. */
#include "gpu/work.h"
#include "opt/clone.h"
#include "opt/passes.h"

typedef struct {
    const FrSite *host;
    const FrWork *work;
    FrRef groups, group_size;
    FrClosure code; /* its captures are the kernel's arguments */
} Launch;

void fr_call_or_fail(FrBuilder *b, const char *symbol, const FrRef *args, uint32_t count)
{
    FrRef fault =
        FR_EMIT(b, CALL_C, fr_pointer, .imm.text = symbol, .args = (FrRef *)args, .nargs = count);
    FR_EMIT(b, PROPAGATE, fr_void, FR_ARGS(fault));
}

static FrRef thread_in_grid(FrBuilder *b)
{
    FrStretch firsts = {fr_coordinate64(b, FR_THREAD_X), fr_coordinate64(b, FR_BLOCK_SIZE_X), 0};
    return fr_position_in(b, firsts, fr_coordinate64(b, FR_BLOCK_X));
}

static FrClosure code_of(const FrSite *s, const FrWork *work)
{
    FrBuilder *b = s->b;
    FrOpenClosure body = fr_open_closure(b, 0, fr_none);
    FrRef groups = fr_coordinate64(b, FR_GRID_SIZE_X);
    if (work->op == FR_OP_DEVICE_BODY)
        fr_run_body_at(s, work, NULL, 0);
    else if (work->level == FR_LEVEL_GROUP)
        fr_share_map(s, work, fr_coordinate64(b, FR_BLOCK_X), groups);
    else
        fr_share_map(s, work, thread_in_grid(b),
                     fr_exact(b, FR_OP_MUL, groups, fr_coordinate64(b, FR_BLOCK_SIZE_X)));
    return fr_cut_closure(&body, work->name, NULL, 0, s->scratch);
}

static FrRef pass_in(Launch *l, FrRef value)
{
    FrFunc *host = l->host->b->fn;
    FR_PUSH(host->arena, l->code.captures, value);
    return fr_add_param(l->code.fn, fr_type_of(host, value));
}

static FrRef count_workers(const Launch *l, bool are_groups)
{
    FrBuilder *b = l->host->b;
    FrRef threads = fr_binary(b, FR_OP_MUL, l->groups, l->group_size);
    if (l->work->level == FR_LEVEL_GROUP)
        return are_groups ? l->groups : threads;
    return fr_binary(b, FR_OP_MIN, threads, fr_count_rows(b, l->work));
}

/* Each worker has its own part of memory that the host allocates. Gives what stands for the owner.
 */
static FrRef set_aside(Launch *l, FrBuilder *inside, const FrInst *allocation)
{
    FrBuilder *b = l->host->b;
    FrRef count = fr_lift_bound(b, &l->code, allocation->args[0], l->host->scratch);
    if (!count) {
        fr_refuse_offload(
            l->host->offload, allocation->span,
            "make a temporary array here, because its size has no bound before the loop");
        return fr_zero(inside->fn, fr_pointer);
    }
    bool is_shared = allocation->flags & FR_THREADED;
    FrRef stride = 0;
    FrCells memory =
        fr_allocate_parts(l->host, count, allocation->imm.i, count_workers(l, is_shared), &stride);
    pass_in(l, memory.owner);
    FrRef data = pass_in(l, memory.data);
    FrRef worker = is_shared ? fr_coordinate64(inside, FR_BLOCK_X) : thread_in_grid(inside);
    return fr_part_of_memory(inside, data, worker, pass_in(l, stride));
}

typedef struct {
    Launch *launch;
    FrRef *bases; /* by ALLOCATE */
} Placer;

static const char *obstacle_in(const FrFunc *fn, const FrInst *inst)
{
    if (inst->op == FR_OP_CALL)
        return "call a function that is not inlined";
    if (inst->op == FR_OP_CALL_C || inst->op == FR_OP_PRINT || inst->op == FR_OP_FORK)
        return "run this, because it needs the host";
    /* An array could otherwise outlive its turn with the memory. */
    for (uint32_t i = 0; i < inst->nargs && inst->op == FR_OP_PHI; i++)
        if (fr_inst(fn, inst->args[i])->op == FR_OP_ALLOCATE)
            return "carry a new array out of a branch or an iteration";
    return NULL;
}

static bool place_memory(const FrSite *s, FrRef ref, FrRef *replacement, void *context)
{
    Placer *p = context;
    FrInst *inst = fr_inst(s->b->fn, ref);
    const char *obstacle = obstacle_in(s->b->fn, inst);
    (void)replacement;
    if (obstacle)
        fr_refuse_offload(s->offload, inst->span.source ? inst->span : p->launch->host->b->span,
                          obstacle);
    if (inst->op == FR_OP_ALLOCATE)
        p->bases[ref] = set_aside(p->launch, s->b, inst);
    else if (inst->op == FR_OP_OFFSET && p->bases[inst->args[0]])
        inst->args[0] = p->bases[inst->args[0]];
    return inst->op == FR_OP_ALLOCATE;
}

static void optimise(FrFunc *fn, FrArena *scratch)
{
    fr_drop_owners(fn);
    fr_simplify(fn, scratch);
    fr_apply_ranges(fn, scratch);
    fr_simplify(fn, scratch);
    fr_remove_dead(fn, scratch);
}

static void list_links(FrUnit *unit, const FrFunc *fn)
{
    FR_EACH (inst, fn->insts) {
        bool is_new = (*inst)->op == FR_OP_SYMBOL;
        FR_EACH (link, unit->links)
            is_new = is_new && *link != (*inst)->imm.link;
        if (is_new)
            FR_PUSH(unit->arena, unit->links, (*inst)->imm.link);
    }
}

static int64_t static_shared_bytes(const FrFunc *fn)
{
    int64_t bytes = 0;
    FR_EACH (inst, fn->insts)
        if ((*inst)->op == FR_OP_SHARED && (*inst)->imm.shared->size > bytes)
            bytes = (*inst)->imm.shared->size;
    return bytes;
}

/* A copy that outlives the host's IR, and takes no owners. */
static FrKernel *keep_kernel(const FrSite *s, const FrFunc *code)
{
    FrArena *lasting = s->offload->unit->lasting;
    FrUnit *unit = FR_NEW(lasting, FrUnit, 1);
    *unit = (FrUnit){.arena = lasting, .lasting = lasting, .cache = s->offload->unit->cache};
    unit->name = fr_format(lasting, "%sk%u", s->offload->unit->name, s->offload->plan->kernels.n);
    FrFunc *fn = fr_new_func(lasting, fr_format(lasting, "%s.kernel", unit->name), code->source);
    fn->is_exported = true;
    FR_PUSH(lasting, unit->funcs, fn);

    FrBuilder b = {fn, fr_new_block(fn), s->b->span, 0};
    FrRef *args = FR_NEW(s->scratch, FrRef, code->params.n);
    for (uint32_t i = 0; i < code->params.n; i++) {
        const FrType *type = fr_type_of(code, code->params.at[i]);
        args[i] = type == fr_owner ? fr_zero(fn, type) : fr_add_param(fn, type);
    }
    fr_inline(&b, code, args, fr_none, NULL, s->scratch);
    fr_return_success(&b);
    list_links(unit, fn);
    FrKernel kernel = {.unit = unit, .static_shared_bytes = static_shared_bytes(fn)};
    return fr_copy(lasting, &kernel, sizeof kernel);
}

static void launch(const Launch *l, const FrPlannedKernel *kernel)
{
    FrBuilder *b = l->host->b;
    FrRef slots = fr_stack(b, l->code.captures.n);
    int64_t count = 0;
    FR_EACH (value, l->code.captures) {
        if (fr_inst(b->fn, fr_base_of(b->fn, *value))->op == FR_OP_STACK)
            fr_refuse_offload(l->host->offload, b->span, "use a value in the host's memory");
        if (fr_type_of(b->fn, *value) != fr_owner)
            fr_store_slot(b, slots, count++, *value);
    }
    FrRef args[] = {fr_link(l->host->offload->unit, b->fn, kernel), l->groups, l->group_size,
                    slots};
    fr_call_or_fail(b, "fr_rt_launch_planned", args, FR_COUNT(args));
    FR_EACH (value, l->code.captures)
        if (fr_type_of(b->fn, *value) == fr_owner)
            FR_EMIT(b, KEEP, fr_void, FR_ARGS(*value));
}

void fr_extract_kernel(const FrSite *s, const FrWork *work)
{
    FrRef one = fr_i64(s->b, 1);
    Launch l = {s, work, work->groups ? work->groups : one, work->groups ? work->group_size : one,
                code_of(s, work)};
    int64_t local_bytes = fr_lower_in_group(s, l.code.fn);
    fr_remove_dead(l.code.fn, s->scratch);
    fr_rebuild(s, l.code.fn, place_memory,
               &(Placer){&l, FR_NEW(s->scratch, FrRef, l.code.fn->insts.n)});
    if (s->offload->obstacle)
        return;
    optimise(l.code.fn, s->scratch);

    FrArena *lasting = s->offload->unit->lasting;
    FrPlannedKernel *kernel = FR_NEW(lasting, FrPlannedKernel, 1);
    *kernel = (FrPlannedKernel){
        .plan = s->offload->plan,
        .name = work->name,
        .span = s->b->span,
        .source = keep_kernel(s, l.code.fn),
        .may_fail = fr_has_effect(l.code.fn, FR_RAISES),
        .needs_all_threads = work->level == FR_LEVEL_THREAD && work->mode != FR_VIRTUALISED,
        .local_bytes_per_thread = local_bytes,
    };
    FR_PUSH(lasting, s->offload->plan->kernels, kernel);
    launch(&l, kernel);
}
