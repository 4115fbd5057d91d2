/* The versions of a prange loop whose iterations do array work of their own. */
#include "gpu/work.h"
#include "opt/passes.h"

/* Segmenting changes a body, and each version needs its own. */
static FrClosure copy_of(const FrSite *s, const FrWork *loop)
{
    FrOpenClosure body = fr_open_closure(s->b, 1, fr_none);
    const FrRef *item = fr_run_body_at(s, loop, body.params.at, body.params.at[0]);
    return fr_cut_closure(&body, loop->name, item, loop->item->nparts, s->scratch);
}

/* Each iteration's item goes to memory, to be reduced by other kernels. */
static FrWork without_reduction(const FrSite *s, FrWork *loop)
{
    FrCells items = fr_allocate_cells(s, loop->item, loop->extents[0], 0);
    FrOpenClosure body = fr_open_closure(s->b, 1, fr_none);
    FrRef index = body.params.at[0];
    fr_write_cell(s, &items, index, fr_run_body_at(s, loop, &index, index));
    FrWork map = fr_cut_map(s, &body, loop->name, loop->extents);

    body = fr_open_closure(s->b, 1, fr_none);
    loop->body =
        fr_cut_closure(&body, "item", fr_read_cell(s, FR_OP_LOAD, &items, body.params.at[0]),
                       loop->item->nparts, s->scratch);
    return map;
}

/* Owners that are newer than the analysis are those of cells, which no view refers to. */
static bool is_separate(const FrSite *s, const FrRefs *captures, FrRef owner)
{
    const FrAliases *aliases = s->aliases;
    FR_EACH (other, *captures)
        if (*other != owner && *other < aliases->nrefs &&
            fr_type_of(s->b->fn, *other) == fr_owner && fr_may_alias(aliases, owner, *other))
            return false;
    return true;
}

/* What the host knows of aliasing spares each row a temporary. */
static void segment_iteration(const FrSite *s, const FrClosure *body, FrPlace place)
{
    const FrRef *param = body->fn->params.at + body->fn->params.n - body->captures.n;
    FR_EACH (capture, body->captures) {
        FrInst *inside = fr_inst(body->fn, *param++);
        if (inside->type == fr_owner && *capture < s->aliases->nrefs &&
            is_separate(s, &body->captures, *capture))
            inside->flags |= FR_INDEPENDENT;
    }
    fr_segment_body(s, body->fn, place);
}

void fr_run_iterations(const FrSite *s, FrWork loop, FrVersion version)
{
    loop.name = fr_version_name(s, &loop, version);
    loop.body = copy_of(s, &loop);
    if (version == FR_THREAD_PER_ROW) {
        segment_iteration(s, &loop.body, FR_IN_THREAD);
        fr_run_work(s, &loop);
        return;
    }
    FrWork map = loop.combine ? without_reduction(s, &loop) : loop;
    segment_iteration(s, &map.body, FR_IN_GROUP);
    fr_simplify(map.body.fn, s->scratch);
    fr_remove_dead(map.body.fn, s->scratch);
    if (version == FR_GROUP_PER_ROW || !fr_distribute(s, &map))
        fr_launch_work(s, map, FR_LEVEL_GROUP, NULL);
    if (loop.combine) {
        loop.name = fr_format(s->offload->unit->lasting, "%s.total", loop.name);
        fr_run_work(s, &loop);
    }
}
