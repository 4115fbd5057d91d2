/* Rebuilds each block that has a sink, with loops in its place. */
#include "arrays/passes.h"
#include "arrays/sinks.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/streams.h"

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrAliases aliases;
    FrReplacements parts;
    const FrRef **results; /* by REDUCE */
} Expander;

static void expand(FrFunc *fn, bool may_fork, FrArena *scratch);

static bool has_sinks(const FrFunc *fn)
{
    return fr_contains_op(fn, FR_OP_FILL) || fr_contains_op(fn, FR_OP_REDUCE) ||
           fr_contains_op(fn, FR_OP_FOLD) || fr_contains_op(fn, FR_OP_SCAN);
}

/* A body may do array work of its own. */
static void prepare_body(FrFunc *body, FrArena *scratch)
{
    if (!has_sinks(body))
        return;
    fr_fuse(body, scratch);
    fr_remove_dead(body, scratch);
    expand(body, false, scratch);
    fr_simplify(body, scratch);
    fr_remove_dead(body, scratch);
}

static void expand_inst(Expander *e, FrBuilder *b, FrRef ref)
{
    const FrInst *inst = fr_inst(e->fn, ref);
    b->span = inst->span;
    if (fr_has_body(inst))
        prepare_body(inst->imm.func, e->scratch);
    if (inst->op == FR_OP_FILL)
        fr_expand_fill(b, ref, &e->aliases, e->scratch);
    else if (inst->op == FR_OP_REDUCE)
        e->results[ref] = fr_expand_reduce(b, ref, e->scratch);
    else if (inst->op == FR_OP_FOLD)
        fr_expand_fold(b, ref, e->scratch);
    else if (inst->op == FR_OP_SCAN)
        fr_expand_scan(b, ref, e->scratch);
    else if (inst->op == FR_OP_PART)
        e->parts.by[ref] = e->results[inst->args[0]][inst->imm.i];
    else if (!fr_is_stream(inst))
        fr_append_inst(e->fn, b->block, ref);
}

static void expand_block(Expander *e, FrBlockId id, bool may_fork)
{
    FrOpenBlock open = fr_open_block(e->fn, id);
    FrBuilder b = {.fn = e->fn, .block = id};
    for (uint32_t at = 0; at + 1 < open.old.insts.n; at++) {
        if (!may_fork)
            fr_inst(e->fn, open.old.insts.at[at])->flags &= ~FR_THREADED;
        expand_inst(e, &b, open.old.insts.at[at]);
    }
    fr_close_block(e->fn, &open, b.block);
}

static bool *find_forked(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    bool *is_forked = FR_NEW(scratch, bool, fn->blocks.n);
    FR_EACH (id, cfg->order) {
        is_forked[*id] |= is_forked[cfg->idom[*id]];
        if (fr_terminator(fn, *id)->op == FR_OP_FORK)
            is_forked[fr_block(fn, *id)->succs[0]] = true;
    }
    return is_forked;
}

static void expand(FrFunc *fn, bool may_fork, FrArena *scratch)
{
    fr_expand_selections(fn, scratch);
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    const bool *is_forked = find_forked(fn, &cfg, scratch);
    Expander e = {
        .fn = fn,
        .scratch = scratch,
        .aliases = fr_analyse_aliases(fn, &cfg, scratch),
        .parts = fr_new_replacements(fn, scratch),
        .results = FR_NEW(scratch, const FrRef *, fn->insts.n),
    };
    FR_EACH (id, cfg.order)
        expand_block(&e, *id, may_fork && !is_forked[*id]);
    fr_apply_replacements(&e.parts);
}

void fr_expand_parallel_ops(FrFunc *fn, FrArena *scratch)
{
    if (has_sinks(fn))
        expand(fn, true, scratch);
}
