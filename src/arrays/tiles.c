#include "arrays/tiles.h"

#include "opt/rewrite.h"
#include "runtime/abi.h"

enum { TILE_ITEMS = 128, MAX_TILES = 4, MAX_DEPTH = 4 };

FrRef fr_moves_by_one(const FrNest *n, const FrAccess *access)
{
    const FrFunc *fn = n->b->fn;
    const FrInst *choice = fr_inst(fn, access->strides[n->rank - 1]);
    bool matches = choice->op == FR_OP_SELECT &&
                   fr_equals_int(fn, choice->args[1], fr_unit_stride(access)) &&
                   fr_equals_int(fn, choice->args[2], 0);
    return matches ? choice->args[0] : 0;
}

/* An argument's extent may well be 1, and that of a stencil's slice hardly. */
static bool comes_from_outside(const FrFunc *fn, FrRef extent, int depth)
{
    const FrInst *inst = fr_inst(fn, extent);
    if (inst->op == FR_OP_SELECT && depth < MAX_DEPTH)
        return comes_from_outside(fn, inst->args[2], depth + 1);
    return inst->op == FR_OP_LOAD || inst->op == FR_OP_PARAM || inst->op == FR_OP_PHI;
}

static bool may_be_a_column(const FrNest *n, const FrAccess *access)
{
    if (!access->array || access->array->ndim < 2 || !fr_is_number(access->array->item) ||
        !fr_moves_by_one(n, access))
        return false;
    FrView view = fr_view(n->b->fn, access->ref);
    uint32_t fastest = view.type->layout == FR_LAYOUT_F ? 0 : view.type->ndim - 1U;
    return comes_from_outside(n->b->fn, view.shape[fastest], 0);
}

void fr_give_tiles(FrNest *n)
{
    uint32_t count = 0;
    for (uint32_t i = n->noutputs; i < n->accesses.n; i++)
        count += may_be_a_column(n, &n->accesses.at[i]);
    if (count > MAX_TILES || (n->sink->flags & FR_NO_RUNTIME))
        return;
    for (FrAccess *access = n->accesses.at + n->noutputs; access < n->accesses.at + n->accesses.n;
         access++)
        if (may_be_a_column(n, access))
            access->tile =
                fr_stack(n->b, TILE_ITEMS * fr_unit_stride(access) / (int64_t)sizeof(FrSlot));
}

FrRef fr_fill_tiles(const FrNest *n, FrRef length)
{
    FrBuilder *b = n->b;
    FrRef all_move = 0;
    FR_EACH (access, n->accesses) {
        FrRef moves = access->tile ? fr_moves_by_one(n, access) : 0;
        if (moves)
            all_move = all_move ? fr_binary(b, FR_OP_AND, all_move, moves) : moves;
    }
    if (!all_move)
        return 0;
    FrBlockId after = fr_begin_rare(b, all_move);
    FrRef count = fr_binary_int(b, FR_OP_MIN, length, TILE_ITEMS);
    FR_EACH (access, n->accesses) {
        if (!access->tile)
            continue;
        FrRef needed = fr_select(b, fr_moves_by_one(n, access), fr_i64(b, 0), count);
        FR_EMIT(b, CALL_C, fr_void, .imm.text = "fr_rt_repeat_item",
                FR_ARGS(access->tile, access->cursor, needed, fr_i64(b, fr_unit_stride(access))));
        FR_EMIT(b, KEEP, fr_void, FR_ARGS(access->owner));
    }
    fr_end_if(b, after);
    return fr_merge(b, length, count);
}

FrNest fr_read_tiles(const FrNest *n, FrRef start)
{
    FrNest block = fr_advance_nest(n, n->rank - 1, start, true);
    FR_EACH (access, block.accesses)
        if (access->tile)
            access->cursor =
                fr_select(n->b, fr_moves_by_one(n, access), access->cursor, access->tile);
    return block;
}
