/* Histograms. Each group counts the first bins in its local memory, where threads contend far less,
 * and then adds what it has counted to the array. */
#include "gpu/work.h"

enum { LOCAL_BINS = 1024, LEAST_PER_GROUP = 4 * LOCAL_BINS };

/* Recognising */

static bool is_in_loop(const FrFunc *fn, FrBlockId id, FrArena *scratch)
{
    FrBlockIds later = fr_blocks_from(fn, id, scratch);
    FR_EACH (next, later)
        FR_EACH (pred, fr_block(fn, id)->preds)
            if (*pred == *next)
                return true;
    return false;
}

/* The body's only write, if that is an atomic whose result is not used; or 0. */
static FrRef only_update(const FrFunc *fn)
{
    FrRef update = 0;
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (!(fr_effects(fn, inst) & FR_WRITES) || inst->op == FR_OP_KEEP)
                continue;
            if (update || inst->op != FR_OP_ATOMIC)
                return 0;
            update = *ref;
        }
    }
    return update && !fr_find_used(fn, fn->arena)[update] ? update : 0;
}

typedef struct {
    FrRef update, slots;
} Catcher;

static bool catch_update(const FrSite *s, FrRef ref, FrRef *replacement, void *context)
{
    const Catcher *c = context;
    const FrInst *inst = fr_inst(s->b->fn, ref);
    (void)replacement;
    if (ref != c->update)
        return false;
    fr_store_slot(s->b, c->slots, 0, fr_inst(s->b->fn, inst->args[1])->args[1]);
    fr_store_slot(s->b, c->slots, 1, inst->args[2]);
    return true;
}

/* A body that gives the bin and the amount, in place of adding them. */
static FrClosure giving_bins(const FrSite *s, FrWork map, FrRef update, const FrType *item)
{
    FrBuilder *b = s->b;
    FrOpenClosure body = fr_open_closure(b, map.rank, fr_none);
    FrRef slots = fr_stack(b, 2);
    fr_store_slot(b, slots, 0, fr_i64(b, -1));
    fr_store_slot(b, slots, 1, fr_zero(b->fn, item));
    FR_PUSH(s->scratch, map.body.captures, slots);
    fr_rebuild(s, map.body.fn, catch_update,
               &(Catcher){update, fr_add_param(map.body.fn, fr_pointer)});
    fr_run_body_at(s, &map, body.params.at, 0);
    FrRef results[] = {fr_load_slot(b, slots, 0, fr_int64, 0), fr_load_slot(b, slots, 1, item, 0)};
    return fr_cut_closure(&body, map.name, results, FR_COUNT(results), s->scratch);
}

static void add_atomically(FrBuilder *b, FrRef owner, FrRef pointer, FrRef amount)
{
    FR_EMIT(b, ATOMIC, fr_type_of(b->fn, amount), .imm.i = FR_ATOMIC_ADD,
            FR_ARGS(owner, pointer, amount));
}

void fr_find_histogram(const FrSite *s, FrWork *work)
{
    const FrFunc *fn = work->body.fn;
    FrRef update = work->op == FR_OP_SEG_MAP ? only_update(fn) : 0;
    const FrInst *atomic = fr_inst(fn, update);
    if (!update || atomic->imm.i != FR_ATOMIC_ADD || is_in_loop(fn, atomic->block, s->scratch))
        return;
    const FrInst *address = fr_inst(fn, atomic->args[1]);
    if (address->op != FR_OP_OFFSET)
        return;
    FrRef owner = fr_lift(s->b, &work->body, atomic->args[0], s->scratch);
    FrRef bins = fr_lift(s->b, &work->body, address->args[0], s->scratch);
    FrRef stride = fr_lift(s->b, &work->body, address->args[2], s->scratch);
    if (!owner || !bins || !stride)
        return;

    work->body = giving_bins(s, *work, update, atomic->type);
    work->op = FR_OP_SEG_HIST;
    work->item = atomic->type;
    work->ninner = work->rank;
    FrOpenClosure store = fr_open_closure(s->b, 1, work->item);
    add_atomically(s->b, owner, fr_offset(s->b, bins, store.params.at[0], stride),
                   store.params.at[1]);
    work->store = fr_cut_closure(&store, "add", NULL, 0, s->scratch);
}

