/* The loops that run work in one thread. */
#include "arrays/reduce.h"
#include "gpu/work.h"

/* The state is the totals, and then what they have lost to rounding. */
static FrRef *sum_stretch(const FrSite *s, const FrWork *work, FrRef *indices, FrStretch stretch)
{
    FrBuilder *b = s->b;
    uint32_t nparts = work->item->nparts;
    FrRef *state = FR_NEW(s->scratch, FrRef, 2 * nparts);
    for (uint32_t i = 0; i < nparts; i++) {
        state[i] = work->identity[i];
        state[nparts + i] = fr_zero(b->fn, work->item->parts[i]);
    }
    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), stretch.count, state, 2 * nparts);
    const FrRef *item = fr_run_body_at(s, work, indices, fr_position_in(b, stretch, loop.index));
    /* Each error goes into the next term, so that errors never add up by themselves. */
    for (uint32_t i = 0; i < nparts; i++) {
        FrRef term = fr_add_error(b, item[i], loop.carried[nparts + i]);
        state[i] = fr_binary(b, FR_OP_ADD, loop.carried[i], term);
        state[nparts + i] = fr_rounding_error(b, loop.carried[i], term, state[i]);
    }
    fr_end_loop(b, &loop, state, FR_SCALAR_LOOP);
    return loop.carried;
}

FrRef *fr_run_stretch(const FrSite *s, const FrWork *work, FrRef *indices, FrStretch stretch)
{
    FrBuilder *b = s->b;
    bool scans = work->op == FR_OP_SEG_SCAN;
    if (!scans && (work->flags & FR_COMPENSATED))
        return sum_stretch(s, work, indices, stretch);
    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), stretch.count,
                                scans ? work->initial : work->identity, work->item->nparts);
    const FrRef *item = fr_run_body_at(s, work, indices, fr_position_in(b, stretch, loop.index));
    const FrRef *next = fr_combine_items(s, work, loop.carried, item);
    if (scans)
        fr_store_result(s, work, indices, next);
    fr_end_loop(b, &loop, next, FR_SCALAR_LOOP);
    return loop.carried;
}

static FrRef *run_row(const FrSite *s, const FrWork *work, FrRef row)
{
    FrRef *indices = fr_row_indices(s, work, row);
    if (work->op == FR_OP_SEG_MAP)
        return fr_run_body_at(s, work, indices, 0);
    FrRef *result = fr_run_stretch(s, work, indices, fr_whole_row(s->b, work));
    if (work->op == FR_OP_SEG_REDUCE && work->store.fn)
        fr_store_result(s, work, indices, result);
    return result;
}

static FrRef *run_in_thread(const FrSite *s, const FrWork *work)
{
    FrBuilder *b = s->b;
    if (work->rank == work->ninner)
        return run_row(s, work, fr_i64(b, 0));
    FrLoop rows = fr_begin_loop(b, fr_i64(b, 0), fr_count_rows(b, work), NULL, 0);
    run_row(s, work, rows.index);
    fr_end_loop(b, &rows, NULL, FR_SCALAR_LOOP);
    return NULL;
}

FrRef *fr_run_nested(const FrSite *s, const FrWork *work)
{
    if (s->place == FR_IN_THREAD)
        return run_in_thread(s, work);
    FrWork inner = *work;
    inner.level = FR_LEVEL_IN_GROUP;
    inner.mode = work->rank ? FR_VIRTUALISED : FR_NOT_VIRTUALISED;
    inner.groups = inner.group_size = 0;
    FrRef ref = fr_emit_work(s->b, &inner);
    FrRef *parts = FR_NEW(s->scratch, FrRef, work->item->nparts);
    for (uint32_t i = 0; i < work->item->nparts && !work->store.fn; i++)
        parts[i] = FR_EMIT(s->b, PART, work->item->parts[i], .imm.i = i, FR_ARGS(ref));
    return parts;
}

/* The position's indices are for the axes that are not sequential. */
static void run_sequential_axes(const FrSite *s, const FrWork *map, FrRef position)
{
    FrBuilder *b = s->b;
    FrRef *extents = FR_NEW(s->scratch, FrRef, map->rank),
          *indices = FR_NEW(s->scratch, FrRef, map->rank);
    FrLoop *loops = FR_NEW(s->scratch, FrLoop, map->rank);
    for (uint32_t axis = 0; axis < map->rank; axis++)
        extents[axis] = map->sequential >> axis & 1 ? fr_i64(b, 1) : map->extents[axis];
    fr_unravel(b, position, extents, map->rank, indices);
    uint32_t depth = 0;
    for (uint32_t axis = 0; axis < map->rank; axis++) {
        if (map->sequential >> axis & 1) {
            loops[depth] = fr_begin_loop(b, fr_i64(b, 0), map->extents[axis], NULL, 0);
            indices[axis] = loops[depth++].index;
        }
    }
    fr_run_body_at(s, map, indices, 0);
    while (depth-- > 0)
        fr_end_loop(b, &loops[depth], NULL, FR_SCALAR_LOOP);
}

void fr_share_map(const FrSite *s, const FrWork *map, FrRef worker, FrRef nworkers)
{
    FrBuilder *b = s->b;
    FrRef count = fr_count_rows(b, map);
    if (map->mode == FR_FULL) {
        run_sequential_axes(s, map, worker);
    } else if (map->mode == FR_NOT_VIRTUALISED) {
        FrBlockId after = fr_begin_if(b, fr_binary(b, FR_OP_LT, worker, count));
        run_row(s, map, worker);
        fr_end_if(b, after);
    } else {
        FrStretch share = fr_share_of(b, count, worker, nworkers);
        FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), share.count, NULL, 0);
        run_row(s, map, fr_position_in(b, share, loop.index));
        fr_end_loop(b, &loop, NULL, FR_SCALAR_LOOP);
    }
}
