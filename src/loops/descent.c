/* Spares a function that calls itself most of its calls. Its base cases are tested in the caller,
 * and a small one without loops is inlined into itself once.
 *
 * The copy of the base cases writes nothing until it is sure to return, so where it finds none the
 * call can start again from the top. No call becomes a jump: endless recursion still fills the
 * stack, and raises RecursionError. */
#include "ir/loop_tree.h"
#include "loops/passes.h"
#include "opt/clone.h"
#include "opt/passes.h"

/* In instructions: of the base cases, and of all the copies together. */
enum { MOST_BASE_SIZE = 32, MOST_GROWTH = 128 };

static bool calls(const FrInst *inst, const FrFunc *fn)
{
    return inst->op == FR_OP_CALL && inst->imm.func == fn;
}

static uint32_t count_own_calls(const FrFunc *fn)
{
    uint32_t count = 0;
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            count += calls(fr_inst(fn, *ref), fn);
    return count;
}

static FrFunc *copy_of(const FrFunc *fn, FrArena *scratch)
{
    FrFunc *copy = fr_new_func(scratch, fn->name, fn->source);
    FR_EACH (param, fn->params)
        fr_add_param(copy, fr_type_of(fn, *param));
    FrBuilder b = {.fn = copy, .block = fr_new_block(copy), .span = fr_terminator(fn, 0)->span};
    fr_inline(&b, fn, copy->params.at, fr_none, NULL, scratch);
    fr_return_success(&b);
    return copy;
}

static bool can_repeat(const FrFunc *fn, const FrBlock *block)
{
    FR_EACH (ref, block->insts) {
        const FrInst *inst = fr_inst(fn, *ref);
        if (fr_effects(fn, inst) & FR_WRITES || inst->flags & FR_OWNED)
            return false;
    }
    return true;
}

static bool has_call(const FrFunc *fn, const FrBlock *block)
{
    FR_EACH (ref, block->insts)
        if (fr_inst(fn, *ref)->op == FR_OP_CALL)
            return true;
    return false;
}

/* By block: can it lead to the return with no call, no loop, and no write on the way? */
static bool *find_ways_out(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    bool *leads_out = FR_NEW(scratch, bool, fn->blocks.n);
    for (uint32_t i = cfg->order.n; i-- > 0;) {
        FrBlockId id = cfg->order.at[i];
        const FrBlock *block = fr_block(fn, id);
        leads_out[id] = fr_terminator(fn, id)->op == FR_OP_RETURN && !has_call(fn, block);
        for (uint32_t k = 0; k < block->nsuccs; k++)
            leads_out[id] |= leads_out[block->succs[k]] && can_repeat(fn, block);
    }
    return leads_out;
}

/* A function that equals `fn`, and calls it for all but its base cases. NULL if there are none. */
static FrFunc *base_cases_of(FrFunc *fn, FrArena *scratch)
{
    FrFunc *base = copy_of(fn, scratch);
    FrCfg cfg = fr_analyse_cfg(base, scratch);
    const bool *leads_out = find_ways_out(base, &cfg, scratch);
    if (!leads_out[0])
        return NULL;
    FrBuilder b = {.fn = base, .block = fr_new_block(base), .span = fr_terminator(fn, 0)->span};
    FR_EACH (id, cfg.order) {
        const FrBlock *block = fr_block(base, *id);
        for (uint32_t k = 0; k < block->nsuccs && leads_out[*id]; k++) {
            FrBlockId succ = block->succs[k];
            if (leads_out[succ] && cfg.position[succ] > cfg.position[*id])
                continue;
            FrBlockId edge = fr_split_edge(base, *id, succ);
            fr_remove_edge(base, edge, succ);
            fr_add_edge(base, edge, b.block);
        }
    }
    FrRef fault = FR_EMIT(&b, CALL, fr_pointer, .args = base->params.at, .nargs = base->params.n,
                          .imm.func = fn);
    FR_EMIT(&b, PROPAGATE, fr_void, FR_ARGS(fault));
    fr_return_success(&b);
    fr_simplify(base, scratch);
    fr_remove_dead(base, scratch);
    return fr_func_size(base) <= MOST_BASE_SIZE ? base : NULL;
}

/* Puts `body` in place of each call that `fn` makes of itself. A failure in it is one of `fn`. */
static void inline_own_calls(FrFunc *fn, const FrFunc *body, FrArena *scratch)
{
    FrReplacements faults = fr_new_replacements(fn, scratch);
    for (FrBlockId id = 0, count = fn->blocks.n; id < count; id++) {
        if (!has_call(fn, fr_block(fn, id)))
            continue;
        FrOpenBlock open = fr_open_block(fn, id);
        FrBuilder b = {.fn = fn, .block = id};
        for (uint32_t at = 0; at + 1 < open.old.insts.n; at++) {
            FrRef ref = open.old.insts.at[at];
            const FrInst *inst = fr_inst(fn, ref);
            b.span = inst->span;
            if (calls(inst, fn)) {
                fr_inline(&b, body, inst->args, fr_none, NULL, scratch);
                faults.by[ref] = fr_zero(fn, fr_pointer);
            } else {
                fr_append_inst(fn, b.block, ref);
            }
        }
        fr_close_block(fn, &open, b.block);
    }
    fr_apply_replacements(&faults);
    fr_simplify(fn, scratch);
}

/* Where a function does any of these, its calls cost little by comparison. */
static bool is_light(const FrFunc *fn)
{
    static const FrOp heavy[] = {FR_OP_ALLOCATE, FR_OP_FORK, FR_OP_TRY, FR_OP_SUSPEND};
    for (size_t i = 0; i < FR_COUNT(heavy); i++)
        if (fr_contains_op(fn, heavy[i]))
            return false;
    return true;
}

static bool has_loop(const FrFunc *fn, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    return fr_find_loop_tree(fn, &cfg, scratch).loops.n > 0;
}

void fr_shorten_descent(FrFunc *fn, FrArena *scratch)
{
    uint32_t ncalls = count_own_calls(fn), size = fr_func_size(fn);
    if (ncalls == 0 || !is_light(fn))
        return;
    const FrFunc *base = base_cases_of(fn, scratch);
    if (ncalls * size <= MOST_GROWTH && !has_loop(fn, scratch))
        inline_own_calls(fn, copy_of(fn, scratch), scratch);
    if (base && count_own_calls(fn) * fr_func_size(base) <= 2 * MOST_GROWTH)
        inline_own_calls(fn, base, scratch);
}
