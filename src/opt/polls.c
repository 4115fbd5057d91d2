/* Between two polls lies at most one light pass over memory, or one call of a routine. A poll would
 * keep a loop from being vectorised, so a counted loop with nothing long in it runs in strips, and
 * polls between them. */
#include "opt/polls.h"

#include "opt/rewrite.h"
#include "opt/trips.h"

#include <string.h>

/* In instructions, roughly. */
enum { MATH_COST = 32, MOST_PASS_COST = 512, MOST_BRIEF_COST = 2048, STRIP_COST = 1 << 24 };

typedef enum { LEAVE, POLL, STRIP } Treatment;

typedef struct {
    int64_t cost; /* of an iteration, with the brief loops in it */
    bool has_long_work, has_long_user_loop;
    bool stays_scalar; /* so strips would gain nothing */
    bool dwindles, has_long_header, is_led_by_generator;
    FrBlockId guarded; /* where a failure goes to the handler around the loop; 0 if nowhere */
    FrCounter counter;
    Treatment treatment;
} Survey;

typedef struct {
    const FrUnit *unit;
    FrFunc *fn;
    FrCfg cfg;
    FrLoopTree tree;
    Survey *surveys; /* by the loop's index */
} Poller;

void fr_insert_poll(FrFunc *fn, FrBlockId block, uint32_t position, unsigned what)
{
    FrBuilder b = {fn, block, fr_inst(fn, fr_block(fn, block)->insts.at[position])->span, 0};
    FrBlockId rest = fr_split_block(fn, block, position), slow = fr_new_block(fn);
    FrRef alert = what & FR_POLL_SIGNALS ? FR_EMIT(&b, SIGNALLED, fr_bool) : fr_zero(fn, fr_bool);
    if (what & FR_POLL_STACK)
        alert = fr_binary(&b, FR_OP_OR, FR_EMIT(&b, STACK_UNSURE, fr_bool), alert);
    fr_inst(fn, fr_branch(&b, fr_not(&b, alert), rest, slow))->flags |= FR_LIKELY;
    b.block = slow;
    const char *routine = what & FR_POLL_STACK ? "fr_rt_attend_in_recursion" : "fr_rt_attend";
    FR_EMIT(&b, PROPAGATE, fr_void, FR_ARGS(FR_EMIT(&b, CALL_C, fr_pointer, .imm.text = routine)));
    fr_jump(&b, rest);
}

/* Surveying */

static bool is_brief_routine(const FrUnit *unit, const char *symbol)
{
    static const char *const prefixes[] = {
        "fr_rt_list_grow",  "fr_rt_dict_",        "fr_rt_set_find",  "fr_rt_set_insert",
        "fr_rt_table_find", "fr_rt_table_insert", "fr_rt_thread_id", "fr_rt_fault",
        "fr_legacy_source", "fr_stdlib_source",   "fr_host_matches",
    };
    for (size_t i = 0; i < FR_COUNT(prefixes); i++)
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    FR_EACH (snippet, unit->snippets)
        if (strcmp(symbol, snippet->symbol) == 0)
            return true;
    return false;
}

static int64_t cost_of(const FrInst *inst)
{
    return inst->op == FR_OP_MATH || inst->op == FR_OP_CALL_C ? MATH_COST : 1;
}

bool fr_is_light_pass(const FrFunc *fn, const FrBlockIds *blocks)
{
    int64_t cost = 0;
    FR_EACH (id, *blocks)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            cost += cost_of(fr_inst(fn, *ref));
    return cost <= MOST_PASS_COST;
}

/* An inner loop that has turned out never to repeat leaves its TRY behind, perhaps in a branch. */
static bool guards_loop(const Poller *p, const FrLoopNode *loop, FrBlockId id)
{
    const FrInst *last = fr_terminator(p->fn, id);
    return last->op == FR_OP_TRY && last->imm.i &&
           fr_dominates(&p->cfg, id, fr_above_latches(p->fn, &p->cfg, loop));
}

static void survey_block(const Poller *p, const FrLoopNode *loop, FrBlockId id)
{
    Survey *survey = &p->surveys[loop->index];
    if (!survey->guarded && guards_loop(p, loop, id))
        survey->guarded = fr_block(p->fn, id)->succs[0];
    FR_EACH (ref, fr_block(p->fn, id)->insts) {
        const FrInst *inst = fr_inst(p->fn, *ref);
        bool calls_c = inst->op == FR_OP_CALL_C;
        survey->cost += cost_of(inst);
        survey->stays_scalar |= inst->op == FR_OP_SUSPEND;
        /* The generator's own loop polls as it needs to. */
        if (id == loop->header && fr_calls(inst, "fr_rt_resume") && fr_may_leave(p->fn, loop, id)) {
            survey->is_led_by_generator = true;
        } else if (inst->op == FR_OP_CALL || inst->op == FR_OP_FORK ||
                   (calls_c && !is_brief_routine(p->unit, inst->imm.text))) {
            survey->has_long_work = true;
            survey->has_long_header |= id == loop->header;
        }
    }
}

