/* In-group operations as the code of one thread. Items are always combined in the same order, left
 * operand first, so results repeat. A group's size is a power of two. */
#include "gpu/work.h"

/* Without warps, one thread combines this many neighbours' items. */
enum { TEAM = 16 };

typedef struct {
    const FrSite *s;
    const FrWork *work;
    FrRef thread, size;
    FrRef team;    /* how many neighbours combine their items first */
    FrCells cells; /* in local memory, one for each thread */
} Group;

typedef struct {
    const FrRef **results; /* by SEG_REDUCE */
    FrShared *local;
    int64_t bytes_per_thread;
} Lowering;

static void barrier(FrBuilder *b)
{
    FR_EMIT(b, BARRIER, fr_void, .imm.i = FR_BARRIER_BLOCK);
}

static FrRef shuffle_up(FrBuilder *b, FrRef value, int distance)
{
    const FrType *type = fr_type_of(b->fn, value), *wide = type->bits < 32 ? fr_int32 : type;
    FrRef moved = FR_EMIT(b, WARP, wide, .imm.i = FR_WARP_SHUFFLE_UP,
                          FR_ARGS(fr_int(b->fn, fr_uint32, UINT32_MAX), fr_convert(b, value, wide),
                                  fr_int(b->fn, fr_int32, distance)));
    return fr_convert(b, moved, type);
}

static FrRef place_in_team(const Group *g)
{
    FrBuilder *b = g->s->b;
    return fr_binary(b, FR_OP_AND, g->thread, fr_binary_int(b, FR_OP_SUB, g->team, 1));
}

static void scan_warps(const Group *g, const FrRef *item)
{
    const FrSite *s = g->s;
    FrRef *earlier = FR_NEW(s->scratch, FrRef, g->work->item->nparts);
    for (int distance = 1; distance < FR_WARP_SIZE; distance *= 2) {
        for (uint32_t i = 0; i < g->work->item->nparts; i++)
            earlier[i] = shuffle_up(s->b, item[i], distance);
        FrRef is_first = fr_binary_int(s->b, FR_OP_LT, place_in_team(g), distance);
        item = fr_select_items(s, g->work, is_first, item,
                               fr_combine_items(s, g->work, earlier, item));
    }
    fr_write_cell(s, &g->cells, g->thread, item);
}

static void scan_teams(const Group *g, const FrRef *item)
{
    const FrSite *s = g->s;
    FrBuilder *b = s->b;
    fr_write_cell(s, &g->cells, g->thread, item);
    barrier(b);
    FrBlockId after = fr_begin_if(b, fr_binary_int(b, FR_OP_EQ, place_in_team(g), 0));
    FrLoop loop = fr_begin_loop(b, fr_i64(b, 1), g->team, item, g->work->item->nparts);
    FrRef index = fr_exact(b, FR_OP_ADD, g->thread, loop.index);
    const FrRef *next =
        fr_combine_items(s, g->work, loop.carried, fr_read_cell(s, FR_OP_LOAD, &g->cells, index));
    fr_write_cell(s, &g->cells, index, next);
    fr_end_loop(b, &loop, next, FR_SCALAR_LOOP);
    fr_end_if(b, after);
}

/* `carry` combined with the items of the first `nteams` teams. */
static const FrRef *combine_teams(const Group *g, const FrRef *carry, FrRef nteams)
{
    const FrSite *s = g->s;
    FrBuilder *b = s->b;
    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), nteams, carry, g->work->item->nparts);
    FrStretch lasts = {fr_binary_int(b, FR_OP_SUB, g->team, 1), g->team, nteams};
    const FrRef *total =
        fr_read_cell(s, FR_OP_LOAD, &g->cells, fr_position_in(b, lasts, loop.index));
    fr_end_loop(b, &loop, fr_combine_items(s, g->work, loop.carried, total), FR_SCALAR_LOOP);
    return loop.carried;
}

/* `carry` combined with the items of the threads before this one. */
static const FrRef *combine_earlier(const Group *g, const FrRef *carry)
{
    const FrSite *s = g->s;
    FrBuilder *b = s->b;
    carry = combine_teams(g, carry, fr_binary(b, FR_OP_DIV, g->thread, g->team));
    FrRef previous = fr_binary_int(b, FR_OP_MAX, fr_binary_int(b, FR_OP_SUB, g->thread, 1), 0);
    const FrRef *with_team =
        fr_combine_items(s, g->work, carry, fr_read_cell(s, FR_OP_LOAD, &g->cells, previous));
    return fr_select_items(s, g->work, fr_binary_int(b, FR_OP_EQ, place_in_team(g), 0), carry,
                           with_team);
}

