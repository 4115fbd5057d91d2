/* Each owned value holds one reference from its definition to its last use. */
#include "opt/failures.h"
#include "opt/ownership.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

#include <string.h>

typedef struct {
    FrBuilder b;
    FrArena *scratch;
    FrOwnership ownership;
    FrFailures failures;
    FrReplacements holds;
    FrOpenBlock open;
    FrRefs held;        /* oldest first */
    uint32_t *last_use; /* by ref: a position in the open block */
} Counter;

static void count(Counter *c, FrOp op, FrRef owner)
{
    if (!fr_equals_int(c->b.fn, owner, 0))
        fr_emit(&c->b, (FrInst){.op = op, FR_ARGS(owner)});
}

/* Says whether it was there. Looks from both ends, as the oldest and newest tend to go first. */
static bool take_out(FrRefs *owners, FrRef owner)
{
    for (uint32_t i = 0; 2 * i < owners->n; i++) {
        uint32_t at = owners->at[i] == owner ? i : owners->n - 1 - i;
        if (owners->at[at] == owner) {
            owners->n--;
            memmove(owners->at + at, owners->at + at + 1, (owners->n - at) * sizeof owner);
            return true;
        }
    }
    return false;
}

/* Says whether it was held. */
static bool let_go(Counter *c, FrRef owner)
{
    if (!take_out(&c->held, owner))
        return false;
    fr_note_held(&c->failures, owner, false);
    return true;
}

static void hold_only(Counter *c, FrRefs owners)
{
    FR_EACH (owner, c->held)
        fr_note_held(&c->failures, *owner, false);
    c->held = owners;
    FR_EACH (owner, c->held)
        fr_note_held(&c->failures, *owner, true);
}

static void find_last_uses(Counter *c)
{
    const FrRefs *insts = &c->open.old.insts;
    FR_EACH (ref, c->held)
        c->last_use[*ref] = 0;
    for (uint32_t at = 0; at < insts->n; at++) {
        const FrInst *inst = fr_inst(c->b.fn, insts->at[at]);
        c->last_use[insts->at[at]] = at;
        for (uint32_t i = 0; i < inst->nargs && inst->op != FR_OP_PHI; i++)
            c->last_use[c->ownership.keeper[inst->args[i]]] = at;
    }
}

static bool dies_by(const Counter *c, FrRef owner, uint32_t at)
{
    return c->last_use[owner] <= at && !fr_is_live_out(&c->ownership, c->open.id, owner);
}

static void release_if_dead(Counter *c, FrRef ref, uint32_t at)
{
    FrRef owner = c->ownership.keeper[ref];
    if (owner && dies_by(c, owner, at) && let_go(c, owner))
        count(c, FR_OP_RELEASE, owner);
}

/* Whether the owner is only stored from here on, with no failure or release that could matter. */
static bool is_given_away(const Counter *c, FrRef owner, uint32_t at)
{
    if (c->ownership.keeper[owner] != owner || fr_is_live_out(&c->ownership, c->open.id, owner))
        return false;
    while (++at <= c->last_use[owner]) {
        const FrInst *inst = fr_inst(c->b.fn, c->open.old.insts.at[at]);
        bool is_plain_store = inst->op == FR_OP_STORE && (at == c->last_use[owner] ||
                                                          fr_equals_int(c->b.fn, inst->args[0], 0));
        if (!is_plain_store && inst->op != FR_OP_OFFSET && inst->op != FR_OP_LOAD &&
            inst->op != FR_OP_RETAIN)
            return false;
    }
    return true;
}

/* Adds a reference to `owner`, or passes on the one that is about to be released. */
static void take_reference(Counter *c, FrRef owner, bool can_move)
{
    if (!can_move || !let_go(c, owner))
        count(c, FR_OP_RETAIN, owner);
}

static void rebuild(Counter *c, FrRef ref, uint32_t at)
{
    const FrInst *inst = fr_inst(c->b.fn, ref);
    bool is_owned = c->ownership.keeper[ref] == ref;
    switch (inst->op) {
    case FR_OP_CHECK:
    case FR_OP_PROPAGATE:
        fr_lower_failure(&c->failures, &c->b, inst, &c->held);
        break;
    case FR_OP_ALLOCATE:
        fr_call_allocator(&c->b, ref);
        fr_fail_if_null(&c->failures, &c->b, ref, &c->held);
        break;
    case FR_OP_KEEP:
        break;
    case FR_OP_RETAIN:
        take_reference(c, inst->args[0], is_given_away(c, inst->args[0], at));
        break;
    case FR_OP_HOLD:
        c->holds.by[ref] = inst->args[0];
        if (is_owned)
            take_reference(c, inst->args[0], dies_by(c, inst->args[0], at));
        break;
    default:
        fr_append_inst(c->b.fn, c->b.block, ref);
        if (is_owned && inst->op == FR_OP_SELECT)
            count(c, FR_OP_RETAIN, ref);
        break;
    }
    if (is_owned) {
        FR_PUSH(c->scratch, c->held, ref);
        fr_note_held(&c->failures, ref, true);
    }
}

