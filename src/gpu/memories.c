#include "gpu/memories.h"

#include "runtime/abi.h"

static FrMemory *leader(FrMemory *memory)
{
    while (memory && memory->merged_into) {
        if (memory->merged_into->merged_into)
            memory->merged_into = memory->merged_into->merged_into;
        memory = memory->merged_into;
    }
    return memory;
}

FrMemory *fr_memory_of(const FrMemories *m, FrRef ref)
{
    return ref < m->count ? leader(m->of[ref]) : NULL;
}

FrMemory *fr_contents_of(const FrMemory *memory)
{
    return leader(memory->contents);
}

static void join(FrMemory *kept, FrMemory *other)
{
    kept = leader(kept);
    other = leader(other);
    if (!kept || !other || kept == other)
        return;
    other->merged_into = kept;
    kept->device_argument = kept->device_argument ? kept->device_argument : other->device_argument;
    kept->host_argument = kept->host_argument ? kept->host_argument : other->host_argument;
    kept->is_on_device |= other->is_on_device;
    kept->is_fixed_on_host |= other->is_fixed_on_host;
    kept->is_merged |= other->is_merged;
    kept->is_stack |= other->is_stack;
    kept->carries_partials |= other->carries_partials;
    if (kept->contents)
        join(kept->contents, other->contents);
    else
        kept->contents = other->contents;
}

static bool is_address(const FrInst *inst)
{
    return (inst->type == fr_owner || inst->type == fr_pointer) && inst->op != FR_OP_CONST;
}

static bool makes_host_memory(FrOp op)
{
    return op != FR_OP_ALLOCATE && op != FR_OP_OFFSET && op != FR_OP_PHI && op != FR_OP_SELECT &&
           op != FR_OP_HOLD && op != FR_OP_LOAD;
}

static FrMemory *contents_at(const FrMemories *m, FrRef pointer)
{
    FrMemory *memory = fr_memory_of(m, pointer);
    if (memory && !memory->contents) {
        memory->contents = FR_NEW(m->scratch, FrMemory, 1);
        memory->contents->is_merged = true;
    }
    return memory ? memory->contents : NULL;
}

int64_t fr_slot_at(const FrFunc *fn, FrRef pointer)
{
    int64_t bytes = 0;
    for (const FrInst *at = fr_inst(fn, pointer); at->op == FR_OP_OFFSET;
         at = fr_inst(fn, at->args[0]))
        bytes += fr_inst(fn, at->args[1])->imm.i * fr_inst(fn, at->args[2])->imm.i;
    return bytes / (int64_t)sizeof(FrSlot);
}

/* All stores and loads are in view only for a list's records and for the stack. */
static void join_contents(const FrMemories *m, FrRef pointer, FrRef value)
{
    FrOp root = fr_inst(m->fn, fr_base_of(m->fn, pointer))->op;
    fr_memory_of(m, value)->is_fixed_on_host |= root != FR_OP_LOAD && root != FR_OP_STACK;
    join(m->of[value], contents_at(m, pointer));
}

static void join_load(const FrMemories *m, FrRef ref, const FrArgumentPart *arguments)
{
    FrRef pointer = fr_inst(m->fn, ref)->args[1], root = fr_base_of(m->fn, pointer);
    FrMemory *memory = fr_memory_of(m, ref);
    if (root == m->fn->params.at[0]) {
        const FrArgumentPart *part = &arguments[fr_slot_at(m->fn, pointer)];
        *(part->is_on_device ? &memory->device_argument : &memory->host_argument) = part->name;
        *(part->is_on_device ? &memory->is_on_device : &memory->is_fixed_on_host) = true;
        return;
    }
    join_contents(m, pointer, ref);
}

static void join_call(const FrMemories *m, const FrInst *call)
{
    FrMemory *results = call->nargs > 0 ? leader(contents_at(m, call->args[0])) : NULL;
    if (results)
        results->is_fixed_on_host = true;
}

static void join_operands(const FrMemories *m, FrRef ref, const FrArgumentPart *arguments)
{
    const FrInst *inst = fr_inst(m->fn, ref);
    if (inst->op == FR_OP_STORE && fr_memory_of(m, inst->args[2]) &&
        fr_base_of(m->fn, inst->args[1]) != m->fn->params.at[1])
        join_contents(m, inst->args[1], inst->args[2]);
    if (inst->op == FR_OP_CALL)
        join_call(m, inst);
    if (!is_address(inst))
        return;
    if (inst->op == FR_OP_LOAD) {
        join_load(m, ref, arguments);
    } else if (inst->op == FR_OP_OFFSET || inst->op == FR_OP_HOLD) {
        join(m->of[ref], m->of[inst->args[0]]);
    } else if (inst->op == FR_OP_PHI || inst->op == FR_OP_SELECT) {
        fr_memory_of(m, ref)->is_merged = true;
        for (uint32_t i = 0; i < inst->nargs; i++)
            join(m->of[ref], m->of[inst->args[i]]);
    }
}

/* Only a prange's own code asks which chunk it is. */
static void mark_partials(const FrMemories *m, const FrInst *inst)
{
    if (inst->op != FR_OP_OFFSET || fr_inst(m->fn, inst->args[1])->op != FR_OP_CHUNK)
        return;
    FrRef records = inst->args[0];
    if (fr_inst(m->fn, records)->op != FR_OP_LOAD)
        return;
    fr_memory_of(m, records)->carries_partials = true;
    fr_memory_of(m, fr_inst(m->fn, records)->args[1])->carries_partials = true;
}

FrMemories fr_find_memories(const FrFunc *fn, const FrCfg *cfg, const FrArgumentPart *arguments,
                            FrArena *scratch)
{
    FrMemories m = {fn, scratch, FR_NEW(scratch, FrMemory *, fn->insts.n), fn->insts.n};
    for (FrRef ref = 1; ref < m.count; ref++) {
        const FrInst *inst = fr_inst(fn, ref);
        if (!is_address(inst))
            continue;
        m.of[ref] = FR_NEW(scratch, FrMemory, 1);
        m.of[ref]->is_fixed_on_host = makes_host_memory(inst->op);
        m.of[ref]->is_stack = inst->op == FR_OP_STACK;
    }
    FR_EACH (id, cfg->order) {
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            join_operands(&m, *ref, arguments);
            mark_partials(&m, fr_inst(fn, *ref));
        }
    }
    return m;
}
