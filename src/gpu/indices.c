/* Arithmetic on the points of a space, and on stretches of its rows. */
#include "gpu/work.h"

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

FrRef *fr_row_indices(const FrSite *s, const FrWork *work, FrRef row)
{
    FrRef *indices = FR_NEW(s->scratch, FrRef, work->rank);
    fr_unravel(s->b, row, work->extents, work->rank - work->ninner, indices);
    return indices;
}

FrStretch fr_share_of(FrBuilder *b, FrRef count, FrRef worker, FrRef nworkers)
{
    return (FrStretch){worker, nworkers,
                       fr_ceiling(b, fr_binary(b, FR_OP_SUB, count, worker), nworkers)};
}

FrStretch fr_piece_of(FrBuilder *b, FrRef length, FrRef piece, FrRef size)
{
    FrRef start = fr_exact(b, FR_OP_MUL, piece, size);
    FrRef rest = fr_binary_int(b, FR_OP_MAX, fr_exact(b, FR_OP_SUB, length, start), 0);
    return (FrStretch){start, fr_i64(b, 1), fr_binary(b, FR_OP_MIN, rest, size)};
}

FrRef fr_position_in(FrBuilder *b, FrStretch stretch, FrRef index)
{
    return fr_exact(b, FR_OP_ADD, stretch.start, fr_exact(b, FR_OP_MUL, index, stretch.step));
}

FrStretch fr_whole_row(FrBuilder *b, const FrWork *work)
{
    return (FrStretch){fr_i64(b, 0), fr_i64(b, 1), fr_row_length(b, work)};
}
