/* Rebuilds each block with segmented operations in place of sinks, and device bodies in place of
 * the scalar code that only the device needs. */
#include "gpu/work.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/streams.h"

typedef struct {
    FrSite site;
    FrFunc *fn;
    FrAliases aliases;
    FrReplacements replacements;
    const FrRef **results; /* by REDUCE */
    /* By ref, on the host. */
    bool *is_needed;       /* host code uses its value */
    bool *stays_on_device; /* it comes from a value that the host has no use for */
} Segmenter;

static bool is_flagged(const FrInst *inst)
{
    return inst->flags & FR_ON_DEVICE;
}

static void need(Segmenter *g, FrRef ref)
{
    const FrInst *inst = fr_inst(g->fn, ref);
    if (g->is_needed[ref])
        return;
    g->is_needed[ref] = true;
    for (uint32_t i = 0; i < inst->nargs && (fr_is_movable(inst) || inst->op == FR_OP_LOAD); i++)
        need(g, inst->args[i]);
}

static void need_operands(Segmenter *g, const FrInst *inst)
{
    if (is_flagged(inst) && fr_is_sink(inst)) {
        FrSpace space = fr_sink_space(g->fn, inst);
        for (uint32_t axis = 0; axis < space.rank; axis++)
            need(g, space.shape[axis]);
    } else if (!fr_is_movable(inst) && inst->op != FR_OP_CHECK &&
               !(is_flagged(inst) && (inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE))) {
        for (uint32_t i = 0; i < inst->nargs; i++)
            need(g, inst->args[i]);
    }
}

static bool uses_device_value(const Segmenter *g, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (g->stays_on_device[inst->args[i]])
            return true;
    return false;
}

/* Only the number of transfers depends on this, since the host can fetch any value. */
static void find_device_values(Segmenter *g, const FrCfg *cfg)
{
    bool *is_forked = FR_NEW(g->site.scratch, bool, g->fn->blocks.n);
    FR_EACH (id, cfg->order) {
        const FrInst *last = fr_terminator(g->fn, *id);
        is_forked[*id] |= is_forked[cfg->idom[*id]];
        if (last->op == FR_OP_FORK && is_flagged(last))
            is_forked[fr_block(g->fn, *id)->succs[0]] = true;
        if (!is_forked[*id])
            FR_EACH (ref, fr_block(g->fn, *id)->insts)
                need_operands(g, fr_inst(g->fn, *ref));
    }
    FR_EACH (id, cfg->order) {
        FR_EACH (ref, fr_block(g->fn, *id)->insts) {
            const FrInst *inst = fr_inst(g->fn, *ref);
            bool comes_from_device =
                inst->op == FR_OP_PART   ? is_flagged(fr_inst(g->fn, *inst->args))
                : inst->op == FR_OP_LOAD ? is_flagged(inst)
                                         : fr_is_movable(inst) && uses_device_value(g, inst);
            g->stays_on_device[*ref] = comes_from_device && !g->is_needed[*ref];
        }
    }
}

static bool has_only_numbers(const FrFunc *fn, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!fr_is_real(fr_type_of(fn, inst->args[i])))
            return false;
    return true;
}

/* Whether a group or the host leaves it to one thread. */
static bool is_for_one_thread(const Segmenter *g, FrRef ref)
{
    const FrInst *inst = fr_inst(g->fn, ref);
    if (g->site.place == FR_IN_GROUP)
        return (inst->op == FR_OP_STORE || inst->op == FR_OP_ATOMIC) &&
               fr_inst(g->fn, fr_base_of(g->fn, inst->args[1]))->op != FR_OP_STACK;
    if (inst->op == FR_OP_LOAD)
        return g->stays_on_device[ref];
    if (inst->op == FR_OP_CHECK)
        return uses_device_value(g, inst) && has_only_numbers(g->fn, inst);
    return inst->op == FR_OP_STORE && is_flagged(inst) && uses_device_value(g, inst);
}

/* How many instructions, from the first, make one body. */
static uint32_t run_length(const Segmenter *g, const FrRef *refs, bool *is_taken)
{
    uint32_t length = 0;
    for (uint32_t i = 0;; i++) {
        is_taken[i] = is_for_one_thread(g, refs[i]);
        if (is_taken[i])
            length = i + 1;
        else if (length == 0 || !fr_is_movable(fr_inst(g->fn, refs[i])))
            return length;
    }
}

static FrRef copy_inst(Segmenter *g, FrRef ref, const FrRef *run, const FrRef *copies)
{
    FrInst inst = *fr_inst(g->fn, ref);
    inst.flags &= ~FR_ON_DEVICE;
    inst.args = fr_copy(g->site.scratch, inst.args, inst.nargs * sizeof(FrRef));
    for (uint32_t i = 0; i < inst.nargs; i++)
        for (uint32_t earlier = 0; run[earlier] != ref; earlier++)
            if (inst.args[i] == run[earlier])
                inst.args[i] = copies[earlier];
    g->site.b->span = inst.span;
    return fr_emit(g->site.b, inst);
}

static bool reads_a_value(const FrInst *inst)
{
    return inst->op == FR_OP_LOAD || inst->op == FR_OP_ATOMIC;
}

