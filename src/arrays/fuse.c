/* Producers are taken last first, so each is judged against the sinks that will really read it. */
#include "arrays/checks.h"
#include "arrays/fusible.h"
#include "arrays/passes.h"
#include "arrays/relabel.h"
#include "arrays/selections.h"
#include "arrays/windows.h"
#include "base/hold.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/uses.h"

/* Streams are walked by recursion, and once for each link that joins them. */
enum { MAX_CHAIN = 128 };

static void index_function(FrFuser *f)
{
    FR_EACH (block, f->fn->blocks) {
        for (uint32_t at = 0; at < (*block)->insts.n; at++) {
            FrRef ref = (*block)->insts.at[at];
            f->position[ref] = at;
            f->is_kept[ref] = true;
        }
    }
}

static bool is_only_read(const FrFuser *f, const FrProducer *p)
{
    FR_EACH (user, f->users[p->view]) {
        const FrInst *inst = fr_inst(f->fn, *user);
        if (inst->op == FR_OP_READS)
            return false;
        FrRefs outputs = fr_is_sink(inst) ? fr_sink_outputs(f->fn, inst) : (FrRefs){0};
        FR_EACH (output, outputs)
            if (*user != p->ref && *output == p->view)
                return false;
    }
    return true;
}

/* Whether the memory is reached through this view alone, and written by this FILL alone. */
static bool is_private(const FrFuser *f, const FrProducer *p)
{
    FrView view = fr_view(f->fn, p->view);
    return fr_starts_allocation(f->fn, view) && f->users[view.owner].n == 2 &&
           f->users[view.data].n == 1 && is_only_read(f, p);
}

static void search_readers(FrFuser *f, FrProducer *p, FrRef stream, uint32_t depth)
{
    p->is_too_deep |= depth > MAX_CHAIN;
    FR_EACH (user, f->users[stream]) {
        const FrInst *inst = fr_inst(f->fn, *user);
        bool only_writes = *user == p->ref && fr_sink_input(inst) != stream;
        bool is_gone = !f->is_kept[*user] && !(fr_is_sink(inst) && fr_compacts(f->fn, inst));
        if (only_writes || is_gone || f->visitor[*user] == f->nsearches)
            continue;
        f->visitor[*user] = f->nsearches;
        if (fr_is_sink(inst) || inst->op == FR_OP_LEND)
            FR_PUSH(f->scratch, p->readers, *user);
        else
            search_readers(f, p, *user, depth + 1);
    }
}

static void find_readers(FrFuser *f, FrProducer *p, FrRef view)
{
    f->nsearches++;
    search_readers(f, p, view, 0);
}

static void feed_readers(FrFuser *f, const FrProducer *p)
{
    FrRef stream = fr_sink_input(p->fill);
    f->is_kept[p->ref] = false;
    if (fr_compacts(f->fn, p->fill)) {
        FR_EACH (reader, p->readers)
            FR_PUSH(f->scratch, f->skips, (FrSkip){*reader, p->view, stream});
        return;
    }
    FR_EACH (user, f->users[p->view]) {
        FrInst *inst = fr_inst(f->fn, *user);
        for (uint32_t i = 0; i < inst->nargs; i++)
            if (inst->args[i] == p->view)
                inst->args[i] = stream;
        FR_PUSH(f->scratch, f->users[stream], *user);
    }
}

static bool is_opened(const FrFuser *f, FrRef fill)
{
    FR_EACH (opening, f->openings)
        if (opening->fill == fill)
            return true;
    return false;
}

/* Gives how many sinks read the view, or more than FR_MAX_READERS if some cannot do without it. */
static uint32_t count_fused_readers(FrFuser *f, FrProducer p, FrRef view)
{
    p.view = view;
    find_readers(f, &p, view);
    bool is_fused = is_only_read(f, &p) && !fr_why_unfused(f, &p);
    if (view != p.fill->args[0])
        is_fused &= fr_precedes(&f->aliases, p.ref, view) &&
                    (fr_is_cheap_stream(&p.stream) || !fr_may_repeat_items(f->fn, view));
    FR_EACH (reader, p.readers)
        is_fused &= fr_is_sink(fr_inst(f->fn, *reader)) && !is_opened(f, *reader);
    return is_fused ? p.readers.n : FR_MAX_READERS + 1;
}

/* The FILL stays for now. With its windows gone, the next round finds it private. */
static void open_windows(FrFuser *f, FrProducer *p)
{
    FrRefs windows = fr_find_windows(f->fn, f->users, p->fill, f->scratch);
    if (windows.n == 0 || windows.n > FR_MAX_READERS || fr_compacts(f->fn, p->fill))
        return;
    p->stream = fr_sink_stream(f->fn, p->fill, f->scratch);
    uint32_t count = count_fused_readers(f, *p, p->view);
    FR_EACH (window, windows)
        count += count_fused_readers(f, *p, *window);
    if (p->stream.may_raise || count > fr_max_readers(f, p))
        return;
    FR_EACH (window, windows)
        FR_PUSH(f->scratch, f->openings, (FrOpening){p->ref, *window});
}

