/* FILL, REDUCE, FOLD and SCAN as segmented operations. The space's axes are in the order of a
 * nest's loops, so neighbouring threads touch neighbouring memory. */
#include "arrays/nest.h"
#include "arrays/sinks.h"
#include "gpu/work.h"

/* With its cursors at a point of the first `count` axes. */
static FrNest nest_at(FrNest n, const FrRef *indices, uint32_t count)
{
    for (uint32_t axis = 0; axis < count; axis++)
        n = fr_slice_nest(&n, axis, indices[axis], indices[axis]);
    return n;
}

/* A space that turns out to be dense has all its points on the last axis. */
static void flatten(FrNest *n)
{
    fr_plan_loops(n);
    n->extents = fr_copy(n->scratch, n->extents, n->rank * sizeof(FrRef));
    for (uint32_t axis = 0; axis < n->rank; axis++)
        n->extents[axis] = fr_select(
            n->b, n->is_flat, axis + 1 == n->rank ? n->count : fr_i64(n->b, 1), n->extents[axis]);
}

static void run_map(const FrSite *s, FrOpenClosure *body, const char *kind, const FrNest *n)
{
    FrWork map = fr_cut_map(s, body, fr_name_operation(s, kind), n->extents);
    fr_segment_body(s, map.body.fn, FR_IN_THREAD);
    fr_run_work(s, &map);
}

/* Gives the temporary's owner. A kernel's memory is set aside before it is known to be needed. */
static FrRef redirect(const FrSite *s, FrNest *n, FrRef needed)
{
    FrBuilder *b = s->b;
    FrAccess *to = n->accesses.at;
    int64_t size = fr_size_of(to->array->item);
    FrRef count = s->place == FR_ON_HOST ? fr_select(b, needed, n->count, fr_i64(b, 0)) : n->count;
    FrCells temporary = fr_allocate_cells(s, fr_int64, count, 0);
    fr_inst(b->fn, temporary.owner)->imm.i = size;
    to->cursor = fr_select(b, needed, temporary.data, to->cursor);
    fr_redirect_strides(n, needed);
    return temporary.owner;
}

/* A group asks inside the map whether the copy is needed, so that its own code has no branch. */
static void copy_back(const FrSite *s, FrNest n, FrAccess destination, FrRef temporary,
                      FrRef needed)
{
    FrBuilder *b = s->b;
    FrRef always = fr_int(b->fn, fr_bool, true);
    bool asks_inside = s->place == FR_IN_GROUP;
    FrAccess pair[] = {destination, n.accesses.at[0]};
    pair[1].owner = temporary;
    n.accesses.at = pair;
    n.accesses.n = FR_COUNT(pair);

    FrBlockId after = fr_begin_if(b, asks_inside ? always : needed);
    FrOpenClosure body = fr_open_closure(b, n.rank, fr_none);
    FrBlockId copied = fr_begin_if(b, asks_inside ? needed : always);
    FrNest to = nest_at(n, body.params.at, n.rank), from = to;
    from.accesses.at++;
    fr_store_outputs(&to, fr_load_outputs(&from, 0), 0, NULL);
    fr_end_if(b, copied);
    run_map(s, &body, "copy", &n);
    fr_end_if(b, after);
}

static void segment_fill(const FrSite *s, FrRef fill)
{
    FrBuilder *b = s->b;
    FrNest n = fr_describe_nest(b, fr_inst(b->fn, fill), 0, s->scratch);
    FrAccess destination = n.accesses.at[0];
    FrRef needed = fr_needs_temporary(&n, fill, s->aliases);
    FrRef temporary = fr_equals_int(b->fn, needed, 0) ? 0 : redirect(s, &n, needed);
    FrNest unflattened = n;
    flatten(&n);

    FrOpenClosure body = fr_open_closure(b, n.rank, fr_none);
    FrNest here = nest_at(n, body.params.at, n.rank);
    fr_store_outputs(&here, fr_evaluate_nest(&here, 0), 0, NULL);
    run_map(s, &body, "map", &n);
    if (temporary)
        copy_back(s, unflattened, destination, temporary, needed);
}

static FrWork combining_work(const FrSite *s, const FrNest *n, const char *kind)
{
    const FrInst *sink = n->sink;
    FrWork work = {
        .op = sink->op == FR_OP_SCAN ? FR_OP_SEG_SCAN : FR_OP_SEG_REDUCE,
        .flags = sink->flags & (FR_ORDERED | FR_COMPENSATED),
        .name = fr_name_operation(s, kind),
        .rank = n->rank,
        .extents = n->extents,
        .item = fr_type_of(s->b->fn, sink->args[0]),
        .combine = sink->imm.func,
        .identity = sink->args + 1,
        .initial = sink->args + 1,
    };
    FrOpenClosure body = fr_open_closure(s->b, n->rank, fr_none);
    FrNest here = nest_at(*n, body.params.at, n->rank);
    work.body = fr_cut_closure(&body, fr_format(s->b->fn->arena, "%s.item", work.name),
                               fr_evaluate_nest(&here, 0), work.item->nparts, s->scratch);
    fr_segment_body(s, work.body.fn, FR_IN_THREAD);
    return work;
}

static const FrRef *segment_reduce(const FrSite *s, const FrInst *sink)
{
    FrNest n = fr_describe_nest(s->b, sink, 0, s->scratch);
    flatten(&n);
    FrWork work = combining_work(s, &n, "reduce");
    work.ninner = work.rank;
    if (s->place != FR_ON_HOST)
        return fr_run_work(s, &work);
    FrCells result = fr_store_in_cell(s, &work);
    fr_run_work(s, &work);
    return fr_read_cell(s, FR_OP_FETCH, &result, fr_i64(s->b, 0));
}

static void segment_along(const FrSite *s, const FrInst *sink)
{
    uint64_t axes = fr_sink_axes(s->b->fn, sink);
    bool scans = sink->op == FR_OP_SCAN;
    FrNest in_memory = fr_describe_nest(s->b, sink, 0, s->scratch);
    FrNest n = fr_describe_nest(s->b, sink, axes, s->scratch);
    FrWork work = combining_work(s, &n, scans ? "scan" : "fold");
    for (uint32_t axis = 0; axis < n.rank; axis++)
        work.ninner += fr_runs_along(&n, axis, axes);
    if (!fr_runs_along(&in_memory, in_memory.rank - 1, axes))
        work.flags |= FR_ROWS_ADJACENT;

    uint32_t nindices = scans ? work.rank : work.rank - work.ninner;
    FrOpenClosure body = fr_open_closure(s->b, nindices, work.item);
    FrNest here = nest_at(n, body.params.at, nindices);
    fr_store_outputs(&here, body.params.at + nindices, 0, NULL);
    const char *name = fr_format(s->b->fn->arena, "%s.store", work.name);
    work.store = fr_cut_closure(&body, name, NULL, 0, s->scratch);
    fr_run_work(s, &work);
}

const FrRef *fr_segment_sink(const FrSite *s, FrRef sink)
{
    const FrInst *inst = fr_inst(s->b->fn, sink);
    if (inst->op == FR_OP_REDUCE)
        return segment_reduce(s, inst);
    if (inst->op == FR_OP_FILL)
        segment_fill(s, sink);
    else
        segment_along(s, inst);
    return NULL;
}
