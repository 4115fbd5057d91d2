/* Items in memory, through which kernels hand values on. */
#include "gpu/work.h"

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
