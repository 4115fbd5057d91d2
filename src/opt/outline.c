/* A FORK's region becomes an FrTask, which loads what it uses of its parent from slots. */
#include "opt/alias.h"
#include "opt/clone.h"
#include "opt/passes.h"

typedef struct {
    FrUnit *unit;
    FrFunc *fn;
    FrArena *scratch;
    FrCfg cfg;
    FrAliases aliases;
    const bool *is_shared;
    FrRef *values; /* for each task's cloner in turn, as is the next */
    FrBlockId *blocks;
    FrBlockId fork;
    FrBlockIds region;
    FrRefs captures;
} Outliner;

static bool is_inside(const Outliner *o, FrBlockId id)
{
    return id != FR_NO_BLOCK && fr_dominates(&o->cfg, o->region.at[0], id);
}

/* By ref: whether two regions use it, or a region and the rest of the function. */
static const bool *find_shared(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    enum { UNUSED, PARENT, FIRST_REGION };
    uint32_t *region_of = FR_NEW(scratch, uint32_t, fn->blocks.n);
    uint32_t *used_in = FR_NEW(scratch, uint32_t, fn->insts.n);
    bool *is_shared = FR_NEW(scratch, bool, fn->insts.n);
    FR_EACH (id, cfg->order) {
        FrBlockId above = cfg->idom[*id];
        uint32_t region = *id == 0 ? PARENT : region_of[above];
        if (region == PARENT && fr_terminator(fn, above)->op == FR_OP_FORK &&
            fr_block(fn, above)->succs[0] == *id)
            region = FIRST_REGION + *id;
        region_of[*id] = region;
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            for (const FrRef *arg = inst->args; arg < inst->args + inst->nargs; arg++) {
                is_shared[*arg] |= used_in[*arg] != UNUSED && used_in[*arg] != region;
                used_in[*arg] = region;
            }
        }
    }
    return is_shared;
}

/* Whatever else floats is made again in the task. */
static bool needs_capture(const Outliner *o, FrRef ref)
{
    const FrInst *inst = fr_inst(o->fn, ref);
    if (inst->op == FR_OP_STACK)
        return o->is_shared[ref];
    if (fr_op_info[inst->op].effects & FR_FLOATS)
        return inst->op == FR_OP_PARAM;
    return !is_inside(o, inst->block);
}

static bool is_separate(const Outliner *o, FrRef owner)
{
    if (fr_inst(o->fn, owner)->op != FR_OP_ALLOCATE)
        return false;
    FR_EACH (id, o->region) {
        FR_EACH (ref, fr_block(o->fn, *id)->insts) {
            const FrInst *inst = fr_inst(o->fn, *ref);
            bool accesses = inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE;
            /* LLVM is told nothing of memory with a null owner. */
            if (accesses && inst->args[0] != owner && !fr_equals_int(o->fn, inst->args[0], 0) &&
                fr_may_alias(&o->aliases, owner, inst->args[0]))
                return false;
        }
    }
    return true;
}

static void load_captures(Outliner *o, FrCloner *c, FrRef slots, FrRef chunk)
{
    FR_EACH (id, o->region) {
        FR_EACH (ref, fr_block(o->fn, *id)->insts) {
            const FrInst *inst = fr_inst(o->fn, *ref);
            if (inst->op == FR_OP_CHUNK)
                c->values[*ref] = chunk;
            for (uint32_t i = 0; i < inst->nargs; i++) {
                FrRef arg = inst->args[i];
                if (c->values[arg] || !needs_capture(o, arg))
                    continue;
                const FrInst *value = fr_inst(o->fn, arg);
                c->values[arg] = fr_load_slot(c->to, slots, o->captures.n, value->type,
                                              (value->flags & FR_EXTENT) |
                                                  (is_separate(o, arg) ? FR_SEPARATE : 0));
                FR_PUSH(o->scratch, o->captures, arg);
            }
        }
    }
}

static void forget_operands(const Outliner *o)
{
    FR_EACH (id, o->region) {
        FR_EACH (ref, fr_block(o->fn, *id)->insts) {
            const FrInst *inst = fr_inst(o->fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                o->values[inst->args[i]] = 0;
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
    FrCloner c = {.from = o->fn, .to = &b, .values = o->values, .blocks = o->blocks};
    FrRef slots = fr_add_param(task, fr_pointer), chunk = fr_add_param(task, fr_int64);
    load_captures(o, &c, slots, chunk);
    fr_clone_blocks(&c, &o->region, o->scratch);
    FR_EACH (exit, c.exits) {
        b.block = exit->block;
        fr_return_success(&b);
    }
    forget_operands(o);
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
    Outliner o = {
        .unit = unit,
        .fn = fn,
        .scratch = scratch,
        .cfg = cfg,
        .aliases = fr_analyse_aliases(fn, &cfg, scratch),
        .is_shared = find_shared(fn, &cfg, scratch),
        .values = FR_NEW(scratch, FrRef, fn->insts.n),
        .blocks = FR_NEW(scratch, FrBlockId, fn->blocks.n),
    };
    FR_EACH (id, order) {
        const FrBlock *block = fr_block(fn, *id);
        if (block->insts.n == 0 || fr_terminator(fn, *id)->op != FR_OP_FORK)
            continue;
        uint32_t first = cfg.enter[block->succs[0]], size = cfg.leave[block->succs[0]] - first + 1;
        o.fork = *id;
        o.region = (FrBlockIds){order.at + first, size, size};
        o.captures.n = 0;
        call_task(&o, make_task(&o));
    }
}
