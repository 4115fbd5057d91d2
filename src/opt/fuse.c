/* Producers are taken last first, so each is judged against the sinks that will really read it. */
#include "base/hold.h"
#include "opt/alias.h"
#include "opt/checks.h"
#include "opt/passes.h"
#include "opt/relabel.h"
#include "opt/rewrite.h"
#include "opt/selections.h"
#include "opt/streams.h"
#include "opt/uses.h"
#include "opt/windows.h"

#include <string.h>

/* A stream this cheap may be evaluated again, for broadcasting or for another reader. */
enum { MAX_REPEATED_COST = 6, MAX_REPEATED_VIEWS = 2, MAX_READERS = 3 };
enum { MAX_BLOCKS_CROSSED = 32 };
/* Streams are walked by recursion, and once for each link that joins them. */
enum { MAX_CHAIN = 128 };

/* A REDUCE that is to skip items, in place of reading the view that they were compacted into. */
typedef struct {
    FrRef reader, view, selected;
} Skip;

/* A window that is to give way to the stream of its temporary's FILL. */
typedef struct {
    FrRef fill, window;
} Opening;

/* What a round of fusion may do. Chains come first, so that later rounds see all that repeating one
 * would cost. */
typedef enum { CHAINS, REPEATS, WINDOWS, CHECKS } Round;

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrAliases aliases;
    FrRefs *users;     /* by ref */
    uint32_t *visitor; /* by ref: the search that last came here */
    uint32_t nsearches;
    uint32_t *position; /* by ref, in its block */
    bool *is_kept;      /* by ref */
    FR_VEC(Skip) skips;
    FR_VEC(Opening) openings;
    FrRefs checked_first; /* FILLs */
    Round round;
} Fuser;

typedef struct {
    FrRef ref, view;
    const FrInst *fill;
    FrStream stream;
    FrRefs readers;
    bool is_too_deep; /* in some reader's stream */
} Producer;

static void index_function(Fuser *f)
{
    FR_EACH (block, f->fn->blocks) {
        for (uint32_t at = 0; at < (*block)->insts.n; at++) {
            FrRef ref = (*block)->insts.at[at];
            f->position[ref] = at;
            f->is_kept[ref] = true;
        }
    }
}

static bool is_only_read(const Fuser *f, const Producer *p)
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
static bool is_private(const Fuser *f, const Producer *p)
{
    FrView view = fr_view(f->fn, p->view);
    return fr_starts_allocation(f->fn, view) && f->users[view.owner].n == 2 &&
           f->users[view.data].n == 1 && is_only_read(f, p);
}

static bool compacts(const FrFunc *fn, const FrInst *sink)
{
    return fr_inst(fn, fr_sink_input(sink))->op == FR_OP_SELECTED;
}

static void search_readers(Fuser *f, Producer *p, FrRef stream, uint32_t depth)
{
    p->is_too_deep |= depth > MAX_CHAIN;
    FR_EACH (user, f->users[stream]) {
        const FrInst *inst = fr_inst(f->fn, *user);
        bool only_writes = *user == p->ref && fr_sink_input(inst) != stream;
        bool is_gone = !f->is_kept[*user] && !(fr_is_sink(inst) && compacts(f->fn, inst));
        if (only_writes || is_gone || f->visitor[*user] == f->nsearches)
            continue;
        f->visitor[*user] = f->nsearches;
        if (fr_is_sink(inst) || inst->op == FR_OP_LEND)
            FR_PUSH(f->scratch, p->readers, *user);
        else
            search_readers(f, p, *user, depth + 1);
    }
}

static void find_readers(Fuser *f, Producer *p, FrRef view)
{
    f->nsearches++;
    search_readers(f, p, view, 0);
}

static bool is_stack_address(const FrFunc *fn, FrRef pointer)
{
    return fr_inst(fn, fr_base_of(fn, pointer))->op == FR_OP_STACK;
}

static bool is_made_later(const Fuser *f, const Producer *p, FrRef owner)
{
    return fr_inst(f->fn, owner)->op == FR_OP_ALLOCATE && fr_precedes(&f->aliases, p->ref, owner);
}

