#include "gpu/uploads.h"

#include "opt/rewrite.h"
#include "opt/streams.h"

typedef struct {
    FrOffload *offload;
    const FrMemories *memories;
    FrBuilder b;
    FrMap moved;   /* by ref */
    FrRefs owners; /* of the copies */
    bool *inside;  /* by block */
    bool is_in_loop;
} Uploader;

static FrExtent extent_of(FrFunc *fn, const FrInst *root)
{
    if (root->op == FR_OP_ALLOCATE)
        return (FrExtent){root->args[0], root->imm.i, FR_DATA_OFFSET};
    if (root->op == FR_OP_STACK)
        return (FrExtent){fr_int(fn, fr_int64, root->imm.i), sizeof(FrSlot), 0};
    return (FrExtent){fr_int(fn, fr_int64, (int64_t)root->imm.link->size), 1, 0};
}

bool fr_can_upload(const FrFunc *fn, FrRef pointer)
{
    FrOp op = fr_inst(fn, fr_base_of(fn, pointer))->op;
    return op == FR_OP_ALLOCATE || op == FR_OP_STACK || op == FR_OP_SYMBOL;
}

static FrRef plan_transfer(FrOffload *offload, FrBuilder *b)
{
    FrUnit *unit = offload->unit;
    FrDevicePlan *plan = offload->plan;
    FrTransfer *transfer = FR_NEW(unit->lasting, FrTransfer, 1);
    *transfer = (FrTransfer){.device = plan->device, .span = b->span, .is_write = true};
    FR_PUSH(unit->lasting, plan->transfers, transfer);
    fr_remember(unit->notes, transfer, "an array of the host's");
    return fr_link(unit, b->fn, transfer);
}

FrRef fr_upload(FrOffload *offload, FrBuilder *b, FrRef root, FrExtent extent)
{
    FrRef copy = FR_EMIT(b, ALLOCATE, fr_owner, .flags = FR_ON_DEVICE, .imm.i = extent.item_size,
                         FR_ARGS(extent.count));
    FrRef fault =
        FR_EMIT(b, CALL_C, fr_pointer, .imm.text = "fr_rt_transfer",
                FR_ARGS(plan_transfer(offload, b), fr_offset_bytes(b, root, extent.offset),
                        fr_offset_bytes(b, copy, FR_DATA_OFFSET),
                        fr_binary_int(b, FR_OP_MUL, extent.count, extent.item_size)));
    FR_EMIT(b, PROPAGATE, fr_void, FR_ARGS(fault));
    if (fr_type_of(b->fn, root) == fr_owner)
        FR_EMIT(b, KEEP, fr_void, FR_ARGS(root));
    return copy;
}

static FrRef upload(Uploader *u, FrBuilder *b, FrRef root)
{
    FrRef copy = fr_upload(u->offload, b, root, extent_of(b->fn, fr_inst(b->fn, root)));
    FR_PUSH(u->memories->scratch, u->owners, copy);
    return copy;
}

/* Frozen data cannot change, so a loop needs only the one copy that is made on entry. */
static FrRef copy_of(Uploader *u, FrRef root)
{
    FrFunc *fn = u->b.fn;
    if (!u->is_in_loop || fr_inst(fn, root)->op != FR_OP_SYMBOL)
        return upload(u, &u->b, root);
    FrBuilder entry = {.fn = fn, .span = u->b.span};
    FrRef last = fr_reopen(&entry, 0);
    FrRef copy = upload(u, &entry, root);
    fr_append_inst(fn, 0, last);
    return copy;
}

static FrRef moved(Uploader *u, FrRef ref);

