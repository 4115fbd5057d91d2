/* Work that touches the device's memory runs there, and so puts there whatever it writes. What it
 * only reads follows too, unless host code also uses that; then the work gets a copy. */
#include "gpu/residence.h"

#include "gpu/results.h"
#include "gpu/uploads.h"
#include "ir/loop_tree.h"
#include "opt/streams.h"

#include <string.h>

/* A host loop may reach the device's items one by one for this many iterations. */
enum { SHORT_LOOP = 64 };
/* Memory may hold a pointer to itself. No type nests deeper than this. */
enum { DEEPEST = 128 };

typedef struct {
    FrRef pointer;
    bool is_write;
    FrSpan span;
} Access;

typedef struct {
    FrWork work;
    FR_VEC(Access) accesses;
    const FrInst *call; /* the first thing in it that needs the host */
    bool is_on_device;
} Operation;

typedef struct {
    FrFunc *fn;
    FrArena *lasting, *scratch;
    const char *device;
    FrCfg cfg;
    FrLoopTree loops;
    FrMemories memories;
    FR_VEC(Operation *) operations;
    FrRefs scalars; /* loads, stores and calls in host code */
    FrDiag *error;
} Residence;

static FrMemory *memory_of(const Residence *r, FrRef ref)
{
    return fr_memory_of(&r->memories, ref);
}

/* Finding the operations */

static bool is_access(const FrInst *inst)
{
    return inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE || inst->op == FR_OP_ATOMIC;
}

static bool is_call(const FrInst *inst)
{
    return inst->op == FR_OP_CALL || inst->op == FR_OP_CALL_C;
}

static void add_access(const Residence *r, Operation *op, FrRef pointer, bool is_write, FrSpan span)
{
    const FrMemory *memory = memory_of(r, pointer);
    if (memory && !memory->carries_partials)
        FR_PUSH(r->scratch, op->accesses, (Access){pointer, is_write, span});
}

static void find_call(Operation *op, const FrFunc *body)
{
    FR_EACH (block, body->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(body, *ref);
            if (is_call(inst) && !op->call)
                op->call = inst;
            if (fr_has_body(inst))
                find_call(op, inst->imm.func);
        }
    }
}

static void add_sink(const Residence *r, Operation *op, const FrInst *sink)
{
    FrStream stream = fr_sink_stream(r->fn, sink, r->scratch);
    FR_EACH (ref, stream.nodes) {
        const FrInst *node = fr_inst(r->fn, *ref);
        for (uint32_t i = 0; i < node->nargs; i++)
            add_access(r, op, node->args[i], false, sink->span);
        if (fr_has_body(node))
            find_call(op, node->imm.func);
    }
    FrRefs outputs = fr_sink_outputs(r->fn, sink);
    FR_EACH (view, outputs)
        add_access(r, op, fr_view(r->fn, *view).data, true, sink->span);
    if (fr_has_body(sink))
        find_call(op, sink->imm.func);
}

static void add_to_region(const Residence *r, Operation *op, const FrInst *inst)
{
    if (fr_is_sink(inst))
        add_sink(r, op, inst);
    else if (is_access(inst))
        add_access(r, op, inst->args[1], inst->op != FR_OP_LOAD, inst->span);
    else if (is_call(inst) && !op->call)
        op->call = inst;
    for (uint32_t i = 0; is_call(inst) && i < inst->nargs; i++)
        add_access(r, op, inst->args[i], false, inst->span);
}

static Operation *new_operation(Residence *r, FrRef ref)
{
    Operation *op = FR_NEW(r->scratch, Operation, 1);
    op->work.ref = ref;
    op->work.is_in_loop = r->loops.innermost[fr_inst(r->fn, ref)->block];
    FR_PUSH(r->scratch, r->operations, op);
    return op;
}

static void find_operations(Residence *r)
{
    Operation **forks = FR_NEW(r->scratch, Operation *, r->fn->blocks.n);
    FR_EACH (id, r->cfg.order) {
        const FrBlock *block = fr_block(r->fn, *id);
        Operation *fork = forks[*id] = forks[*id] ? forks[*id] : forks[r->cfg.idom[*id]];
        if (fork)
            FR_PUSH(r->scratch, fork->work.region, *id);
        FR_EACH (ref, block->insts) {
            const FrInst *inst = fr_inst(r->fn, *ref);
            if (fork)
                add_to_region(r, fork, inst);
            else if (fr_is_sink(inst))
                add_sink(r, new_operation(r, *ref), inst);
            else if (inst->op == FR_OP_FORK)
                forks[block->succs[0]] = new_operation(r, *ref);
            else if (is_access(inst) || is_call(inst))
                FR_PUSH(r->scratch, r->scalars, *ref);
        }
    }
}

