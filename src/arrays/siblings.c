/* Two sinks in a row that pass over the same memory become one. */
#include "arrays/passes.h"
#include "opt/alias.h"
#include "opt/clone.h"
#include "opt/streams.h"
#include "opt/uses.h"

#include <string.h>

/* More would run out of registers. */
enum { MAX_VIEWS = 10, MAX_PARTS = 6 };

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrAliases aliases; /* only asked about owners, and about FILLs */
    FrRef first, second;
    FrStream streams[2];
} Pair;

static bool is_straight(const FrFunc *body)
{
    return fr_terminator(body, 0)->op == FR_OP_RETURN;
}

/* Whether its bodies can be vectorised, so that no sibling loses by them. */
static bool is_plain(const Pair *p, const FrInst *sink, const FrStream *stream)
{
    if (stream->may_raise || stream->touches_memory || (sink->flags & (FR_ORDERED | FR_COUNTS)))
        return false;
    FR_EACH (ref, stream->nodes) {
        const FrInst *node = fr_inst(p->fn, *ref);
        if (node->op == FR_OP_SELECTED || (node->op == FR_OP_MAP && !is_straight(node->imm.func)))
            return false;
    }
    if (sink->op == FR_OP_REDUCE)
        return is_straight(sink->imm.func);
    return sink->op == FR_OP_FILL && fr_inst(p->fn, sink->args[1])->op != FR_OP_VIEW;
}

static FrLayout order_of(const FrFunc *fn, const FrInst *sink)
{
    return fr_is_reversed(fn, sink) ? FR_LAYOUT_F : FR_LAYOUT_C;
}

/* From the best for a loop to the worst. */
typedef enum { FLAT, BY_ROWS, STRIDED } Walk;

static Walk walk_of_view(const FrFunc *fn, const FrInst *sink, FrRef ref)
{
    FrView view = fr_view(fn, ref);
    uint32_t ndim = view.type->ndim, rank = fr_sink_space(fn, sink).rank;
    if (view.type->layout == order_of(fn, sink) && ndim == rank)
        return FLAT;
    if (ndim == 0 || (fr_is_reversed(fn, sink) && ndim < rank))
        return BY_ROWS;
    uint32_t inner = fr_is_reversed(fn, sink) ? 0 : ndim - 1;
    bool is_unit = fr_equals_int(fn, view.shape[inner], 1) ||
                   fr_equals_int(fn, view.strides[inner], fr_size_of(view.type->item));
    return !is_unit ? STRIDED : rank == 1 ? FLAT : BY_ROWS;
}

static Walk walk_of(const Pair *p, const FrInst *sink, const FrStream *stream)
{
    Walk worst = sink->op == FR_OP_FILL ? walk_of_view(p->fn, sink, sink->args[0]) : FLAT;
    FR_EACH (ref, stream->nodes) {
        Walk walk = fr_inst(p->fn, *ref)->op == FR_OP_VIEW ? walk_of_view(p->fn, sink, *ref) : FLAT;
        worst = walk > worst ? walk : worst;
    }
    return worst;
}

static bool has_node(const FrStream *stream, FrRef ref)
{
    FR_EACH (node, stream->nodes)
        if (*node == ref)
            return true;
    return false;
}

static bool share_memory(const Pair *p)
{
    const FrInst *first = fr_inst(p->fn, p->first);
    FR_EACH (node, p->streams[1].nodes)
        if (has_node(&p->streams[0], *node) || (first->op == FR_OP_FILL && *node == first->args[0]))
            return true;
    return false;
}

/* One loop for both must be as good as that of each. A reduction alone follows its sources, where a
 * new array would hold it to C order. */
static bool walk_alike(const Pair *p, const FrInst *first, const FrInst *second)
{
    Walk x = walk_of(p, first, &p->streams[0]), y = walk_of(p, second, &p->streams[1]);
    bool reads_result = first->op == FR_OP_FILL && has_node(&p->streams[1], first->args[0]);
    bool has_rows = fr_sink_space(p->fn, first).rank > 1;
    if (order_of(p->fn, first) != order_of(p->fn, second))
        return false;
    if (has_rows && (x == STRIDED || y == STRIDED))
        return x == y && first->op == second->op;
    return x == y || (reads_result && x > y && p->streams[1].cost < FR_CALL_COST);
}

static bool are_alike(const Pair *p)
{
    const FrInst *first = fr_inst(p->fn, p->first), *second = fr_inst(p->fn, p->second);
    FrSpace x = fr_sink_space(p->fn, first), y = fr_sink_space(p->fn, second);
    return x.rank == y.rank && memcmp(x.shape, y.shape, x.rank * sizeof *x.shape) == 0 &&
           !((first->flags ^ second->flags) & FR_THREADED) &&
           p->streams[0].nviews + p->streams[1].nviews <= MAX_VIEWS && share_memory(p) &&
           is_plain(p, first, &p->streams[0]) && is_plain(p, second, &p->streams[1]) &&
           walk_alike(p, first, second);
}