/* The owner that the branch has just found to be null on its way to `succ`, or 0. */
static FrRef null_on_edge(const FrFunc *fn, FrBlockId from, FrBlockId succ)
{
    const FrInst *last = fr_terminator(fn, from);
    if (last->op != FR_OP_BRANCH)
        return 0;
    const FrInst *test = fr_inst(fn, last->args[0]);
    FrOp op = fr_block(fn, from)->succs[0] == succ ? FR_OP_EQ : FR_OP_NE;
    return test->op == op && fr_equals_int(fn, test->args[1], 0) ? test->args[0] : 0;
}

/* Puts the counts before the jump that takes the edge. */
static void count_on_edge(Counter *c, FrBlockId from, FrBlockId succ, const FrRefs *retained,
                          const FrRefs *released)
{
    FrFunc *fn = c->b.fn;
    if (retained->n + released->n == 0)
        return;
    c->b.block = fr_block(fn, from)->nsuccs == 1 ? from : fr_split_edge(fn, from, succ);
    FrRefs *insts = &fr_block(fn, c->b.block)->insts;
    FrRef jump = insts->at[--insts->n];
    FR_EACH (owner, *retained)
        count(c, FR_OP_RETAIN, *owner);
    FR_EACH (owner, *released)
        count(c, FR_OP_RELEASE, *owner);
    fr_append_inst(fn, c->b.block, jump);
}

static void cross_edge(Counter *c, FrBlockId from, FrBlockId succ)
{
    FrFunc *fn = c->b.fn;
    FrRefs retained = {0}, dying = {0};
    FR_EACH (owner, c->held)
        if (!fr_is_live_in(&c->ownership, succ, *owner))
            FR_PUSH(c->scratch, dying, *owner);
    for (uint32_t i = 0, nphis = fr_count_phis(fn, succ); i < nphis; i++) {
        FrRef phi = fr_block(fn, succ)->insts.at[i];
        if (!c->ownership.keeper[phi])
            continue;
        FrRef input = fr_inst(fn, phi)->args[fr_pred_index(fn, succ, from)];
        if (!take_out(&dying, input) && !fr_equals_int(fn, input, 0))
            FR_PUSH(c->scratch, retained, input);
    }
    take_out(&dying, null_on_edge(fn, from, succ));
    count_on_edge(c, from, succ, &retained, &dying);
}

static void count_block(Counter *c, FrBlockId id)
{
    FrFunc *fn = c->b.fn;
    uint32_t nphis = fr_count_phis(fn, id);
    c->open = fr_open_block(fn, id);
    c->b.block = id;
    hold_only(c, fr_live_in(&c->ownership, id, c->scratch));
    find_last_uses(c);

    const FrRefs *insts = &c->open.old.insts;
    for (uint32_t at = 0; at < nphis; at++)
        rebuild(c, insts->at[at], at);
    for (uint32_t at = 0; at < nphis; at++)
        release_if_dead(c, insts->at[at], at);
    for (uint32_t at = nphis; at + 1 < insts->n; at++) {
        const FrInst *inst = fr_inst(fn, insts->at[at]);
        uint32_t nargs = inst->nargs;
        c->b.span = inst->span;
        rebuild(c, insts->at[at], at);
        if (c->b.block == FR_NO_BLOCK)
            return;
        for (uint32_t i = 0; i < nargs; i++)
            release_if_dead(c, inst->args[i], at);
        release_if_dead(c, insts->at[at], at);
    }

    FrBlockId last = c->b.block;
    fr_close_block(fn, &c->open, last);
    for (uint32_t i = 0; i < c->open.old.nsuccs; i++)
        cross_edge(c, last, c->open.old.succs[i]);
}

static FrOwnerState *find_ends(const Counter *c, const FrCfg *cfg)
{
    const FrFunc *fn = c->b.fn;
    FrOwnerState *owners = FR_NEW(c->scratch, FrOwnerState, fn->insts.n);
    uint32_t position = 0;
    FR_EACH (id, cfg->order) {
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                owners[c->ownership.keeper[inst->args[i]]].end = ++position;
        }
    }
    return owners;
}

void fr_count_references(FrUnit *unit, FrFunc *fn, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    fr_borrow_items(fn, &cfg, scratch);
    Counter c = {
        .b = {.fn = fn},
        .scratch = scratch,
        .ownership = fr_analyse_ownership(fn, &cfg, scratch),
        .failures = {.unit = unit, .scratch = scratch},
        .holds = fr_new_replacements(fn, scratch),
        .last_use = FR_NEW(scratch, uint32_t, fn->insts.n),
    };
    c.failures.owners = find_ends(&c, &cfg);
    FR_EACH (id, cfg.order)
        count_block(&c, *id);
    fr_finish_failures(&c.failures, fn);
    fr_apply_replacements(&c.holds);
}
