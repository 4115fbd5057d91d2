/* Index arithmetic, cells, and the loops that run work in one thread. */
#include "gpu/work.h"

#include "opt/clone.h"
#include "opt/reduce.h"

#include <string.h>

void fr_refuse_offload(FrOffload *offload, FrSpan where, const char *obstacle)
{
    if (!offload->obstacle) {
        offload->obstacle = obstacle;
        offload->where = where;
    }
}

FrRef fr_coordinate64(FrBuilder *b, FrCoordinate coordinate)
{
    return fr_convert(b, FR_EMIT(b, COORDINATE, fr_int32, .imm.i = coordinate), fr_int64);
}

FrRef fr_ceiling(FrBuilder *b, FrRef count, FrRef divisor)
{
    FrRef padded = fr_binary(b, FR_OP_ADD, count, fr_binary_int(b, FR_OP_SUB, divisor, 1));
    return fr_binary(b, FR_OP_DIV, padded, divisor);
}

FrRef fr_product(FrBuilder *b, const FrRef *factors, uint32_t count)
{
    FrRef product = fr_i64(b, 1);
    for (uint32_t i = 0; i < count; i++)
        product = fr_binary(b, FR_OP_MUL, factors[i], product);
    return product;
}

FrRef fr_count_rows(FrBuilder *b, const FrWork *work)
{
    return fr_product(b, work->extents, work->rank - work->ninner);
}

FrRef fr_row_length(FrBuilder *b, const FrWork *work)
{
    return fr_product(b, work->extents + work->rank - work->ninner, work->ninner);
}

FrBlockId fr_begin_if(FrBuilder *b, FrRef condition)
{
    FrBlockId then = fr_new_block(b->fn), after = fr_new_block(b->fn);
    fr_branch(b, condition, then, after);
    b->block = then;
    return after;
}

void fr_end_if(FrBuilder *b, FrBlockId after)
{
    fr_jump(b, after);
    b->block = after;
}

/* Division is slow on a device, and a space that has been flattened needs none. */
void fr_unravel(FrBuilder *b, FrRef position, const FrRef *extents, uint32_t rank, FrRef *indices)
{
    for (uint32_t axis = rank; axis-- > 1;) {
        FrBlockId after = fr_begin_if(b, fr_binary(b, FR_OP_LE, extents[axis], position));
        FrRef quotient = fr_binary(b, FR_OP_DIV, position, extents[axis]);
        fr_end_if(b, after);
        quotient = fr_merge(b, fr_i64(b, 0), quotient);
        indices[axis] =
            fr_exact(b, FR_OP_SUB, position, fr_exact(b, FR_OP_MUL, quotient, extents[axis]));
        position = quotient;
    }
    if (rank > 0)
        indices[0] = position;
}

FrCells fr_allocate_cells(const FrSite *s, const FrType *item, FrRef count, FrFlags flags)
{
    flags |= s->place == FR_ON_HOST ? FR_ON_DEVICE : s->place == FR_IN_GROUP ? FR_THREADED : 0;
    FrRef owner = FR_EMIT(s->b, ALLOCATE, fr_owner, .flags = flags,
                          .imm.i = item->nparts * (int64_t)sizeof(FrSlot), FR_ARGS(count));
    return (FrCells){item, owner, fr_offset_bytes(s->b, owner, FR_DATA_OFFSET)};
}

FrCells fr_allocate_parts(const FrSite *s, FrRef count, int64_t item_size, FrRef nparts,
                          FrRef *stride)
{
    FrBuilder *b = s->b;
    count = fr_binary_int(b, FR_OP_MAX, count, 0);
    FrRef bytes = fr_binary_int(b, FR_OP_MUL_SATURATE, count, item_size);
    FrRef words =
        fr_ceiling(b, fr_binary_int(b, FR_OP_MIN, bytes, FR_MAX_EXTENT), fr_i64(b, sizeof(FrSlot)));
    *stride = fr_binary_int(b, FR_OP_MUL, words, sizeof(FrSlot));
    return fr_allocate_cells(s, fr_int64, fr_binary(b, FR_OP_MUL_SATURATE, words, nparts), 0);
}

