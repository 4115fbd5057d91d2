/* A reduction or a scan that spans groups. Rows are cut into pieces, and one kernel reduces each
 * piece. A second reduces or scans those results, and a third scans each piece from there. */
#include "gpu/work.h"

/* A piece is worth making if each of its threads gets this many items. */
enum { LEAST_ITEMS = 4 };

typedef struct {
    const FrSite *s;
    FrSite inside; /* a piece's */
    const FrWork *work;
    FrRef rows, length, npieces, piece_size;
    FrCells partials;  /* by row, and then by piece */
    bool is_by_thread; /* neighbouring threads take the same piece of neighbouring rows */
} Stages;

typedef struct {
    FrOpenClosure body;
    FrRef piece, slot;
    FrWork work;
} Piece;

static const char *stage_name(const Stages *t, const char *stage)
{
    return fr_format(t->s->offload->unit->lasting, "%s.%s", t->work->name, stage);
}

static void cut_rows(Stages *t)
{
    FrBuilder *b = t->s->b;
    FrRef workers = t->work->groups, threads = t->work->group_size;
    if (t->is_by_thread) {
        workers = fr_binary(b, FR_OP_MUL, workers, threads);
        threads = fr_i64(b, 1);
    }
    FrRef spare = fr_binary(b, FR_OP_DIV, workers, fr_binary_int(b, FR_OP_MAX, t->rows, 1));
    FrRef least = fr_binary_int(b, FR_OP_MUL, threads, LEAST_ITEMS);
    FrRef npieces = FR_EMIT(b, GROUPS, fr_int64, FR_ARGS(t->length, spare, least));
    t->npieces = fr_binary_int(b, FR_OP_MAX, npieces, 1);
    FrRef rounds = fr_ceiling(b, t->length, fr_binary(b, FR_OP_MUL, t->npieces, threads));
    t->piece_size = fr_binary(b, FR_OP_MUL, rounds, threads);
}

static FrRef slot_of(const Stages *t, FrRef row, FrRef piece)
{
    return fr_position_in(t->s->b, (FrStretch){piece, t->npieces, t->rows}, row);
}

static Piece begin_pieces(const Stages *t)
{
    FrBuilder *b = t->s->b;
    Piece p = {.body = fr_open_closure(b, 2, fr_none)};
    FrRef row = p.body.params.at[t->is_by_thread];
    p.piece = p.body.params.at[!t->is_by_thread];
    p.slot = slot_of(t, row, p.piece);
    /* With few rows, only pieces that take turns keep neighbouring threads together. */
    bool takes_turns =
        t->is_by_thread && t->work->op == FR_OP_SEG_REDUCE && !(t->work->flags & FR_ORDERED);
    FrStretch stretch = takes_turns ? fr_share_of(b, t->length, p.piece, t->npieces)
                                    : fr_piece_of(b, t->length, p.piece, t->piece_size);
    p.work = fr_narrow_work(t->s, t->work, row, stretch);
    return p;
}

static void end_pieces(const Stages *t, Piece *p, const char *stage)
{
    fr_run_nested(&t->inside, &p->work);
    FrRef extents[] = {t->rows, t->npieces, t->rows};
    FrWork map = fr_cut_map(t->s, &p->body, stage_name(t, stage), extents + t->is_by_thread);
    fr_launch_work(t->s, map, t->is_by_thread ? FR_LEVEL_THREAD : FR_LEVEL_GROUP, t->work);
}

static void reduce_pieces(const Stages *t)
{
    Piece p = begin_pieces(t);
    fr_reduce_into(t->s, &p.work, &t->partials, p.slot);
    end_pieces(t, &p, "pieces");
}

static FrWork work_on_partials(const Stages *t, FrRef row)
{
    const FrSite *s = t->s;
    FrWork work = fr_narrow_work(s, t->work, row, fr_whole_row(s->b, t->work));
    work.extents[0] = t->npieces;
    FrOpenClosure body = fr_open_closure(s->b, 1, fr_none);
    FrRef *item = fr_read_cell(s, FR_OP_LOAD, &t->partials, slot_of(t, row, body.params.at[0]));
    work.body = fr_cut_closure(&body, "partial", item, work.item->nparts, s->scratch);
    if (work.op == FR_OP_SEG_SCAN) {
        body = fr_open_closure(s->b, 1, work.item);
        fr_write_cell(s, &t->partials, slot_of(t, row, body.params.at[0]), body.params.at + 1);
        work.store = fr_cut_closure(&body, "prefix", NULL, 0, s->scratch);
    }
    return work;
}

static void combine_partials(const Stages *t)
{
    FrBuilder *b = t->s->b;
    FrSite inside = *t->s;
    inside.place = FR_IN_GROUP;
    FrWork grid = *t->work;
    /* One group has the whole device to itself. */
    if (fr_equals_int(b->fn, t->rows, 1))
        grid.group_size = FR_EMIT(b, SIZE_LIMIT, fr_int64, .imm.i = FR_SIZE_GROUP);
    FrOpenClosure body = fr_open_closure(b, 1, fr_none);
    FrWork work = work_on_partials(t, body.params.at[0]);
    fr_run_nested(&inside, &work);
    fr_launch_work(t->s, fr_cut_map(t->s, &body, stage_name(t, "combine"), &t->rows),
                   FR_LEVEL_GROUP, &grid);
}

static void scan_pieces(const Stages *t)
{
    FrBuilder *b = t->s->b;
    Piece p = begin_pieces(t);
    FrRef previous = fr_binary(b, FR_OP_SUB, p.slot, fr_binary_int(b, FR_OP_MIN, p.piece, 1));
    p.work.initial =
        fr_select_items(t->s, t->work, fr_binary_int(b, FR_OP_EQ, p.piece, 0), t->work->initial,
                        fr_read_cell(t->s, FR_OP_LOAD, &t->partials, previous));
    end_pieces(t, &p, "finish");
}

/* A group that fails would keep the later ones waiting for ever. */
static bool can_chain(const FrSite *s, const FrWork *work)
{
    return work->op == FR_OP_SEG_SCAN && fr_site_facts(s)->has_forward_progress &&
           !(work->flags & FR_ROWS_ADJACENT) && !fr_has_effect(work->body.fn, FR_RAISES) &&
           !fr_has_effect(work->combine, FR_RAISES);
}

void fr_stage_work(const FrSite *s, const FrWork *work)
{
    if (can_chain(s, work)) {
        fr_chain_scan(s, work);
        return;
    }
    Stages t = {s, *s, work, fr_count_rows(s->b, work), .length = fr_row_length(s->b, work)};
    t.is_by_thread = work->flags & FR_ROWS_ADJACENT;
    t.inside.place = t.is_by_thread ? FR_IN_THREAD : FR_IN_GROUP;
    cut_rows(&t);
    t.partials = fr_allocate_cells(s, work->item, fr_binary(s->b, FR_OP_MUL, t.rows, t.npieces), 0);
    reduce_pieces(&t);
    combine_partials(&t);
    if (work->op == FR_OP_SEG_SCAN)
        scan_pieces(&t);
}
