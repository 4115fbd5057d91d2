/* Building with the bodies of a piece of work, and making one piece of work from another. */
#include "gpu/work.h"

#include "opt/clone.h"

void fr_refuse_offload(FrOffload *offload, FrSpan where, const char *obstacle)
{
    if (!offload->obstacle) {
        offload->obstacle = obstacle;
        offload->where = where;
    }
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