static Treatment choose_treatment(const Poller *p, const FrLoopNode *loop, const FrCounter *counter)
{
    const Survey *survey = &p->surveys[loop->index];
    if (loop->flags & FR_UNPOLLED)
        return LEAVE;
    if (loop->flags & FR_BUILT_IN)
        return survey->has_long_user_loop ? POLL : LEAVE;
    if (survey->has_long_work)
        return POLL;
    bool is_one_pass =
        survey->cost <= MOST_PASS_COST && fr_is_bounded_by_memory(p->fn, &p->cfg, loop, counter);
    if (survey->is_led_by_generator || is_one_pass || survey->dwindles)
        return LEAVE;
    return counter && !survey->stays_scalar && !survey->guarded ? STRIP : POLL;
}

/* Inner loops must be settled first. */
static void settle_loop(const Poller *p, const FrLoopNode *loop)
{
    Survey *survey = &p->surveys[loop->index];
    const FrCounter *counter =
        fr_find_counter(p->fn, loop, &survey->counter) ? &survey->counter : NULL;
    int64_t trips = counter ? fr_most_trips(p->fn, loop, counter) : INT64_MAX;
    survey->dwindles = !counter && fr_dwindles(p->fn, &p->cfg, loop);
    if (survey->dwindles) {
        trips = FR_MOST_DWINDLING_TRIPS;
        survey->stays_scalar = true;
    }
    bool is_brief = loop->flags & FR_UNROLLED ||
                    (!survey->has_long_work && trips <= MOST_BRIEF_COST / survey->cost);
    survey->treatment = is_brief ? LEAVE : choose_treatment(p, loop, counter);
    if (!loop->parent)
        return;
    Survey *outer = &p->surveys[loop->parent->index];
    outer->stays_scalar |= survey->stays_scalar || !is_brief;
    outer->cost += is_brief && trips <= MOST_BRIEF_COST ? trips * survey->cost : survey->cost;
    if (is_brief || (survey->treatment == POLL && !survey->has_long_header)) {
        outer->has_long_work |= is_brief && survey->has_long_work;
        return;
    }
    outer->has_long_work = true;
    outer->has_long_user_loop |= !(loop->flags & FR_BUILT_IN);
}

/* Changing */

static void poll_at_start(FrFunc *fn, FrBlockId id)
{
    fr_insert_poll(fn, id, fr_count_phis(fn, id), FR_POLL_SIGNALS);
}

/* The poll goes after a test at the top, so that LLVM can still move that to the bottom. */
static FrBlockId start_of_body(const FrFunc *fn, const FrLoopNode *loop)
{
    const FrBlock *header = fr_block(fn, loop->header);
    if (fr_terminator(fn, loop->header)->op != FR_OP_BRANCH ||
        !fr_may_leave(fn, loop, loop->header))
        return loop->header;
    FrBlockId id = header->succs[!fr_is_in_loop(loop, header->succs[0])];
    const FrBlock *body = fr_block(fn, id);
    bool only_goes_back = body->insts.n == 1 && body->succs[0] == loop->header;
    return only_goes_back || body->preds.n > 1 ? loop->header : id;
}

static FrRef end_of_strip(FrBuilder *b, const Survey *survey, FrRef first)
{
    const FrCounter *counter = &survey->counter;
    if (counter->moving != counter->phi) {
        const FrInst *moving = fr_inst(b->fn, counter->moving);
        FrRef args[] = {moving->args[0], moving->args[1]};
        args[args[0] != counter->phi] = first;
        first = fr_binary(b, moving->op, args[0], args[1]);
    }
    int64_t length = STRIP_COST / survey->cost + 1;
    FrOp nearer = counter->rises ? FR_OP_MIN : FR_OP_MAX;
    first =
        fr_binary_int(b, nearer, first, counter->rises ? INT64_MAX - length : INT64_MIN + length);
    FrRef end = fr_exact(b, FR_OP_ADD, first, fr_i64(b, counter->rises ? length : -length));
    return fr_binary(b, nearer, end, counter->bound);
}

static FrRef compare_with(FrBuilder *b, const FrCounter *counter, FrRef bound)
{
    FrOp op = fr_inst(b->fn, counter->comparison)->op;
    return counter->rises ? fr_binary(b, op, counter->moving, bound)
                          : fr_binary(b, op, bound, counter->moving);
}