static bool write_matters(const Fuser *f, const Producer *p, FrRef owner)
{
    if (is_made_later(f, p, owner))
        return false;
    if (p->stream.may_raise || p->stream.reads_anything)
        return true;
    FR_EACH (node, p->stream.nodes)
        if (fr_inst(f->fn, *node)->op == FR_OP_VIEW &&
            fr_may_alias(&f->aliases, fr_view(f->fn, *node).owner, owner))
            return true;
    return false;
}

static bool outputs_matter(const Fuser *f, const Producer *p, const FrInst *sink)
{
    FrRefs outputs = fr_sink_outputs(f->fn, sink);
    FR_EACH (output, outputs)
        if (write_matters(f, p, fr_view(f->fn, *output).owner))
            return true;
    return false;
}

static bool may_raise(const Fuser *f, const FrInst *inst)
{
    if (fr_is_sink(inst))
        return fr_sink_stream(f->fn, inst, f->scratch).may_raise;
    return fr_op_info[inst->op].effects & FR_RAISES;
}

/* Putting off a stream keeps all of these alive, where evaluating it would leave one array. */
static uint32_t count_temporaries(const Fuser *f, const Producer *p)
{
    uint32_t count = 0;
    FR_EACH (node, p->stream.nodes) {
        if (fr_inst(f->fn, *node)->op != FR_OP_VIEW)
            continue;
        FrView view = fr_view(f->fn, *node);
        count += fr_starts_allocation(f->fn, view) && fr_stays_local(f->fn, f->users, view.owner);
    }
    return count;
}

/* Whether it shows if the producer runs after `inst` instead of before. */
static bool is_obstacle(const Fuser *f, const Producer *p, const FrInst *inst)
{
    if (p->stream.may_raise && may_raise(f, inst))
        return true;
    if (fr_is_sink(inst))
        return outputs_matter(f, p, inst);
    switch (inst->op) {
    case FR_OP_STORE:
        /* Only a device has arrays on the stack. */
        return (p->fill->imm.fault || !is_stack_address(f->fn, inst->args[1])) &&
               write_matters(f, p, inst->args[0]);
    case FR_OP_KEEP:
        return false;
    case FR_OP_CALL_C: /* Copying an array that overlaps another changes nothing older. */
        if (strcmp(inst->imm.text, "fr_rt_move") == 0)
            return !is_made_later(f, p, fr_base_of(f->fn, inst->args[0])) ||
                   count_temporaries(f, p) > 1;
        return strcmp(inst->imm.text, "fr_rt_overlap") != 0;
    default:
        return fr_op_info[inst->op].effects & FR_WRITES;
    }
}

/* Walks back from before `position` to the producer or the top of the block. */
static bool block_is_clear(const Fuser *f, const Producer *p, FrBlockId id, uint32_t position)
{
    const FrRef *insts = fr_block(f->fn, id)->insts.at;
    for (; position > 0 && insts[position - 1] != p->ref; position--) {
        FrRef ref = insts[position - 1];
        if (f->is_kept[ref] && is_obstacle(f, p, fr_inst(f->fn, ref)))
            return false;
    }
    return true;
}

/* Also refuses a reader that may run many times for one run of the producer. */
static bool blocks_between_are_clear(const Fuser *f, const Producer *p, FrBlockId last)
{
    FrBlockIds found = {0};
    FR_PUSH(f->scratch, found, last);
    for (uint32_t i = 0; i < found.n; i++) {
        if (found.at[i] == p->fill->block)
            continue;
        FR_EACH (pred, fr_block(f->fn, found.at[i])->preds) {
            if (*pred == last || found.n > MAX_BLOCKS_CROSSED)
                return false;
            if (fr_is_listed(&found, *pred))
                continue;
            if (!block_is_clear(f, p, *pred, fr_block(f->fn, *pred)->insts.n))
                return false;
            FR_PUSH(f->scratch, found, *pred);
        }
    }
    return true;
}

static bool path_is_clear(const Fuser *f, const Producer *p, FrRef reader)
{
    FrBlockId id = fr_inst(f->fn, reader)->block;
    return fr_precedes(&f->aliases, p->ref, reader) &&
           block_is_clear(f, p, id, f->position[reader]) && blocks_between_are_clear(f, p, id);
}