/* From the end, since the block stops at the second sink for now. */
static FrRef *place_of(const FrFunc *fn, FrRef ref)
{
    const FrRefs *insts = &fr_block(fn, fr_inst(fn, ref)->block)->insts;
    FrRef *at = insts->at + insts->n - 1;
    while (*at != ref)
        at--;
    return at;
}

static unsigned effects_between(const Pair *p)
{
    unsigned effects = 0;
    for (const FrRef *ref = place_of(p->fn, p->first) + 1; *ref != p->second; ref++)
        effects |= fr_op_info[fr_inst(p->fn, *ref)->op].effects;
    return effects & FR_OPAQUE;
}

static void take_out(FrFunc *fn, FrRef ref)
{
    FrRefs *insts = &fr_block(fn, fr_inst(fn, ref)->block)->insts;
    FrRef *at = place_of(fn, ref);
    insts->n--;
    memmove(at, at + 1, (size_t)(insts->at + insts->n - at) * sizeof *at);
}

static void move_after(FrFunc *fn, FrRef ref, FrRef later)
{
    FrRef *at = place_of(fn, ref);
    do
        at[0] = at[1];
    while (*at++ != later);
    *at = ref;
}

/* A FILL that moves down into its sibling */

static bool touches(const Pair *p, const FrStream *stream, FrRef written, FrRef exception)
{
    FR_EACH (node, stream->nodes)
        if (fr_inst(p->fn, *node)->op == FR_OP_VIEW && *node != exception &&
            fr_may_alias(&p->aliases, fr_view(p->fn, *node).owner, fr_view(p->fn, written).owner))
            return true;
    return false;
}

static bool can_delay(const Pair *p)
{
    const FrInst *fill = fr_inst(p->fn, p->first), *sink = fr_inst(p->fn, p->second);
    FrRef view = fill->args[0];
    /* Nobody sees a new array if a check fails first. */
    if (!fr_is_fresh(&p->aliases, fr_view(p->fn, view).owner, p->first) ||
        (effects_between(p) & ~(unsigned)FR_RAISES) || touches(p, &p->streams[1], view, view))
        return false;
    /* An ALSO stores at once, so it cannot stand for a FILL that may overlap its sources. */
    if (touches(p, &p->streams[0], view, 0))
        return false;
    FR_EACH (node, p->streams[0].nodes)
        if (fr_inst(p->fn, *node)->op == FR_OP_ALSO &&
            touches(p, &p->streams[1], fr_inst(p->fn, *node)->args[0], 0))
            return false;
    return sink->op != FR_OP_FILL || (!touches(p, &p->streams[0], sink->args[0], 0) &&
                                      !fr_may_alias(&p->aliases, fr_view(p->fn, view).owner,
                                                    fr_view(p->fn, sink->args[0]).owner));
}

/* The second reads the first's stream in place of its array. */
static FrRef substituted(const void *context, FrRef node, FrInst copy)
{
    const Pair *p = context;
    const FrInst *fill = fr_inst(p->fn, p->first);
    if (node == fill->args[0])
        return fill->args[1];
    bool stays = copy.op != FR_OP_MAP || has_node(&p->streams[0], node);
    return stays ? node : fr_insert_before(p->fn, p->second, copy);
}

static void delay(const Pair *p)
{
    const FrInst *fill = fr_inst(p->fn, p->first);
    FrInst *sink = fr_inst(p->fn, p->second);
    FrRef *input = &sink->args[sink->op == FR_OP_FILL];
    FrRef rest = fr_rewrite_stream(p->fn, *input, substituted, p, p->scratch);
    *input = fr_insert_before(p->fn, p->second,
                              (FrInst){.op = FR_OP_ALSO,
                                       .type = fr_type_of(p->fn, rest),
                                       .span = fill->span,
                                       FR_ARGS(fill->args[0], fill->args[1], rest)});
    take_out(p->fn, p->first);
}

/* A REDUCE that moves down into another */

/* Gives the PARTs of the first, if nothing else needs them before the second. */
static bool find_parts(const Pair *p, FrRefs *parts)
{
    const FrRef *ref = place_of(p->fn, p->first);
    do {
        const FrInst *inst = fr_inst(p->fn, *++ref);
        if (inst->op == FR_OP_PART && inst->args[0] == p->first)
            FR_PUSH(p->scratch, *parts, *ref);
        for (uint32_t i = 0; i < inst->nargs; i++) {
            const FrInst *operand = fr_inst(p->fn, inst->args[i]);
            if (operand->op == FR_OP_PART && operand->args[0] == p->first)
                return false;
        }
    } while (*ref != p->second);
    return true;
}