FrRef fr_part_of_memory(FrBuilder *b, FrRef data, FrRef index, FrRef stride)
{
    return fr_offset_bytes(b, fr_offset(b, data, index, stride), -FR_DATA_OFFSET);
}

FrRef fr_cell(FrBuilder *b, const FrCells *cells, FrRef index, uint32_t part)
{
    int64_t slot = sizeof(FrSlot);
    FrRef first = fr_offset(b, cells->data, index, fr_i64(b, cells->item->nparts * slot));
    return fr_offset_bytes(b, first, part * slot);
}

FrRef *fr_read_cell(const FrSite *s, FrOp op, const FrCells *cells, FrRef index)
{
    FrRef *parts = FR_NEW(s->scratch, FrRef, cells->item->nparts);
    for (uint32_t i = 0; i < cells->item->nparts; i++)
        parts[i] = fr_emit(s->b, (FrInst){.op = op,
                                          .type = cells->item->parts[i],
                                          FR_ARGS(cells->owner, fr_cell(s->b, cells, index, i))});
    return parts;
}

void fr_write_cell(const FrSite *s, const FrCells *cells, FrRef index, const FrRef *item)
{
    for (uint32_t i = 0; i < cells->item->nparts; i++)
        FR_EMIT(s->b, STORE, fr_void,
                FR_ARGS(cells->owner, fr_cell(s->b, cells, index, i), item[i]));
}

FrRef *fr_combine_items(const FrSite *s, const FrWork *work, const FrRef *left, const FrRef *right)
{
    return fr_run_closure(s->b, &(FrClosure){.fn = work->combine},
                          (FrBodyArguments){left, work->item->nparts, right}, work->item,
                          s->scratch);
}

FrRef *fr_select_items(const FrSite *s, const FrWork *work, FrRef condition, const FrRef *if_true,
                       const FrRef *if_false)
{
    FrRef *parts = FR_NEW(s->scratch, FrRef, work->item->nparts);
    for (uint32_t i = 0; i < work->item->nparts; i++)
        parts[i] = fr_select(s->b, condition, if_true[i], if_false[i]);
    return parts;
}

FrRef *fr_row_indices(const FrSite *s, const FrWork *work, FrRef row)
{
    FrRef *indices = FR_NEW(s->scratch, FrRef, work->rank);
    fr_unravel(s->b, row, work->extents, work->rank - work->ninner, indices);
    return indices;
}

static void move_along(const FrSite *s, const FrWork *work, FrRef *indices, FrRef position)
{
    uint32_t nouter = work->rank - work->ninner;
    fr_unravel(s->b, position, work->extents + nouter, work->ninner, indices + nouter);
}

FrRef *fr_run_body_at(const FrSite *s, const FrWork *work, FrRef *indices, FrRef position)
{
    move_along(s, work, indices, position);
    return fr_run_closure(s->b, &work->body, (FrBodyArguments){indices, work->rank, NULL},
                          work->item, s->scratch);
}

void fr_store_result(const FrSite *s, const FrWork *work, const FrRef *indices, const FrRef *item)
{
    uint32_t count = work->op == FR_OP_SEG_SCAN ? work->rank : work->rank - work->ninner;
    fr_run_closure(s->b, &work->store, (FrBodyArguments){indices, count, item}, fr_none,
                   s->scratch);
}

FrStretch fr_share_of(FrBuilder *b, FrRef count, FrRef worker, FrRef nworkers)
{
    return (FrStretch){worker, nworkers,
                       fr_ceiling(b, fr_binary(b, FR_OP_SUB, count, worker), nworkers)};
}

FrRef fr_position_in(FrBuilder *b, FrStretch stretch, FrRef index)
{
    return fr_exact(b, FR_OP_ADD, stretch.start, fr_exact(b, FR_OP_MUL, index, stretch.step));
}

FrStretch fr_whole_row(FrBuilder *b, const FrWork *work)
{
    return (FrStretch){fr_i64(b, 0), fr_i64(b, 1), fr_row_length(b, work)};
}