static bool is_same_space(FrSpace x, FrSpace y)
{
    for (uint32_t i = 0; i < x.rank && x.rank == y.rank; i++)
        if (x.shape[i] != y.shape[i])
            return false;
    return x.rank == y.rank;
}

static bool plainly_broadcasts(const FrFunc *fn, FrSpace from, FrSpace to)
{
    for (uint32_t back = 1; back <= to.rank; back++)
        if ((back > from.rank || fr_equals_int(fn, from.shape[from.rank - back], 1)) &&
            !fr_equals_int(fn, to.shape[to.rank - back], 1))
            return true;
    return false;
}

/* Nothing says what memory a body reads through an array that it is handed whole. */
static bool suits_loan(const Fuser *f, const Producer *p, FrRef loan)
{
    FR_EACH (user, f->users[loan])
        if (p->stream.reads_anything && fr_inst(f->fn, *user)->op == FR_OP_READS)
            return false;
    return !p->stream.may_raise;
}

static bool suits_reader(const Fuser *f, const Producer *p, FrRef ref)
{
    const FrInst *reader = fr_inst(f->fn, ref);
    if (reader->op == FR_OP_LEND)
        return suits_loan(f, p, ref);
    FrView view = fr_view(f->fn, p->view);
    FrSpace from = {view.shape, view.type->ndim}, to = fr_sink_space(f->fn, reader);
    /* Every check must still run, before any other and before the user's memory changes. */
    if (p->stream.may_raise)
        return reader->block == p->fill->block && is_same_space(from, to) &&
               !may_raise(f, reader) && !outputs_matter(f, p, reader);
    return p->stream.cost <= MAX_REPEATED_COST || !plainly_broadcasts(f->fn, from, to);
}

static bool is_cheap(const FrStream *stream)
{
    return stream->cost <= MAX_REPEATED_COST && stream->nviews <= MAX_REPEATED_VIEWS;
}

static uint32_t max_readers(const Fuser *f, const Producer *p)
{
    return is_cheap(&p->stream) && f->round != CHAINS ? MAX_READERS : 1;
}

/* NULL if it can be fused. */
static const char *why_unfused(const Fuser *f, const Producer *p)
{
    if (p->is_too_deep)
        return "the chain of operations after it is already very long";
    if (p->readers.n > max_readers(f, p) || (p->stream.may_raise && p->readers.n != 1))
        return "it would be computed again for each of its readers";
    FR_EACH (reader, p->readers) {
        const FrInst *sink = fr_inst(f->fn, *reader);
        if (compacts(f->fn, sink))
            return "a mask selects from memory";
        if (compacts(f->fn, p->fill) && !fr_can_skip_items(f->fn, sink, p->view, f->scratch))
            return "only a cheap reduction of all the selected items can do without them";
        if (!path_is_clear(f, p, *reader))
            return "a loop, or an effect that it must precede, lies between them";
        if (suits_reader(f, p, *reader))
            continue;
        if (p->stream.may_raise)
            return "it may raise, and must do so before its reader starts";
        return sink->op == FR_OP_LEND ? "it may read what its reader writes"
                                      : "it is broadcast, and too costly to compute repeatedly";
    }
    return NULL;
}

