/* The GPU-level IR as host code that calls the runtime. */
#include "gpu/work.h"
#include "opt/passes.h"

static bool stage(const FrSite *s, FrRef ref, FrRef *replacement, void *context)
{
    const FrInst *inst = fr_inst(s->b->fn, ref);
    (void)replacement, (void)context;
    if (!fr_is_work(inst) || inst->op == FR_OP_SEG_MAP || inst->op == FR_OP_DEVICE_BODY)
        return false;
    FrWork work = fr_work_of(inst);
    (work.op == FR_OP_SEG_HIST ? fr_stage_histogram : fr_stage_work)(s, &work);
    return true;
}

static bool extract(const FrSite *s, FrRef ref, FrRef *replacement, void *context)
{
    const FrInst *inst = fr_inst(s->b->fn, ref);
    (void)replacement, (void)context;
    if (!fr_is_work(inst))
        return false;
    FrWork work = fr_work_of(inst);
    fr_extract_kernel(s, &work);
    return true;
}

static FrRef link_to(const FrSite *s, const void *address)
{
    return fr_link(s->offload->unit, s->b->fn, address);
}

static FrRef tunable_value(const FrSite *s, const FrInst *inst)
{
    return FR_EMIT(s->b, CALL_C, fr_int64, .imm.text = "fr_rt_tunable",
                   FR_ARGS(link_to(s, inst->imm.tunable)));
}

/* Gives what it read, or 0. */
static FrRef transfer(const FrSite *s, const FrInst *access)
{
    FrBuilder *b = s->b;
    FrArena *lasting = s->offload->unit->lasting;
    bool is_write = access->op == FR_OP_STORE;
    FrTransfer *place = FR_NEW(lasting, FrTransfer, 1);
    *place =
        (FrTransfer){.device = s->offload->plan->device, .span = b->span, .is_write = is_write};
    FR_PUSH(lasting, s->offload->plan->transfers, place);

    const FrType *type = is_write ? fr_type_of(b->fn, access->args[2]) : access->type;
    FrRef slot = fr_stack(b, 1);
    if (is_write)
        fr_store_slot(b, slot, 0, access->args[2]);
    FrRef args[] = {link_to(s, place), slot, access->args[1], fr_i64(b, fr_size_of(type))};
    fr_call_or_fail(b, "fr_rt_transfer", args, FR_COUNT(args));
    if (fr_type_of(b->fn, access->args[0]) == fr_owner)
        FR_EMIT(b, KEEP, fr_void, FR_ARGS(access->args[0]));
    return is_write ? 0 : fr_load_slot(b, slot, 0, type, 0);
}

static FrRef allocate(const FrSite *s, const FrInst *inst, FrMap *bases)
{
    FrBuilder *b = s->b;
    FrRef slot = fr_stack(b, 1);
    FrRef args[] = {link_to(s, s->offload->plan), inst->args[0], fr_i64(b, inst->imm.i),
                    fr_i64(b, (inst->flags & FR_ZEROED) != 0), slot};
    fr_call_or_fail(b, "fr_rt_allocate_planned", args, FR_COUNT(args));
    FrRef owner = fr_load_slot(b, slot, 0, fr_owner, FR_OWNED);
    FrRef field = fr_offset_bytes(b, owner, offsetof(FrDeviceMemory, address));
    FrRef base =
        fr_offset_bytes(b, FR_EMIT(b, LOAD, fr_pointer, FR_ARGS(owner, field)), -FR_DATA_OFFSET);
    fr_map_slot(s->scratch, bases, &owner, sizeof owner)->number = base;
    return owner;
}

static FrRef lower_size(const FrSite *s, const FrInst *inst)
{
    FrBuilder *b = s->b;
    switch (inst->op) {
    case FR_OP_SIZE:
        return tunable_value(s, inst);
    case FR_OP_SIZE_LIMIT:
        return fr_i64(b, fr_size_limit(fr_site_facts(s), (FrSizeClass)inst->imm.i));
    case FR_OP_THRESHOLD:
        return fr_binary(b, FR_OP_LE, tunable_value(s, inst), inst->args[0]);
    case FR_OP_GROUPS:
        return fr_binary(b, FR_OP_MIN, fr_ceiling(b, inst->args[0], inst->args[2]), inst->args[1]);
    default:
        return 0;
    }
}

static bool call_runtime(const FrSite *s, FrRef ref, FrRef *replacement, void *bases)
{
    FrInst *inst = fr_inst(s->b->fn, ref);
    bool is_flagged = inst->flags & FR_ON_DEVICE;
    if (inst->op == FR_OP_FETCH ||
        (is_flagged && (inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE))) {
        *replacement = transfer(s, inst);
        return true;
    }
    FrRef base = inst->op == FR_OP_OFFSET ? fr_map_get(bases, inst->args, sizeof base).number : 0;
    if (base)
        inst->args[0] = base;
    *replacement =
        is_flagged && inst->op == FR_OP_ALLOCATE ? allocate(s, inst, bases) : lower_size(s, inst);
    return *replacement;
}

void fr_extract_kernels(FrOffload *offload, FrFunc *fn, FrArena *scratch)
{
    if (fn->blocks.n == 0 || offload->obstacle)
        return;
    FrSite host = {.offload = offload, .scratch = scratch};
    fr_rebuild(&host, fn, stage, NULL);
    fr_rebuild(&host, fn, extract, NULL);
    fr_remove_dead(fn, scratch);
    fr_rebuild(&host, fn, call_runtime, &(FrMap){0});
}