FrWork fr_narrow_work(const FrSite *s, const FrWork *work, FrRef row, FrStretch stretch)
{
    FrRef *indices = fr_row_indices(s, work, row);
    FrWork part = *work;
    part.rank = part.ninner = 1;
    part.extents = fr_copy(s->scratch, &stretch.count, sizeof(FrRef));

    FrOpenClosure body = fr_open_closure(s->b, 1, fr_none);
    FrRef *item =
        fr_run_body_at(s, work, indices, fr_position_in(s->b, stretch, body.params.at[0]));
    part.body = fr_cut_closure(&body, work->body.fn->name, item, work->item->nparts, s->scratch);
    if (!work->store.fn)
        return part;

    bool scans = work->op == FR_OP_SEG_SCAN;
    body = fr_open_closure(s->b, scans, work->item);
    if (scans)
        move_along(s, work, indices, fr_position_in(s->b, stretch, body.params.at[0]));
    fr_store_result(s, work, indices, body.params.at + scans);
    part.store = fr_cut_closure(&body, work->store.fn->name, NULL, 0, s->scratch);
    return part;
}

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

FrWork fr_cut_map(const FrSite *s, FrOpenClosure *body, const char *name, const FrRef *extents)
{
    uint32_t rank = body->params.n;
    return (FrWork){.op = FR_OP_SEG_MAP,
                    .name = name,
                    .rank = rank,
                    .extents = rank ? fr_copy(s->scratch, extents, rank * sizeof *extents) : NULL,
                    .item = fr_none,
                    .body = fr_cut_closure(body, name, NULL, 0, s->scratch)};
}

void fr_rebuild(const FrSite *s, FrFunc *fn, FrRebuilder *rebuild, void *context)
{
    FrBuilder b = {.fn = fn};
    FrSite site = {s->offload, &b, s->scratch, s->place, NULL};
    FrReplacements replacements = fr_new_replacements(fn, s->scratch);
    FrBlockIds order = fr_blocks_from(fn, 0, s->scratch);
    FR_EACH (id, order) {
        FrOpenBlock open = fr_open_block(fn, *id);
        b.block = *id;
        for (uint32_t at = 0; at + 1 < open.old.insts.n; at++) {
            FrRef ref = open.old.insts.at[at];
            fr_resolve_operands(&replacements, fr_inst(fn, ref));
            b.span = fr_inst(fn, ref)->span;
            if (!rebuild(&site, ref, &replacements.by[ref], context))
                fr_append_inst(fn, b.block, ref);
        }
        fr_close_block(fn, &open, b.block);
    }
    fr_apply_replacements(&replacements);
}

FrStretch fr_piece_of(FrBuilder *b, FrRef length, FrRef piece, FrRef size)
{
    FrRef start = fr_exact(b, FR_OP_MUL, piece, size);
    FrRef rest = fr_binary_int(b, FR_OP_MAX, fr_exact(b, FR_OP_SUB, length, start), 0);
    return (FrStretch){start, fr_i64(b, 1), fr_binary(b, FR_OP_MIN, rest, size)};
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

bool fr_has_effect(const FrFunc *fn, unsigned effects)
{
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            if (fr_effects(fn, fr_inst(fn, *ref)) & effects)
                return true;
    return false;
}

FrWork fr_reduction_of(const FrWork *work)
{
    FrWork reduce = *work;
    reduce.op = FR_OP_SEG_REDUCE;
    reduce.flags |= work->op == FR_OP_SEG_SCAN ? FR_ORDERED : 0;
    reduce.store = (FrClosure){0};
    return reduce;
}

void fr_reduce_into(const FrSite *s, FrWork *work, const FrCells *cells, FrRef index)
{
    *work = fr_reduction_of(work);
    FrOpenClosure body = fr_open_closure(s->b, 0, work->item);
    fr_write_cell(s, cells, index, body.params.at);
    const char *name = fr_format(s->b->fn->arena, "%s.store", work->name);
    work->store = fr_cut_closure(&body, name, NULL, 0, s->scratch);
}

FrCells fr_store_in_cell(const FrSite *s, FrWork *work)
{
    FrCells result = fr_allocate_cells(s, work->item, fr_i64(s->b, 1), 0);
    fr_reduce_into(s, work, &result, fr_i64(s->b, 0));
    return result;
}