/* Deciding */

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
static bool claim_for_call(const Residence *r, const FrInst *call)
{
    if (call->op == FR_OP_CALL_C &&
        (strstr(call->imm.text, "fr_rt_list") || reads_only_addresses(call)))
        return false;
    bool reaches_device = false;
    for (uint32_t i = 0; i < call->nargs; i++) {
        FrMemory *memory = memory_of(r, call->args[i]);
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

static bool launches_work(const Residence *r, const FrLoopNode *loop)
{
    FR_EACH (op, r->operations)
        if ((*op)->is_on_device && fr_is_in_loop(loop, fr_inst(r->fn, (*op)->work.ref)->block))
            return true;
    return false;
}

static bool is_in_sequence(const Residence *r, const FrInst *access)
{
    const FrLoopNode *loop = r->loops.innermost[access->block];
    while (loop && is_short(r->fn, loop))
        loop = loop->parent;
    return loop && !launches_work(r, loop);
}

static bool comes_from_device(const Residence *r, FrRef value, int depth)
{
    const FrInst *inst = fr_inst(r->fn, value);
    if (inst->op == FR_OP_LOAD)
        return memory_of(r, inst->args[1]) && memory_of(r, inst->args[1])->is_on_device;
    if (fr_is_sink(inst))
        return inst->flags & FR_ON_DEVICE;
    for (uint32_t i = 0; depth > 0 && i < inst->nargs; i++)
        if (comes_from_device(r, inst->args[i], depth - 1))
            return true;
    return false;
}

/* As `y[row] = x[row].sum()` does. Such a store is the device's work, and no use by the host. */
static bool collects_result(const Residence *r, const FrInst *inst)
{
    enum { EXPRESSION_DEPTH = 6 };
    return inst->op == FR_OP_STORE && memory_of(r, inst->args[1]) &&
           comes_from_device(r, inst->args[2], EXPRESSION_DEPTH) && !is_in_sequence(r, inst);
}

static void find_host_uses(const Residence *r)
{
    FR_EACH (ref, r->scalars) {
        const FrInst *inst = fr_inst(r->fn, *ref);
        FrMemory *memory = is_access(inst) ? memory_of(r, inst->args[1]) : NULL;
        if (is_call(inst))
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

static bool spread_device(const Residence *r, Operation *op, bool takes_reads)
{
    bool has_changed = false;
    FR_EACH (access, op->accesses)
        op->is_on_device |= leads_to_device(memory_of(r, access->pointer));
    if (op->is_on_device)
        fr_inst(r->fn, op->work.ref)->flags |= FR_ON_DEVICE;
    FR_EACH (access, op->accesses) {
        FrMemory *memory = memory_of(r, access->pointer);
        if (op->is_on_device && (access->is_write || takes_reads) &&
            may_move(memory, access->is_write))
            has_changed = memory->is_on_device = true;
    }
    return has_changed;
}

static bool push_results(const Residence *r, Operation *op)
{
    return spread_device(r, op, false);
}

static bool pull_inputs(const Residence *r, Operation *op)
{
    return spread_device(r, op, true);
}

/* Work that must stay on the host, or that feeds host code, keeps its inputs there. */
static bool hold_inputs(const Residence *r, Operation *op)
{
    bool stays = op->call, has_changed = false;
    FR_EACH (access, op->accesses) {
        const FrMemory *memory = memory_of(r, access->pointer);
        stays |= memory->host_argument || (access->is_write && memory->is_used_by_host);
    }
    FR_EACH (access, op->accesses) {
        FrMemory *memory = memory_of(r, access->pointer);
        if (stays && !op->is_on_device && !memory->is_used_by_host && !access->is_write)
            has_changed = memory->is_used_by_host = true;
    }
    return has_changed;
}

static void move_collectors(const Residence *r)
{
    FR_EACH (ref, r->scalars) {
        const FrInst *inst = fr_inst(r->fn, *ref);
        FrMemory *memory = collects_result(r, inst) ? memory_of(r, inst->args[1]) : NULL;
        if (memory && !memory->is_fixed_on_host && !memory->is_used_by_host)
            memory->is_on_device = true;
    }
}

/* Whether the device could make it alone: only array operations on nothing else touch it. */
static bool stands_alone(const Residence *r, const FrMemory *memory)
{
    FR_EACH (op, r->operations) {
        uint32_t count = 0;
        FR_EACH (access, (*op)->accesses)
            count += memory_of(r, access->pointer) == memory;
        if (count && (count < (*op)->accesses.n || (*op)->call || (*op)->work.region.n))
            return false;
    }
    return !memory->is_used_by_host;
}

static void repeat(const Residence *r, bool (*step)(const Residence *, Operation *))
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FR_EACH (op, r->operations)
            has_changed |= step(r, *op);
    }
}

/* Refusing */

static void refuse(Residence *r, FrSpan span, const char *message, const char *help)
{
    if (r->error)
        return;
    r->error = fr_diag(r->lasting, FR_TYPING_ERROR, "%s", message);
    fr_label(r->error, span, NULL);
    fr_help(r->error, "%s", help);
}

static const char *any_device_argument(const Residence *r)
{
    for (FrRef ref = 1; ref < r->memories.count; ref++)
        if (memory_of(r, ref) && memory_of(r, ref)->device_argument)
            return memory_of(r, ref)->device_argument;
    return "another";
}

static void refuse_mixture(Residence *r, FrSpan span, const FrMemory *host, const char *partner)
{
    if (!host->host_argument) {
        refuse(r, span,
               fr_format(
                   r->scratch,
                   "this needs a list, a global array or a recursive function's result to be on %s",
                   r->device),
               "use an array that this function makes, such as a copy()");
        return;
    }
    const char *name = partner ? partner : any_device_argument(r);
    if (strcmp(name, host->host_argument) == 0) {
        refuse(r, span,
               fr_format(r->scratch, "argument '%s' has arrays both on %s and on cpu", name,
                         r->device),
               "nothing is moved silently: move each array with ferrule.to_device()");
        return;
    }
    refuse(r, span,
           fr_format(r->scratch, "argument '%s' is on %s, but argument '%s' is on cpu", name,
                     r->device, host->host_argument),
           fr_format(r->scratch, "nothing is moved silently: pass ferrule.to_device(%s, \"%s\")",
                     host->host_argument, r->device));
}

static void refuse_call(Residence *r, const FrInst *call)
{
    const char *need = call->op == FR_OP_CALL           ? "a recursive function"
                       : strstr(call->imm.text, "list") ? "a list"
                                                        : "a routine that runs only on the host";
    refuse(r, call->span,
           fr_format(r->scratch, "this cannot run on %s: it needs %s", r->device, need),
           "do it outside this function, after copy_to_host()");
}

static void check_operation(Residence *r, const Operation *op)
{
    const char *partner = NULL;
    FR_EACH (access, op->accesses)
        partner = partner ? partner : memory_of(r, access->pointer)->device_argument;
    if (op->call)
        refuse_call(r, op->call);
    FR_EACH (access, op->accesses) {
        const FrMemory *memory = memory_of(r, access->pointer);
        bool is_private = memory->is_stack && !memory->is_used_by_host;
        if (!memory->is_on_device && !is_private &&
            (access->is_write || !fr_can_upload(r->fn, access->pointer)))
            refuse_mixture(r, access->span, memory, partner);
    }
}

static void check_merges(Residence *r)
{
    FR_EACH (id, r->cfg.order) {
        FR_EACH (ref, fr_block(r->fn, *id)->insts) {
            const FrInst *inst = fr_inst(r->fn, *ref);
            const FrMemory *memory = memory_of(r, *ref);
            bool merges = inst->op == FR_OP_PHI || inst->op == FR_OP_SELECT ||
                          (inst->op == FR_OP_STORE && (memory = memory_of(r, inst->args[2])));
            if (merges && memory && memory->is_on_device && memory->is_fixed_on_host)
                refuse_mixture(r,
                               inst->op == FR_OP_PHI ? fr_terminator(r->fn, r->cfg.idom[*id])->span
                                                     : inst->span,
                               memory, memory->device_argument);
        }
    }
}

static void place_scalar(Residence *r, FrInst *inst)
{
    if (is_call(inst)) {
        if (claim_for_call(r, inst))
            refuse_call(r, inst);
        return;
    }
    const FrMemory *memory = memory_of(r, inst->args[1]);
    if (!memory || !memory->is_on_device)
        return;
    inst->flags |= FR_ON_DEVICE;
    if (inst->op == FR_OP_ATOMIC || is_in_sequence(r, inst))
        refuse(r, inst->span,
               fr_format(r->scratch, "this goes through an array on %s item by item, in sequence",
                         r->device),
               "use prange or an array expression, or do it after copy_to_host()");
}

/* Flagging */

static void flag_allocations(const Residence *r)
{
    bool *is_forked = FR_NEW(r->scratch, bool, r->fn->blocks.n);
    FR_EACH (op, r->operations)
        FR_EACH (id, (*op)->work.region)
            is_forked[*id] = true;
    FR_EACH (id, r->cfg.order)
        FR_EACH (ref, fr_block(r->fn, *id)->insts)
            if (fr_inst(r->fn, *ref)->op == FR_OP_ALLOCATE && !is_forked[*id] &&
                memory_of(r, *ref)->is_on_device)
                fr_inst(r->fn, *ref)->flags |= FR_ON_DEVICE;
}

FrDiag *fr_infer_residence(FrOffload *offload, FrFunc *fn, FrSignatureParts signature,
                           FrArena *lasting, FrArena *scratch)
{
    Residence r = {.fn = fn, .lasting = lasting, .scratch = scratch};
    r.device = fr_device_facts(offload->plan->device)->name;
    r.cfg = fr_analyse_cfg(fn, scratch);
    r.memories = fr_find_memories(fn, &r.cfg, signature.arguments, scratch);
    r.loops = fr_find_loop_tree(fn, &r.cfg, scratch);
    find_operations(&r);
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
            check_operation(&r, *op);
    check_merges(&r);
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