/* Builds the instruction again before the work, if any of its operands has moved. */
static FrRef with_moved_operands(Uploader *u, FrRef ref)
{
    FrInst copy = *fr_inst(u->b.fn, ref);
    const FrRef *before = copy.args;
    bool has_changed = false;
    copy.args = FR_NEW(u->memories->scratch, FrRef, copy.nargs);
    for (uint32_t i = 0; i < copy.nargs; i++) {
        copy.args[i] = moved(u, before[i]);
        has_changed |= copy.args[i] != before[i];
    }
    if (!has_changed)
        return ref;
    ref = fr_new_inst(u->b.fn, &copy);
    fr_append_inst(u->b.fn, u->b.block, ref);
    return ref;
}

static bool needs_copy(const Uploader *u, FrRef ref)
{
    const FrMemory *memory = fr_memory_of(u->memories, ref);
    return memory && !memory->is_on_device && !memory->carries_partials &&
           (!memory->is_stack || memory->is_used_by_host) && fr_can_upload(u->b.fn, ref);
}

static FrRef move_anew(Uploader *u, FrRef ref)
{
    const FrInst *inst = fr_inst(u->b.fn, ref);
    if (inst->block != FR_NO_BLOCK && u->inside[inst->block])
        return ref;
    if (fr_is_stream(inst) || (inst->op == FR_OP_OFFSET && needs_copy(u, ref)))
        return with_moved_operands(u, ref);
    if (!needs_copy(u, ref))
        return ref;
    FrRef copy = copy_of(u, ref);
    return inst->type == fr_owner ? copy : fr_offset_bytes(&u->b, copy, FR_DATA_OFFSET);
}

static FrRef moved(Uploader *u, FrRef ref)
{
    FrRef known = (FrRef)fr_map_get(&u->moved, &ref, sizeof ref).number;
    if (!known) {
        known = move_anew(u, ref);
        fr_map_slot(u->memories->scratch, &u->moved, &ref, sizeof ref)->number = known;
    }
    return known;
}

static void move_operands(Uploader *u, FrRef ref)
{
    FrInst *inst = fr_inst(u->b.fn, ref);
    for (uint32_t i = 0; i < inst->nargs; i++)
        inst->args[i] = moved(u, inst->args[i]);
}

/* Puts a KEEP for each copy at a position in a block. */
static void keep_copies(const Uploader *u, FrBlockId id, uint32_t position)
{
    FrFunc *fn = u->b.fn;
    FrBuilder b = {.fn = fn, .block = id, .span = u->b.span};
    FrRefs old = fr_block(fn, id)->insts;
    fr_block(fn, id)->insts = (FrRefs){0};
    for (uint32_t at = 0; at < old.n; at++) {
        for (uint32_t i = 0; at == position && i < u->owners.n; i++)
            FR_EMIT(&b, KEEP, fr_void, FR_ARGS(u->owners.at[i]));
        fr_append_inst(fn, id, old.at[at]);
    }
}

void fr_upload_inputs(FrOffload *offload, FrFunc *fn, const FrMemories *memories, FrHostWork work)
{
    const FrInst *inst = fr_inst(fn, work.ref);
    Uploader u = {offload,
                  memories,
                  {.fn = fn, .block = inst->block, .span = inst->span},
                  .inside = FR_NEW(memories->scratch, bool, fn->blocks.n),
                  .is_in_loop = work.is_in_loop};
    FR_EACH (id, work.region)
        u.inside[*id] = true;
    uint32_t after = 0;
    FrRefs old = fr_block(fn, inst->block)->insts;
    fr_block(fn, inst->block)->insts = (FrRefs){0};
    FR_EACH (ref, old) {
        if (*ref == work.ref) {
            move_operands(&u, *ref);
            FR_EACH (id, work.region)
                FR_EACH (inner, fr_block(fn, *id)->insts)
                    move_operands(&u, *inner);
        }
        fr_append_inst(fn, u.b.block, *ref);
        after = *ref == work.ref ? fr_block(fn, u.b.block)->insts.n : after;
    }
    FrBlockId next = fr_block(fn, u.b.block)->succs[1];
    if (inst->op == FR_OP_FORK)
        keep_copies(&u, next, fr_count_phis(fn, next));
    else
        keep_copies(&u, u.b.block, after);
}
