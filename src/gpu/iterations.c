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

void fr_run_iterations(const FrSite *s, FrWork loop, FrVersion version)
{
    loop.name = fr_version_name(s, &loop, version);
    loop.body = copy_of(s, &loop);
    if (version == FR_THREAD_PER_ROW) {
        fr_segment_body(s, loop.body.fn, FR_IN_THREAD);
        fr_run_work(s, &loop);
        return;
    }
    FrWork map = loop.combine ? without_reduction(s, &loop) : loop;
    fr_segment_body(s, map.body.fn, FR_IN_GROUP);
    fr_simplify(map.body.fn, s->scratch);
    if (version == FR_GROUP_PER_ROW || !fr_distribute(s, &map))
        fr_launch_work(s, map, FR_LEVEL_GROUP, NULL);
    if (loop.combine) {
        loop.name = fr_format(s->offload->unit->lasting, "%s.total", loop.name);
        fr_run_work(s, &loop);
    }
}