/* Staging */

typedef struct {
    FrSite inside;
    const FrWork *work;
    FrCells local;
} Histogram;

static void end_step(const Histogram *h, FrOpenClosure *body, FrRef count)
{
    FrWork map = fr_cut_map(&h->inside, body, h->work->name, &count);
    fr_run_nested(&h->inside, &map);
}

static void add_to_array(const Histogram *h, FrRef condition, FrRef bin, FrRef amount)
{
    FrBuilder *b = h->inside.b;
    FrBlockId after = fr_begin_if(b, condition);
    fr_run_closure(b, &h->work->store, (FrBodyArguments){&bin, 1, &amount}, fr_none,
                   h->inside.scratch);
    fr_end_if(b, after);
}

static void clear_bins(const Histogram *h)
{
    FrBuilder *b = h->inside.b;
    FrOpenClosure body = fr_open_closure(b, 1, fr_none);
    fr_write_cell(&h->inside, &h->local, *body.params.at, &(FrRef){fr_zero(b->fn, h->work->item)});
    end_step(h, &body, fr_i64(b, LOCAL_BINS));
}

static void count_piece(const Histogram *h, FrStretch piece)
{
    FrBuilder *b = h->inside.b;
    FrWork pairs = *h->work;
    pairs.item = fr_tuple_type((const FrType *[]){fr_int64, pairs.item}, 2);
    FrOpenClosure body = fr_open_closure(b, 1, fr_none);
    const FrRef *pair =
        fr_run_body_at(&h->inside, &pairs, fr_row_indices(&h->inside, &pairs, fr_i64(b, 0)),
                       fr_position_in(b, piece, *body.params.at));
    FrRef is_local = fr_binary_int(b, FR_OP_LT, fr_convert(b, pair[0], fr_uint64), LOCAL_BINS);
    FrBlockId after = fr_begin_if(b, is_local);
    add_atomically(b, h->local.owner, fr_cell(b, &h->local, pair[0], 0), pair[1]);
    fr_end_if(b, after);
    add_to_array(h, fr_binary(b, FR_OP_LE, fr_i64(b, LOCAL_BINS), pair[0]), pair[0], pair[1]);
    end_step(h, &body, piece.count);
}

/* The array may have fewer bins, but nothing has been added to those that it lacks. */
static void flush_bins(const Histogram *h)
{
    FrBuilder *b = h->inside.b;
    FrOpenClosure body = fr_open_closure(b, 1, fr_none);
    FrRef amount = *fr_read_cell(&h->inside, FR_OP_LOAD, &h->local, *body.params.at);
    add_to_array(h, fr_binary_int(b, FR_OP_NE, amount, 0), *body.params.at, amount);
    end_step(h, &body, fr_i64(b, LOCAL_BINS));
}

void fr_stage_histogram(const FrSite *s, const FrWork *work)
{
    FrBuilder *b = s->b;
    FrShared *memory = FR_NEW(s->offload->unit->lasting, FrShared, 1);
    *memory = (FrShared){0, LOCAL_BINS * sizeof(FrSlot), sizeof(FrSlot)};
    FrRef data = FR_EMIT(b, SHARED, fr_pointer, .imm.shared = memory);
    Histogram h = {*s, work, {work->item, fr_zero(b->fn, fr_owner), data}};
    h.inside.place = FR_IN_GROUP;

    FrRef length = fr_row_length(b, work);
    FrRef npieces =
        FR_EMIT(b, GROUPS, fr_int64, FR_ARGS(length, work->groups, fr_i64(b, LEAST_PER_GROUP)));
    FrRef size = fr_ceiling(b, length, fr_binary_int(b, FR_OP_MAX, npieces, 1));
    FrOpenClosure body = fr_open_closure(b, 1, fr_none);
    clear_bins(&h);
    count_piece(&h, fr_piece_of(b, length, *body.params.at, size));
    flush_bins(&h);
    const char *name = fr_format(s->offload->unit->lasting, "%s.histogram", work->name);
    fr_launch_work(s, fr_cut_map(s, &body, name, &npieces), FR_LEVEL_GROUP, work);
}
