#include "lower/shares.h"

#include "lower/call.h"

/* More shares would fill no more of a device, and more items would waste its memory. */
enum { MOST_SHARES = 1 << 14, MOST_ITEMS = 1 << 22 };

static FrRef count_items(FrLowering *l, FrValue value)
{
    FrArray array = fr_array(l, value);
    return fr_count_items(l, array.shape, array.type->ndim);
}

FrRef fr_allocate_tables(FrLowering *l, const FrRowTables *tables, FrRef niterations)
{
    FrBuilder *b = &l->b;
    FrRef nshares = fr_binary_int(b, FR_OP_MIN, niterations, MOST_SHARES);
    FR_EACH (each, *tables) {
        FrRef size = fr_binary_int(b, FR_OP_MAX, count_items(l, each->total), 1);
        FrRef most = fr_binary(b, FR_OP_DIV, fr_i64(b, MOST_ITEMS), size);
        nshares = fr_binary(b, FR_OP_MIN, nshares, most);
    }
    nshares = fr_binary_int(b, FR_OP_MAX, nshares, 1);
    FR_EACH (each, *tables) {
        const FrType *type = fr_array_type(each->total.type->item, 2, FR_LAYOUT_C, false, false);
        each->table = fr_allocate(l, type, (FrRef[]){nshares, count_items(l, each->total)}, 0);
    }
    return nshares;
}

static FrValue identity_of(FrLowering *l, const FrRowTable *table)
{
    FrFolding folding = table->reduction.folding;
    FrRef number = folding == FR_SUM        ? fr_float(l->b.fn, fr_float64, -0.0)
                   : folding == FR_ALL_BITS ? fr_i64(&l->b, -1)
                                            : fr_i64(&l->b, folding == FR_PRODUCT);
    return fr_cast(l, fr_scalar(l, number), table->total.type->item);
}

static FrArray shaped_as_total(FrLowering *l, const FrRowTable *table, FrRef owner, FrRef data)
{
    FrArray array = fr_array(l, table->total);
    FrLayout layout = array.type->layout == FR_LAYOUT_F ? FR_LAYOUT_F : FR_LAYOUT_C;
    array.type = fr_array_type(array.type->item, array.type->ndim, layout, false, false);
    array.owner = owner;
    array.data = data;
    fr_make_dense(l, &array);
    return array;
}

FrValue fr_begin_row(FrLowering *l, FrRowTable *table, FrRef share)
{
    FrRef data = fr_offset(&l->b, table->table.data, share, table->table.strides[0]);
    table->row = shaped_as_total(l, table, table->table.owner, data);
    fr_store_array(l, &table->row, identity_of(l, table));
    return fr_cast(l, fr_array_value(l, &table->row), table->total.type);
}

void fr_keep_in_row(FrLowering *l, const FrRowTable *table, FrValue phi, FrBlockId header)
{
    FrFunc *fn = l->b.fn;
    FrRef *left = FR_NEW(l->arena, FrRef, phi.type->nparts);
    for (uint32_t edge = 1; edge < fr_block(fn, header)->preds.n; edge++) {
        for (uint32_t i = 0; i < phi.type->nparts; i++) {
            FrRef *inputs = fr_inst(fn, phi.parts[i])->args;
            left[i] = inputs[edge];
            inputs[edge] = inputs[0];
        }
        if (table->reduction.is_in_place)
            continue;
        FrBlockId latch = fr_split_edge(fn, fr_block(fn, header)->preds.at[edge], header);
        FrRef jump = fr_reopen(&l->b, latch);
        fr_store_array(l, &table->row, fr_value(l, phi.type, left));
        fr_append_inst(fn, l->b.block, jump);
    }
}

FrValue fr_fold_table(FrLowering *l, const FrRowTable *table)
{
    FrValue folding = fr_literal(l, fr_int_literal(table->reduction.folding));
    FrValue flat = FR_BUILTIN(l, "ferrule._intrinsics.fold_rows", fr_array_value(l, &table->table),
                              folding, identity_of(l, table));
    if (!flat.type)
        return FR_NO_VALUE;
    FrArray folded = shaped_as_total(l, table, flat.parts[0], flat.parts[1]);
    return fr_array_value(l, &folded);
}