static FrBuilder new_body(const Pair *p, const FrType *item, uint32_t nitems)
{
    FrBuilder b = fr_new_body(p->fn, fr_inst(p->fn, p->second)->span);
    for (uint32_t i = 0; i < nitems * item->nparts; i++)
        fr_add_param(b.fn, item->parts[i % item->nparts]);
    return b;
}

static FrFunc *combine_both(const Pair *p, const FrInst *const *sinks, const FrType *item)
{
    FrBuilder b = new_body(p, item, 2);
    FrRef results[MAX_PARTS], args[2 * MAX_PARTS];
    for (uint32_t k = 0, at = 0; k < 2; at += sinks[k++]->type->nparts) {
        uint32_t count = sinks[k]->type->nparts;
        memcpy(args, b.fn->params.at + at, count * sizeof *args);
        memcpy(args + count, b.fn->params.at + item->nparts + at, count * sizeof *args);
        fr_inline(&b, sinks[k]->imm.func, args, sinks[k]->type, results + at, p->scratch);
    }
    FR_EMIT(&b, RETURN, fr_void, .args = results, .nargs = item->nparts);
    return b.fn;
}

/* The second's parts come first, so that its PARTs stay right. */
static void reduce_together(const Pair *p)
{
    FrInst *second = fr_inst(p->fn, p->second);
    const FrInst *first = fr_inst(p->fn, p->first);
    const FrType *item = fr_tuple_type((const FrType *[]){second->type, first->type}, 2);
    FrBuilder zip = new_body(p, item, 1);
    FR_EMIT(&zip, RETURN, fr_void, .args = zip.fn->params.at, .nargs = item->nparts);
    FrInst both = {.op = FR_OP_MAP,
                   .type = item,
                   .imm.func = zip.fn,
                   .span = first->span,
                   FR_ARGS(second->args[0], first->args[0])};
    second->args[0] = fr_insert_before(p->fn, p->second, both);
    second->imm.func = combine_both(p, (const FrInst *[]){second, first}, item);
    second->nargs = 1 + second->type->nparts;
    for (uint32_t i = 1; i < first->nargs; i++)
        fr_add_operand(p->fn, p->second, first->args[i]);
    second->type = item;
}

static void merge_reductions(const Pair *p)
{
    const FrInst *first = fr_inst(p->fn, p->first), *second = fr_inst(p->fn, p->second);
    uint32_t offset = second->type->nparts;
    FrRefs parts = {0};
    if (second->op != FR_OP_REDUCE || first->flags != second->flags ||
        first->type->nparts + offset > MAX_PARTS || effects_between(p) || !find_parts(p, &parts))
        return;
    FR_EACH (node, p->streams[0].nodes)
        if (fr_inst(p->fn, *node)->op == FR_OP_ALSO)
            return;
    reduce_together(p);
    FR_EACH (ref, parts) {
        fr_inst(p->fn, *ref)->args[0] = p->second;
        fr_inst(p->fn, *ref)->imm.i += offset;
        move_after(p->fn, *ref, p->second);
    }
    take_out(p->fn, p->first);
}

static void merge(Pair *p)
{
    p->streams[0] = fr_sink_stream(p->fn, fr_inst(p->fn, p->first), p->scratch);
    p->streams[1] = fr_sink_stream(p->fn, fr_inst(p->fn, p->second), p->scratch);
    if (!are_alike(p))
        return;
    if (fr_inst(p->fn, p->first)->op == FR_OP_REDUCE)
        merge_reductions(p);
    else if (can_delay(p))
        delay(p);
}

/* The block is listed anew, so that each merge changes only its end. */
static void merge_in_block(Pair *p, FrBlockId id)
{
    FrRefs *insts = &fr_block(p->fn, id)->insts, old = *insts;
    old.at = fr_copy(p->scratch, old.at, old.n * sizeof *old.at);
    insts->n = 0;
    p->second = 0;
    FR_EACH (ref, old) {
        fr_append_inst(p->fn, id, *ref);
        if (!fr_is_sink(fr_inst(p->fn, *ref)))
            continue;
        p->first = p->second;
        p->second = *ref;
        if (p->first)
            merge(p);
    }
}

void fr_merge_siblings(FrFunc *fn, FrArena *scratch)
{
    if (!fr_contains_op(fn, FR_OP_FILL) && !fr_contains_op(fn, FR_OP_REDUCE))
        return;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    Pair p = {.fn = fn, .scratch = scratch, .aliases = fr_analyse_aliases(fn, &cfg, scratch)};
    FR_EACH (id, cfg.order)
        merge_in_block(&p, *id);
}