/* Gives the header of a loop around this one, with a phi for each of this one's. */
static FrBlockId begin_strips(FrBuilder *b, FrBlockId header, uint32_t entry, const Survey *survey)
{
    FrFunc *fn = b->fn;
    FrBlockId outer = fr_split_edge(fn, fr_block(fn, header)->preds.at[entry], header);
    FrRef jump = fr_reopen(b, outer);
    for (uint32_t i = 0, count = fr_count_phis(fn, header); i < count; i++) {
        FrInst *inner = fr_inst(fn, fr_block(fn, header)->insts.at[i]);
        FrRef phi = fr_add_phi(fn, outer, inner->type);
        fr_add_operand(fn, phi, inner->args[entry]);
        inner->args[entry] = phi;
    }
    FrRef end = end_of_strip(b, survey, fr_inst(fn, survey->counter.phi)->args[entry]);
    fr_append_inst(fn, outer, jump);

    FrRef test = fr_reopen(b, survey->counter.test);
    fr_inst(fn, test)->args[0] = compare_with(b, &survey->counter, end);
    fr_append_inst(fn, b->block, test);
    return outer;
}

/* A new block on the loop's way out. A fault that was deferred waits no longer than its strip. */
static FrBlockId split_exit(FrFunc *fn, FrBlockId test)
{
    FrBlockId exit = fr_block(fn, test)->succs[1];
    const FrInst *last = fr_terminator(fn, exit);
    if (last->op == FR_OP_JUMP && last->imm.i == FR_AFTER_DEFERRED)
        return fr_split_edge(fn, exit, fr_block(fn, exit)->succs[0]);
    return fr_split_edge(fn, test, exit);
}

static void cut_into_strips(FrFunc *fn, const FrLoopNode *loop, uint32_t entry,
                            const Survey *survey)
{
    const FrCounter *counter = &survey->counter;
    const FrBlock *header = fr_block(fn, loop->header);
    FrBuilder b = {.fn = fn, .span = loop->span};
    FrBlockId outer = begin_strips(&b, loop->header, entry, survey), again = fr_new_block(fn);

    fr_reopen(&b, split_exit(fn, counter->test));
    FrRef is_done = fr_not(&b, compare_with(&b, counter, counter->bound));
    fr_add_edge(fn, b.block, again);
    FR_EMIT(&b, BRANCH, fr_void, .flags = FR_LIKELY, FR_ARGS(is_done));

    b.block = again;
    for (uint32_t i = 0, count = fr_count_phis(fn, outer); i < count; i++) {
        FrRef phi = header->insts.at[i];
        fr_add_operand(fn, fr_block(fn, outer)->insts.at[i],
                       counter->tests_last ? fr_inst(fn, phi)->args[entry == 0] : phi);
    }
    fr_inst(fn, fr_jump(&b, outer))->flags |= FR_SCALAR_LOOP;
    poll_at_start(fn, again);
}

static void poll_in_loops(const FrUnit *unit, FrFunc *fn, FrArena *scratch)
{
    Poller p = {.unit = unit, .fn = fn, .cfg = fr_analyse_cfg(fn, scratch)};
    p.tree = fr_find_loop_tree(fn, &p.cfg, scratch);
    uint32_t count = p.tree.loops.n;
    p.surveys = FR_NEW(scratch, Survey, count);
    FR_EACH (id, p.cfg.order)
        if (p.tree.innermost[*id])
            survey_block(&p, p.tree.innermost[*id], *id);
    for (uint32_t i = count; i-- > 0;)
        settle_loop(&p, p.tree.loops.at[i]);

    /* The tree knows nothing of the blocks that changes add. */
    FrBlockId *starts = FR_NEW(scratch, FrBlockId, count);
    int *entries = FR_NEW(scratch, int, count);
    for (uint32_t i = 0; i < count; i++) {
        FrBlockId guarded = p.surveys[i].guarded;
        starts[i] = guarded ? guarded : start_of_body(fn, p.tree.loops.at[i]);
        entries[i] = fr_only_entry(fn, p.tree.loops.at[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        if (p.surveys[i].treatment == STRIP)
            cut_into_strips(fn, p.tree.loops.at[i], (uint32_t)entries[i], &p.surveys[i]);
    for (uint32_t i = 0; i < count; i++)
        if (p.surveys[i].treatment == POLL)
            poll_at_start(fn, starts[i]);
}

void fr_add_polls(const FrUnit *unit, FrArena *scratch)
{
    for (uint32_t i = 0; i < unit->funcs.n && !unit->ignores_signals; i++)
        poll_in_loops(unit, unit->funcs.at[i], scratch);
    fr_guard_recursion(unit, scratch);
}
