/* Work that touches the device's memory runs there, and so puts there whatever it writes. What it
 * only reads follows too, unless host code also uses that; then the work gets a copy. */
#include "gpu/residence.h"

#include "gpu/operations.h"
#include "gpu/results.h"
#include "opt/streams.h"

#include <string.h>

/* A host loop may reach the device's items one by one for this many iterations. */
enum { SHORT_LOOP = 64 };
/* Memory may hold a pointer to itself. No type nests deeper than this. */
enum { DEEPEST = 128 };

static bool reads_only_addresses(const FrInst *call)
{
    return strcmp(call->imm.text, "fr_rt_overlap") == 0;
}

static bool leads_to_device(const FrMemory *memory)
{
    for (int depth = 0; memory && depth < DEEPEST; depth++, memory = fr_contents_of(memory))
        if (memory->is_on_device)
            return true;
    return false;
}

/* Says whether the call may reach the device's memory. A list's routines leave its items alone. */
static bool claim_for_call(const FrResidence *r, const FrInst *call)
{
    if (call->op == FR_OP_CALL_C &&
        (strstr(call->imm.text, "fr_rt_list") || reads_only_addresses(call)))
        return false;
    bool reaches_device = false;
    for (uint32_t i = 0; i < call->nargs; i++) {
        FrMemory *memory = fr_memory_at(r, call->args[i]);
        reaches_device |= leads_to_device(memory);
        for (int depth = 0; memory && depth < DEEPEST; depth++, memory = fr_contents_of(memory))
            memory->is_used_by_host = true;
    }
    return reaches_device;
}

static bool is_short(const FrFunc *fn, const FrLoopNode *loop)
{
    const FrInst *end = fr_terminator(fn, loop->header);
    const FrInst *test = end->op == FR_OP_BRANCH ? fr_inst(fn, end->args[0]) : NULL;
    int64_t count;
    return test && test->op == FR_OP_LT && fr_is_int(fn, test->args[1], &count) &&
           count <= SHORT_LOOP;
}

static bool launches_work(const FrResidence *r, const FrLoopNode *loop)
{
    FR_EACH (op, r->operations)
        if ((*op)->is_on_device && fr_is_in_loop(loop, fr_inst(r->fn, (*op)->work.ref)->block))
            return true;
    return false;
}

static bool is_in_sequence(const FrResidence *r, const FrInst *access)
{
    const FrLoopNode *loop = r->loops.innermost[access->block];
    while (loop && is_short(r->fn, loop))
        loop = loop->parent;
    return loop && !launches_work(r, loop);
}

static bool comes_from_device(const FrResidence *r, FrRef value, int depth)
{
    const FrInst *inst = fr_inst(r->fn, value);
    if (inst->op == FR_OP_LOAD)
        return fr_memory_at(r, inst->args[1]) && fr_memory_at(r, inst->args[1])->is_on_device;
    if (fr_is_sink(inst))
        return inst->flags & FR_ON_DEVICE;
    for (uint32_t i = 0; depth > 0 && i < inst->nargs; i++)
        if (comes_from_device(r, inst->args[i], depth - 1))
            return true;
    return false;
}

/* As `y[row] = x[row].sum()` does. Such a store is the device's work, and no use by the host. */
static bool collects_result(const FrResidence *r, const FrInst *inst)
{
    enum { EXPRESSION_DEPTH = 6 };
    return inst->op == FR_OP_STORE && fr_memory_at(r, inst->args[1]) &&
           comes_from_device(r, inst->args[2], EXPRESSION_DEPTH) && !is_in_sequence(r, inst);
}

static void find_host_uses(const FrResidence *r)
{
    FR_EACH (ref, r->scalars) {
        const FrInst *inst = fr_inst(r->fn, *ref);
        FrMemory *memory = fr_is_access(inst) ? fr_memory_at(r, inst->args[1]) : NULL;
        if (fr_is_call(inst))
            claim_for_call(r, inst);
        else if (memory && !collects_result(r, inst))
            memory->is_used_by_host = true;
    }
}

static bool may_move(const FrMemory *memory, bool is_write)
{
    return !memory->is_on_device && !memory->is_fixed_on_host &&
           (is_write || !memory->is_used_by_host || memory->is_merged);
}

static bool spread_device(const FrResidence *r, FrOperation *op, bool takes_reads)
{
    bool has_changed = false;
    FR_EACH (access, op->accesses)
        op->is_on_device |= leads_to_device(fr_memory_at(r, access->pointer));
    if (op->is_on_device)
        fr_inst(r->fn, op->work.ref)->flags |= FR_ON_DEVICE;
    FR_EACH (access, op->accesses) {
        FrMemory *memory = fr_memory_at(r, access->pointer);
        if (op->is_on_device && (access->is_write || takes_reads) &&
            may_move(memory, access->is_write))
            has_changed = memory->is_on_device = true;
    }
    return has_changed;
}

