/* A scan in one kernel. Groups take tiles in order. Each publishes its tile's total, looks back to
 * a tile whose prefix is known, and publishes its own prefix. Totals are combined forwards from
 * there, so the result does not depend on how far it had to look. */
#include "gpu/work.h"
#include "opt/rewrite.h"

enum { NOTHING_KNOWN, TOTAL_KNOWN, PREFIX_KNOWN };
enum { ROUNDS_PER_TILE = 4 };

typedef struct {
    const FrSite *s;
    FrSite inside;
    const FrWork *scan;
    FrRef tiles_per_row, tile_size, ntiles;
    FrCells states; /* by tile, and then the number of tiles taken */
    FrCells totals, prefixes;
} Chain;

static FrRef update_state(const Chain *c, FrRef tile, FrAtomic how, int64_t value)
{
    FrBuilder *b = c->s->b;
    return FR_EMIT(b, ATOMIC, fr_int64, .imm.i = how,
                   FR_ARGS(c->states.owner, fr_cell(b, &c->states, tile, 0), fr_i64(b, value)));
}

static void publish(const Chain *c, FrRef tile, int64_t state, const FrRef *item)
{
    fr_write_cell(c->s, state == TOTAL_KNOWN ? &c->totals : &c->prefixes, tile, item);
    FR_EMIT(c->s->b, FENCE, fr_void, .imm.i = FR_SCOPE_DEVICE);
    update_state(c, tile, FR_ATOMIC_EXCHANGE, state);
}

/* Ends a body that one thread runs for its group, and shares what it found. */
static FrRef *share(const Chain *c, FrOpenClosure *body, const FrCells *cell, const FrRef *found)
{
    FrRef zero = fr_i64(c->s->b, 0);
    fr_write_cell(c->s, cell, zero, found);
    FrWork map = fr_cut_map(c->s, body, c->scan->name, NULL);
    fr_run_nested(&c->inside, &map);
    return fr_read_cell(c->s, FR_OP_LOAD, cell, zero);
}

static FrRef take_tile(const Chain *c)
{
    FrCells cell = fr_allocate_cells(&c->inside, fr_int64, fr_i64(c->s->b, 1), 0);
    FrOpenClosure body = fr_open_closure(c->s->b, 0, fr_none);
    FrRef tile = update_state(c, c->ntiles, FR_ATOMIC_ADD, 1);
    return *share(c, &body, &cell, &tile);
}

/* The first tile of a row publishes nothing but its prefix, so the search ends there. */
static FrRef find_known_prefix(const Chain *c, FrRef tile)
{
    FrBuilder *b = c->s->b;
    FrBlockId search = fr_new_block(b->fn), found = fr_new_block(b->fn);
    FrRef previous = fr_binary_int(b, FR_OP_SUB, tile, 1);
    fr_jump(b, search);
    b->block = search;
    FrRef candidate = fr_merge(b, previous, previous);
    FrRef state = update_state(c, candidate, FR_ATOMIC_ADD, 0);
    FrRef step = fr_convert(b, fr_binary_int(b, FR_OP_EQ, state, TOTAL_KNOWN), fr_int64);
    fr_inst(b->fn, candidate)->args[1] = fr_binary(b, FR_OP_SUB, candidate, step);
    fr_branch(b, fr_binary_int(b, FR_OP_EQ, state, PREFIX_KNOWN), found, search);
    b->block = found;
    FR_EMIT(b, FENCE, fr_void, .imm.i = FR_SCOPE_DEVICE);
    return candidate;
}

static const FrRef *look_back(const Chain *c, FrRef tile)
{
    const FrSite *s = c->s;
    FrRef known = find_known_prefix(c, tile);
    const FrRef *prefix = fr_read_cell(s, FR_OP_LOAD, &c->prefixes, known);
    FrLoop loop = fr_begin_loop(s->b, fr_binary_int(s->b, FR_OP_ADD, known, 1), tile, prefix,
                                c->scan->item->nparts);
    const FrRef *total = fr_read_cell(s, FR_OP_LOAD, &c->totals, loop.index);
    fr_end_loop(s->b, &loop, fr_combine_items(s, c->scan, loop.carried, total), FR_SCALAR_LOOP);
    return loop.carried;
}

/* Gives what comes before the tile. */
static FrRef *join_chain(const Chain *c, FrRef tile, FrRef piece, const FrRef *total)
{
    FrBuilder *b = c->s->b;
    const FrType *item = c->scan->item;
    FrCells cell = fr_allocate_cells(&c->inside, item, fr_i64(b, 1), 0);
    FrOpenClosure body = fr_open_closure(b, 0, fr_none);
    FrBlockId after = fr_begin_if(b, fr_binary_int(b, FR_OP_NE, piece, 0));
    publish(c, tile, TOTAL_KNOWN, total);
    const FrRef *found = look_back(c, tile);
    fr_end_if(b, after);
    FrRef *before = FR_NEW(c->s->scratch, FrRef, item->nparts);
    for (uint32_t i = 0; i < item->nparts; i++)
        before[i] = fr_merge(b, c->scan->initial[i], found[i]);
    publish(c, tile, PREFIX_KNOWN, fr_combine_items(c->s, c->scan, before, total));
    return share(c, &body, &cell, before);
}

static void scan_tile(const Chain *c)
{
    FrBuilder *b = c->s->b;
    FrRef tile = take_tile(c), piece = fr_binary(b, FR_OP_REM, tile, c->tiles_per_row);
    FrWork scan = fr_narrow_work(c->s, c->scan, fr_binary(b, FR_OP_DIV, tile, c->tiles_per_row),
                                 fr_piece_of(b, fr_row_length(b, c->scan), piece, c->tile_size));
    FrWork reduce = fr_reduction_of(&scan);
    scan.initial = join_chain(c, tile, piece, fr_run_nested(&c->inside, &reduce));
    fr_run_nested(&c->inside, &scan);
}

void fr_chain_scan(const FrSite *s, const FrWork *scan)
{
    FrBuilder *b = s->b;
    Chain c = {.s = s, .inside = *s, .scan = scan};
    c.inside.place = FR_IN_GROUP;
    c.tile_size =
        fr_binary_int(b, FR_OP_MUL, scan->group_size, ROUNDS_PER_TILE * fr_items_per_thread(s));
    c.tiles_per_row = fr_ceiling(b, fr_row_length(b, scan), c.tile_size);
    c.ntiles = fr_binary(b, FR_OP_MUL, fr_count_rows(b, scan), c.tiles_per_row);
    c.states = fr_allocate_cells(s, fr_int64, fr_binary_int(b, FR_OP_ADD, c.ntiles, 1), FR_ZEROED);
    c.totals = fr_allocate_cells(s, scan->item, c.ntiles, 0);
    c.prefixes = fr_allocate_cells(s, scan->item, c.ntiles, 0);

    FrOpenClosure body = fr_open_closure(b, 1, fr_none);
    scan_tile(&c);
    const char *name = fr_format(s->offload->unit->lasting, "%s.chain", scan->name);
    fr_launch_work(s, fr_cut_map(s, &body, name, &c.ntiles), FR_LEVEL_GROUP, scan);
}
