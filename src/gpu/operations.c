/* Lists the array operations and prange loops, with the memory that each touches. */
#include "gpu/operations.h"

#include "opt/streams.h"

static void add_access(const FrResidence *r, FrOperation *op, FrRef pointer, bool is_write,
                       FrSpan span)
{
    const FrMemory *memory = fr_memory_at(r, pointer);
    if (memory && !memory->carries_partials)
        FR_PUSH(r->scratch, op->accesses, (FrTouch){pointer, is_write, span});
}

static void find_call(FrOperation *op, const FrFunc *body)
{
    FR_EACH (block, body->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(body, *ref);
            if (fr_is_call(inst) && !op->call)
                op->call = inst;
            if (fr_has_body(inst))
                find_call(op, inst->imm.func);
        }
    }
}

static void add_sink(const FrResidence *r, FrOperation *op, const FrInst *sink)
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

static void add_to_region(const FrResidence *r, FrOperation *op, const FrInst *inst)
{
    if (fr_is_sink(inst))
        add_sink(r, op, inst);
    else if (fr_is_access(inst))
        add_access(r, op, inst->args[1], inst->op != FR_OP_LOAD, inst->span);
    else if (fr_is_call(inst) && !op->call)
        op->call = inst;
    for (uint32_t i = 0; fr_is_call(inst) && i < inst->nargs; i++)
        add_access(r, op, inst->args[i], false, inst->span);
}

static FrOperation *new_operation(FrResidence *r, FrRef ref)
{
    FrOperation *op = FR_NEW(r->scratch, FrOperation, 1);
    op->work.ref = ref;
    op->work.is_in_loop = r->loops.innermost[fr_inst(r->fn, ref)->block];
    FR_PUSH(r->scratch, r->operations, op);
    return op;
}

void fr_find_operations(FrResidence *r)
{
    FrOperation **forks = FR_NEW(r->scratch, FrOperation *, r->fn->blocks.n);
    FR_EACH (id, r->cfg.order) {
        const FrBlock *block = fr_block(r->fn, *id);
        FrOperation *fork = forks[*id] = forks[*id] ? forks[*id] : forks[r->cfg.idom[*id]];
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
            else if (fr_is_access(inst) || fr_is_call(inst))
                FR_PUSH(r->scratch, r->scalars, *ref);
        }
    }
}