static bool push_results(const FrResidence *r, FrOperation *op)
{
    return spread_device(r, op, false);
}

static bool pull_inputs(const FrResidence *r, FrOperation *op)
{
    return spread_device(r, op, true);
}

/* Work that must stay on the host, or that feeds host code, keeps its inputs there. */
static bool hold_inputs(const FrResidence *r, FrOperation *op)
{
    bool stays = op->call, has_changed = false;
    FR_EACH (access, op->accesses) {
        const FrMemory *memory = fr_memory_at(r, access->pointer);
        stays |= memory->host_argument || (access->is_write && memory->is_used_by_host);
    }
    FR_EACH (access, op->accesses) {
        FrMemory *memory = fr_memory_at(r, access->pointer);
        if (stays && !op->is_on_device && !memory->is_used_by_host && !access->is_write)
            has_changed = memory->is_used_by_host = true;
    }
    return has_changed;
}

static void move_collectors(const FrResidence *r)
{
    FR_EACH (ref, r->scalars) {
        const FrInst *inst = fr_inst(r->fn, *ref);
        FrMemory *memory = collects_result(r, inst) ? fr_memory_at(r, inst->args[1]) : NULL;
        if (memory && !memory->is_fixed_on_host && !memory->is_used_by_host)
            memory->is_on_device = true;
    }
}

/* Whether the device could make it alone: only array operations on nothing else touch it. */
static bool stands_alone(const FrResidence *r, const FrMemory *memory)
{
    FR_EACH (op, r->operations) {
        uint32_t count = 0;
        FR_EACH (access, (*op)->accesses)
            count += fr_memory_at(r, access->pointer) == memory;
        if (count && (count < (*op)->accesses.n || (*op)->call || (*op)->work.region.n))
            return false;
    }
    return !memory->is_used_by_host;
}

static void repeat(const FrResidence *r, bool (*step)(const FrResidence *, FrOperation *))
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FR_EACH (op, r->operations)
            has_changed |= step(r, *op);
    }
}

static void place_scalar(FrResidence *r, FrInst *inst)
{
    if (fr_is_call(inst)) {
        if (claim_for_call(r, inst))
            fr_refuse_host_call(r, inst);
        return;
    }
    const FrMemory *memory = fr_memory_at(r, inst->args[1]);
    if (!memory || !memory->is_on_device)
        return;
    inst->flags |= FR_ON_DEVICE;
    if (inst->op == FR_OP_ATOMIC || is_in_sequence(r, inst))
        fr_refuse_sequence(r, inst);
}

static void flag_allocations(const FrResidence *r)
{
    bool *is_forked = FR_NEW(r->scratch, bool, r->fn->blocks.n);
    FR_EACH (op, r->operations)
        FR_EACH (id, (*op)->work.region)
            is_forked[*id] = true;
    FR_EACH (id, r->cfg.order)
        FR_EACH (ref, fr_block(r->fn, *id)->insts)
            if (fr_inst(r->fn, *ref)->op == FR_OP_ALLOCATE && !is_forked[*id] &&
                fr_memory_at(r, *ref)->is_on_device)
                fr_inst(r->fn, *ref)->flags |= FR_ON_DEVICE;
}

FrDiag *fr_infer_residence(FrOffload *offload, FrFunc *fn, FrSignatureParts signature,
                           FrArena *lasting, FrArena *scratch)
{
    FrResidence r = {.fn = fn, .lasting = lasting, .scratch = scratch};
    r.device = fr_device_facts(offload->plan->device)->name;
    r.cfg = fr_analyse_cfg(fn, scratch);
    r.memories = fr_find_memories(fn, &r.cfg, signature.arguments, scratch);
    r.loops = fr_find_loop_tree(fn, &r.cfg, scratch);
    fr_find_operations(&r);
    repeat(&r, push_results);
    find_host_uses(&r);
    repeat(&r, hold_inputs);
    move_collectors(&r);
    repeat(&r, pull_inputs);
    FrResults strays = fr_find_stray_results(&r.memories, &r.cfg, signature);
    FR_EACH (stray, strays)
        stray->memory->is_on_device = stands_alone(&r, stray->memory);
    repeat(&r, push_results);

    FR_EACH (op, r.operations)
        if ((*op)->is_on_device)
            fr_check_operation(&r, *op);
    fr_check_merges(&r);
    FR_EACH (ref, r.scalars)
        place_scalar(&r, fr_inst(fn, *ref));
    if (r.error)
        return r.error;

    flag_allocations(&r);
    FR_EACH (op, r.operations)
        if ((*op)->is_on_device)
            fr_upload_inputs(offload, fn, &r.memories, (*op)->work);
    fr_upload_results(offload, fn, &strays, scratch);
    return NULL;
}