static void feed_readers(Fuser *f, const Producer *p)
{
    FrRef stream = fr_sink_input(p->fill);
    f->is_kept[p->ref] = false;
    if (compacts(f->fn, p->fill)) {
        FR_EACH (reader, p->readers)
            FR_PUSH(f->scratch, f->skips, (Skip){*reader, p->view, stream});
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

static bool is_opened(const Fuser *f, FrRef fill)
{
    FR_EACH (opening, f->openings)
        if (opening->fill == fill)
            return true;
    return false;
}

/* Gives how many sinks read the view, or more than MAX_READERS if some cannot do without it. */
static uint32_t count_fused_readers(Fuser *f, Producer p, FrRef view)
{
    p.view = view;
    find_readers(f, &p, view);
    bool is_fused = is_only_read(f, &p) && !why_unfused(f, &p);
    if (view != p.fill->args[0])
        is_fused &= fr_precedes(&f->aliases, p.ref, view) &&
                    (is_cheap(&p.stream) || !fr_may_repeat_items(f->fn, view));
    FR_EACH (reader, p.readers)
        is_fused &= fr_is_sink(fr_inst(f->fn, *reader)) && !is_opened(f, *reader);
    return is_fused ? p.readers.n : MAX_READERS + 1;
}

/* The FILL stays for now. With its windows gone, the next round finds it private. */
static void open_windows(Fuser *f, Producer *p)
{
    FrRefs windows = fr_find_windows(f->fn, f->users, p->fill, f->scratch);
    if (windows.n == 0 || windows.n > MAX_READERS || compacts(f->fn, p->fill))
        return;
    p->stream = fr_sink_stream(f->fn, p->fill, f->scratch);
    uint32_t count = count_fused_readers(f, *p, p->view);
    FR_EACH (window, windows)
        count += count_fused_readers(f, *p, *window);
    if (p->stream.may_raise || count > max_readers(f, p))
        return;
    FR_EACH (window, windows)
        FR_PUSH(f->scratch, f->openings, (Opening){p->ref, *window});
}

/* A pass over the checks costs no more than the temporary and the copy from it. */
static bool should_check_first(const Fuser *f, Producer p)
{
    if (!p.stream.may_raise || p.readers.n != 1 || !fr_can_check_first(f->fn, p.fill, &p.stream))
        return false;
    const FrInst *reader = fr_inst(f->fn, *p.readers.at);
    bool stores_in_place = reader->op == FR_OP_FILL && outputs_matter(f, &p, reader);
    p.stream.may_raise = false;
    return stores_in_place && !why_unfused(f, &p);
}

/* Gives whether a later round may yet remove a temporary. */
static bool fuse_block(Fuser *f, const FrRefs *insts)
{
    bool is_left = false;
    for (uint32_t at = insts->n; at-- > 0;) {
        Producer p = {.ref = insts->at[at], .fill = fr_inst(f->fn, insts->at[at])};
        if (p.fill->op != FR_OP_FILL)
            continue;
        p.view = p.fill->args[0];
        if (!is_private(f, &p)) {
            fr_remember(f->fn->notes, p.fill, "its array is also indexed, changed or passed on");
            FrView view = fr_view(f->fn, p.view);
            is_left |=
                fr_stays_local(f->fn, f->users, view.owner) && fr_starts_allocation(f->fn, view);
            if (f->round == WINDOWS)
                open_windows(f, &p);
            continue;
        }
        p.stream = fr_sink_stream(f->fn, p.fill, f->scratch);
        find_readers(f, &p, p.view);
        const char *reason = why_unfused(f, &p);
        fr_remember(f->fn->notes, p.fill, reason);
        if (!reason && f->round <= REPEATS)
            feed_readers(f, &p);
        else
            is_left = true;
        if (f->round == CHECKS && should_check_first(f, p))
            FR_PUSH(f->scratch, f->checked_first, p.ref);
    }
    return is_left;
}

/* Comes last, as it adds instructions. */
static void rewrite_streams(const Fuser *f)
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

static Outcome fuse_all(FrFunc *fn, Round round, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    Fuser f = {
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
static void fuse(FrFunc *fn, Round last)
{
    if (!fr_contains_op(fn, FR_OP_FILL))
        return;
    for (Round round = CHAINS; round <= last;) {
        FR_LOCAL_ARENA(scratch);
        Outcome outcome = fuse_all(fn, round, &scratch);
        fr_remove_dead(fn, &scratch);
        bool is_settled = !outcome.is_left || round == REPEATS;
        if (is_settled && fr_relabel_temporaries(fn, &scratch)) {
            fr_remove_dead(fn, &scratch);
            outcome.has_opened = true;
        }
        if (!outcome.has_opened && !outcome.is_left)
            return;
        round = outcome.has_opened ? CHAINS : round + 1;
    }
}

void fr_fuse(FrFunc *fn, FrArena *scratch)
{
    (void)scratch;
    fuse(fn, REPEATS);
}

void fr_fuse_on_host(FrFunc *fn, FrArena *scratch)
{
    (void)scratch;
    fuse(fn, CHECKS);
}