/* Gives `carry` combined with every thread's stretch. A scan then goes over its stretch again. */
static const FrRef *combine_stretches(const Group *g, FrRef *indices, FrStretch own,
                                      const FrRef *carry)
{
    const FrSite *s = g->s;
    FrWork again = *g->work, first = fr_reduction_of(g->work);
    const FrRef *item = fr_run_stretch(s, &first, indices, own);
    (fr_site_facts(s)->has_warps ? scan_warps : scan_teams)(g, item);
    barrier(s->b);
    if (again.op == FR_OP_SEG_SCAN) {
        again.initial = (FrRef *)combine_earlier(g, carry);
        fr_run_stretch(s, &again, indices, own);
    }
    carry = combine_teams(g, carry, fr_binary(s->b, FR_OP_DIV, g->size, g->team));
    barrier(s->b);
    return carry;
}

/* To keep the order, each thread takes a few neighbouring items from one tile after another. */
static const FrRef *combine_tiles(const Group *g, FrRef *indices, const FrRef *carry)
{
    FrBuilder *b = g->s->b;
    FrRef length = fr_row_length(b, g->work), each = fr_i64(b, fr_items_per_thread(g->s));
    FrRef tile = fr_exact(b, FR_OP_MUL, g->size, each);
    FrLoop loop =
        fr_begin_loop(b, fr_i64(b, 0), fr_ceiling(b, length, tile), carry, g->work->item->nparts);
    FrRef piece = fr_exact(b, FR_OP_ADD, fr_exact(b, FR_OP_MUL, loop.index, g->size), g->thread);
    FrStretch own = fr_piece_of(b, length, piece, each);
    fr_end_loop(b, &loop, combine_stretches(g, indices, own, loop.carried), FR_SCALAR_LOOP);
    return loop.carried;
}

static const FrRef *combine_row(const Group *g, FrRef row)
{
    const FrSite *s = g->s;
    const FrWork *work = g->work;
    FrRef *indices = fr_row_indices(s, work, row);
    if (work->op == FR_OP_SEG_SCAN)
        return combine_tiles(g, indices, work->initial);
    FrStretch share = fr_share_of(s->b, fr_row_length(s->b, work), g->thread, g->size);
    const FrRef *result = work->flags & FR_ORDERED
                              ? combine_tiles(g, indices, work->identity)
                              : combine_stretches(g, indices, share, work->identity);
    if (work->store.fn) {
        FrBlockId after = fr_begin_if(s->b, fr_binary_int(s->b, FR_OP_EQ, g->thread, 0));
        fr_store_result(s, work, indices, result);
        fr_end_if(s->b, after);
    }
    return result;
}

static const FrRef *combine_rows(const Group *g)
{
    FrBuilder *b = g->s->b;
    if (g->work->rank == g->work->ninner)
        return combine_row(g, fr_i64(b, 0));
    FrLoop rows = fr_begin_loop(b, fr_i64(b, 0), fr_count_rows(b, g->work), NULL, 0);
    combine_row(g, rows.index);
    fr_end_loop(b, &rows, NULL, FR_SCALAR_LOOP);
    return NULL;
}

static const FrRef *lower_work(const FrSite *s, const FrWork *work, Lowering *l)
{
    FrBuilder *b = s->b;
    Group g = {s, work, fr_coordinate64(b, FR_THREAD_X),
               .size = fr_coordinate64(b, FR_BLOCK_SIZE_X)};
    if (work->op == FR_OP_SEG_MAP) {
        /* Slower threads may still be reading what this writes. */
        barrier(b);
        fr_share_map(s, work, g.thread, g.size);
        barrier(b);
        return NULL;
    }
    g.team = fr_site_facts(s)->has_warps ? fr_i64(b, FR_WARP_SIZE)
                                         : fr_binary_int(b, FR_OP_MIN, g.size, TEAM);
    g.cells = (FrCells){work->item, fr_zero(b->fn, fr_owner),
                        FR_EMIT(b, SHARED, fr_pointer, .imm.shared = l->local)};
    int64_t bytes = work->item->nparts * (int64_t)sizeof(FrSlot);
    l->bytes_per_thread = bytes > l->bytes_per_thread ? bytes : l->bytes_per_thread;
    const FrRef *result = combine_rows(&g);
    if (work->op == FR_OP_SEG_REDUCE && work->store.fn)
        barrier(b);
    return result;
}

static bool lower_inst(const FrSite *s, FrRef ref, FrRef *replacement, void *context)
{
    Lowering *l = context;
    const FrInst *inst = fr_inst(s->b->fn, ref);
    if (inst->op == FR_OP_PART) {
        *replacement = l->results[inst->args[0]][inst->imm.i];
    } else if (fr_is_work(inst)) {
        FrWork work = fr_work_of(inst);
        l->results[ref] = lower_work(s, &work, l);
    }
    return *replacement || fr_is_work(inst);
}

int64_t fr_lower_in_group(const FrSite *s, FrFunc *kernel)
{
    Lowering l = {FR_NEW(s->scratch, const FrRef *, kernel->insts.n),
                  .local = FR_NEW(s->offload->unit->lasting, FrShared, 1)};
    l.local->alignment = sizeof(FrSlot);
    fr_rebuild(s, kernel, lower_inst, &l);
    return l.bytes_per_thread;
}
