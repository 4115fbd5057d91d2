/* A FORK's region becomes an FrTask, which loads what it uses of its parent from slots. */
#include "opt/clone.h"
#include "opt/passes.h"

typedef struct {
    FrUnit *unit;
    FrFunc *fn;
    FrArena *scratch;
    FrCfg cfg;
    FrBlockId fork;
    FrBlockIds region;
    FrRefs captures;
} Outliner;

static bool is_inside(const Outliner *o, FrBlockId id)
{
    return id != FR_NO_BLOCK && fr_dominates(&o->cfg, o->region.at[0], id);
}

static bool *find_used_outside(const Outliner *o)
{
    bool *used = FR_NEW(o->scratch, bool, o->fn->insts.n);
    FR_EACH (id, o->cfg.order) {
        if (is_inside(o, *id))
            continue;
        FR_EACH (ref, fr_block(o->fn, *id)->insts) {
            const FrInst *inst = fr_inst(o->fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                used[inst->args[i]] = true;
        }
    }
    return used;
}

/* Whatever else floats is made again in the task. */
static bool needs_capture(const Outliner *o, FrRef ref, const bool *used_outside)
{
    const FrInst *inst = fr_inst(o->fn, ref);
    if (inst->op == FR_OP_STACK)
        return used_outside[ref];
    if (fr_op_info[inst->op].effects & FR_FLOATS)
        return inst->op == FR_OP_PARAM;
    return !is_inside(o, inst->block);
}

static void load_captures(Outliner *o, FrCloner *c, FrRef slots, FrRef chunk)
{
    const bool *used_outside = find_used_outside(o);
    FR_EACH (id, o->region) {
        FR_EACH (ref, fr_block(o->fn, *id)->insts) {
            const FrInst *inst = fr_inst(o->fn, *ref);
            if (inst->op == FR_OP_CHUNK)
                c->values[*ref] = chunk;
            for (uint32_t i = 0; i < inst->nargs; i++) {
                FrRef arg = inst->args[i];
                if (c->values[arg] || !needs_capture(o, arg, used_outside))
                    continue;
                const FrInst *value = fr_inst(o->fn, arg);
                c->values[arg] = fr_load_slot(c->to, slots, o->captures.n, value->type,
                                              value->flags & FR_EXTENT);
                FR_PUSH(o->scratch, o->captures, arg);
            }
        }
    }
}

static FrFunc *make_task(Outliner *o)
{
    FrUnit *unit = o->unit;
    const char *name = fr_format(unit->arena, "%s.task%u", unit->name, unit->funcs.n);
    FrFunc *task = fr_new_func(unit->arena, name, o->fn->source);
    FR_PUSH(unit->arena, unit->funcs, task);

    FrBuilder b = {task, fr_new_block(task), fr_terminator(o->fn, o->fork)->span, 0};
    FrCloner c = {.from = o->fn, .to = &b, .values = FR_NEW(o->scratch, FrRef, o->fn->insts.n)};
    FrRef slots = fr_add_param(task, fr_pointer), chunk = fr_add_param(task, fr_int64);
    load_captures(o, &c, slots, chunk);
    fr_clone_blocks(&c, &o->region, o->scratch);
    FR_EACH (exit, c.exits) {
        b.block = exit->block;
        FR_EMIT(&b, RETURN, fr_void, FR_ARGS(fr_zero(task, fr_pointer)));
    }
    return task;
}

static void call_task(const Outliner *o, FrFunc *task)
{
    FrFunc *fn = o->fn;
    const FrInst *fork = fr_terminator(fn, o->fork);
    FrBlock *block = fr_block(fn, o->fork);
    FrBuilder b = {.fn = fn, .block = o->fork, .span = fork->span};
    block->insts.n--;
    fr_remove_edge(fn, o->fork, o->region.at[0]);
    FR_EACH (id, o->region)
        *fr_block(fn, *id) = (FrBlock){0};

    FrRef slots = fr_stack(&b, o->captures.n);
    for (uint32_t i = 0; i < o->captures.n; i++)
        fr_store_slot(&b, slots, i, o->captures.at[i]);
    FrRef function = FR_EMIT(&b, FUNCTION, fr_pointer, .imm.func = task);
    FrRef fault = FR_EMIT(&b, CALL_C, fr_pointer, .imm.text = "fr_rt_parallel",
                          FR_ARGS(function, slots, fork->args[0]));
    FR_EMIT(&b, PROPAGATE, fr_void, FR_ARGS(fault));
    FR_EACH (capture, o->captures)
        if (fr_type_of(fn, *capture) == fr_owner)
            FR_EMIT(&b, KEEP, fr_void, FR_ARGS(*capture));
    FR_EMIT(&b, JUMP, fr_void);
}

void fr_outline_forks(FrUnit *unit, FrFunc *fn, FrArena *scratch)
{
    if (!fr_contains_op(fn, FR_OP_FORK))
        return;
    unit->uses_threads = true;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrBlockIds order = fr_dominator_order(&cfg, scratch);
    FR_EACH (id, order) {
        const FrBlock *block = fr_block(fn, *id);
        if (block->insts.n == 0 || fr_terminator(fn, *id)->op != FR_OP_FORK)
            continue;
        uint32_t first = cfg.enter[block->succs[0]], size = cfg.leave[block->succs[0]] - first + 1;
        Outliner o = {unit, fn, scratch, cfg, *id, {order.at + first, size, size}, {0}};
        call_task(&o, make_task(&o));
    }
}