/* What the run loads is left in a cell. Its pure instructions stay outside as well. */
static void move_run(Segmenter *g, const FrRef *run, uint32_t length, const bool *is_taken)
{
    const FrSite *s = &g->site;
    FR_VEC(const FrType *) types = {0};
    for (uint32_t i = 0; i < length; i++) {
        fr_resolve_operands(&g->replacements, fr_inst(g->fn, run[i]));
        if (reads_a_value(fr_inst(g->fn, run[i])))
            FR_PUSH(s->scratch, types, fr_type_of(g->fn, run[i]));
    }
    FrRef zero = fr_i64(s->b, 0), *copies = FR_NEW(s->scratch, FrRef, length);
    FrCells cell = {.item = fr_none};
    if (types.n)
        cell = fr_allocate_cells(s, fr_tuple_type(types.at, types.n), fr_i64(s->b, 1), 0);

    FrRefs loaded = {0};
    FrOpenClosure body = fr_open_closure(s->b, 0, fr_none);
    for (uint32_t i = 0; i < length; i++) {
        copies[i] = copy_inst(g, run[i], run, copies);
        if (reads_a_value(fr_inst(g->fn, run[i])))
            FR_PUSH(s->scratch, loaded, copies[i]);
    }
    fr_write_cell(s, &cell, zero, loaded.at);
    FrWork work = fr_cut_map(s, &body, fr_name_operation(s, "body"), NULL);
    fr_run_work(s, &work);

    const FrRef *fetched =
        fr_read_cell(s, s->place == FR_ON_HOST ? FR_OP_FETCH : FR_OP_LOAD, &cell, zero);
    for (uint32_t i = 0; i < length; i++) {
        fr_resolve_operands(&g->replacements, fr_inst(g->fn, run[i]));
        if (!is_taken[i])
            fr_append_inst(g->fn, s->b->block, run[i]);
        else if (reads_a_value(fr_inst(g->fn, run[i])))
            g->replacements.by[run[i]] = *fetched++;
    }
}

/* A kernel's memory is used again and again, so it must be cleared each time. */
static void allocate_in_kernel(const FrSite *s, FrRef ref)
{
    FrBuilder *b = s->b;
    FrInst *inst = fr_inst(b->fn, ref);
    bool is_zeroed = inst->flags & FR_ZEROED;
    inst->flags = s->place == FR_IN_GROUP ? FR_THREADED : 0;
    if (!is_zeroed)
        return;
    FrRef bytes = fr_binary_int(b, FR_OP_MUL, inst->args[0], inst->imm.i);
    FrRef count = fr_ceiling(b, bytes, fr_i64(b, sizeof(FrSlot)));
    FrCells words = {fr_int64, ref, fr_offset_bytes(b, ref, FR_DATA_OFFSET)};
    FrOpenClosure body = fr_open_closure(b, 1, fr_none);
    fr_write_cell(s, &words, body.params.at[0], &(FrRef){fr_i64(b, 0)});
    FrWork clear = fr_cut_map(s, &body, fr_name_operation(s, "clear"), &count);
    fr_run_work(s, &clear);
}

static void segment_inst(Segmenter *g, FrRef ref)
{
    const FrSite *s = &g->site;
    FrInst *inst = fr_inst(g->fn, ref);
    fr_resolve_operands(&g->replacements, inst);
    if (fr_is_sink(inst) && (is_flagged(inst) || s->place != FR_ON_HOST)) {
        g->results[ref] = fr_segment_sink(s, ref);
    } else if (inst->op == FR_OP_PART && g->results[inst->args[0]]) {
        g->replacements.by[ref] = g->results[inst->args[0]][inst->imm.i];
    } else {
        fr_append_inst(g->fn, s->b->block, ref);
        if (inst->op == FR_OP_ALLOCATE && s->place != FR_ON_HOST)
            allocate_in_kernel(s, ref);
    }
}

static void segment_block(Segmenter *g, FrBlockId id)
{
    FrBuilder *b = g->site.b;
    FrOpenBlock open = fr_open_block(g->fn, id);
    const FrRefs *insts = &open.old.insts;
    bool *is_taken = FR_NEW(g->site.scratch, bool, insts->n);
    b->block = id;
    for (uint32_t at = 0; at + 1 < insts->n;) {
        b->span = fr_inst(g->fn, insts->at[at])->span;
        uint32_t length = run_length(g, insts->at + at, is_taken);
        if (length)
            move_run(g, insts->at + at, length, is_taken);
        else
            segment_inst(g, insts->at[at]);
        at += length ? length : 1;
    }
    fr_close_block(g->fn, &open, b->block);
    const FrInst *last = fr_terminator(g->fn, b->block);
    if (last->op == FR_OP_FORK && is_flagged(last)) {
        fr_apply_replacements(&g->replacements);
        b->span = last->span;
        fr_segment_fork(&g->site, g->replacements.by);
    }
}

void fr_segment_body(const FrSite *s, FrFunc *fn, FrPlace place)
{
    FrArena *scratch = s->scratch;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrBuilder b = {.fn = fn};
    Segmenter g = {
        .site = {s->offload, &b, scratch, place, &g.aliases},
        .fn = fn,
        .aliases = fr_analyse_aliases(fn, &cfg, scratch),
        .replacements = fr_new_replacements(fn, scratch),
        .results = FR_NEW(scratch, const FrRef *, fn->insts.n),
        .is_needed = FR_NEW(scratch, bool, fn->insts.n),
        .stays_on_device = FR_NEW(scratch, bool, fn->insts.n),
    };
    if (place == FR_ON_HOST)
        find_device_values(&g, &cfg);
    FR_EACH (id, cfg.order)
        if (fr_block(fn, *id)->insts.n && !s->offload->obstacle)
            segment_block(&g, *id);
    fr_apply_replacements(&g.replacements);
    fr_remove_dead(fn, scratch);
}

void fr_make_segments(FrOffload *offload, FrFunc *fn, FrArena *scratch)
{
    if (fn->blocks.n)
        fr_segment_body(&(FrSite){.offload = offload, .scratch = scratch}, fn, FR_ON_HOST);
}