/* A pass over the checks costs no more than the temporary and the copy from it. */
static bool should_check_first(const FrFuser *f, FrProducer p)
{
    if (!p.stream.may_raise || p.readers.n != 1 || !fr_can_check_first(f->fn, p.fill, &p.stream))
        return false;
    const FrInst *reader = fr_inst(f->fn, *p.readers.at);
    bool stores_in_place = reader->op == FR_OP_FILL && fr_outputs_matter(f, &p, reader);
    p.stream.may_raise = false;
    return stores_in_place && !fr_why_unfused(f, &p);
}

/* Gives whether a later round may yet remove a temporary. */
static bool fuse_block(FrFuser *f, const FrRefs *insts)
{
    bool is_left = false;
    for (uint32_t at = insts->n; at-- > 0;) {
        FrProducer p = {.ref = insts->at[at], .fill = fr_inst(f->fn, insts->at[at])};
        if (p.fill->op != FR_OP_FILL)
            continue;
        p.view = p.fill->args[0];
        if (!is_private(f, &p)) {
            fr_remember(f->fn->notes, p.fill, "its array is also indexed, changed or passed on");
            FrView view = fr_view(f->fn, p.view);
            is_left |=
                fr_stays_local(f->fn, f->users, view.owner) && fr_starts_allocation(f->fn, view);
            if (f->round == FR_FUSE_WINDOWS)
                open_windows(f, &p);
            continue;
        }
        p.stream = fr_sink_stream(f->fn, p.fill, f->scratch);
        find_readers(f, &p, p.view);
        const char *reason = fr_why_unfused(f, &p);
        fr_remember(f->fn->notes, p.fill, reason);
        if (!reason && f->round <= FR_FUSE_REPEATS)
            feed_readers(f, &p);
        else
            is_left = true;
        if (f->round == FR_FUSE_CHECKS && should_check_first(f, p))
            FR_PUSH(f->scratch, f->checked_first, p.ref);
    }
    return is_left;
}

/* Comes last, as it adds instructions. */
static void rewrite_streams(const FrFuser *f)
{
    FrReplacements values = fr_new_replacements(f->fn, f->scratch);
    FR_EACH (opening, f->openings)
        values.by[opening->window] =
            fr_seen_through(f->fn, fr_inst(f->fn, opening->fill), opening->window, f->scratch);
    FR_EACH (fill, f->checked_first)
        fr_check_first(f->fn, *fill, f->scratch);
    FR_EACH (skip, f->skips) {
        const FrInst *selected = fr_inst(f->fn, skip->selected);
        fr_skip_items(f->fn, skip->reader, selected, f->scratch);
        values.by[skip->view] = selected->args[0];
    }
    fr_apply_replacements(&values);
}

typedef struct {
    bool is_left;    /* some temporary */
    bool has_opened; /* the way for others */
} Outcome;

static Outcome fuse_all(FrFunc *fn, FrFusionRound round, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrFuser f = {
        .fn = fn,
        .scratch = scratch,
        .aliases = fr_analyse_aliases(fn, &cfg, scratch),
        .users = fr_find_users(fn, scratch),
        .visitor = FR_NEW(scratch, uint32_t, fn->insts.n),
        .position = FR_NEW(scratch, uint32_t, fn->insts.n),
        .is_kept = FR_NEW(scratch, bool, fn->insts.n),
        .round = round,
    };
    index_function(&f);
    bool is_left = false;
    for (uint32_t i = cfg.order.n; i-- > 0;)
        is_left |= fuse_block(&f, &fr_block(fn, cfg.order.at[i])->insts);
    fr_keep_only(fn, f.is_kept);
    rewrite_streams(&f);
    return (Outcome){is_left, f.skips.n + f.openings.n + f.checked_first.n > 0};
}

/* Each round frees its memory for the next. */
static void fuse(FrFunc *fn, FrFusionRound last)
{
    if (!fr_contains_op(fn, FR_OP_FILL))
        return;
    for (FrFusionRound round = FR_FUSE_CHAINS; round <= last;) {
        FR_LOCAL_ARENA(scratch);
        Outcome outcome = fuse_all(fn, round, &scratch);
        fr_remove_dead(fn, &scratch);
        bool is_settled = !outcome.is_left || round == FR_FUSE_REPEATS;
        if (is_settled && fr_relabel_temporaries(fn, &scratch)) {
            fr_remove_dead(fn, &scratch);
            outcome.has_opened = true;
        }
        if (!outcome.has_opened && !outcome.is_left)
            return;
        round = outcome.has_opened ? FR_FUSE_CHAINS : round + 1;
    }
}

void fr_fuse(FrFunc *fn, FrArena *scratch)
{
    (void)scratch;
    fuse(fn, FR_FUSE_REPEATS);
}

void fr_fuse_on_host(FrFunc *fn, FrArena *scratch)
{
    (void)scratch;
    fuse(fn, FR_FUSE_CHECKS);
}
