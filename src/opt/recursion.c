/* Every cycle of calls has an edge that leads back to a function that the search is still in. */
#include "ir/loop_tree.h"
#include "opt/polls.h"
#include "opt/rewrite.h"

typedef enum { UNSEEN, UNDER_WAY, DONE } Progress;

typedef struct {
    const FrUnit *unit;
    FrArena *scratch;
    FrMap progress; /* by FrFunc * */
    unsigned what;
} Search;

typedef struct {
    FrBlockId block;
    uint32_t position;
} Place;

typedef FR_VEC(Place) Places;

static Progress search_from(Search *s, FrFunc *fn);

/* A call through an address may lead anywhere, but only Python calls the entry. */
static bool may_lead_back(Search *s, const FrFunc *fn, const FrInst *inst)
{
    if (fr_calls(inst, FR_INDIRECT))
        return fn != s->unit->funcs.at[0];
    bool does = inst->op == FR_OP_CALL && search_from(s, inst->imm.func) == UNDER_WAY;
    for (uint32_t i = 0; i < inst->nargs && inst->op == FR_OP_CALL_C; i++) {
        const FrInst *operand = fr_inst(fn, inst->args[i]);
        does |= operand->op == FR_OP_FUNCTION && search_from(s, operand->imm.func) == UNDER_WAY;
    }
    return does;
}

static Place end_of(const FrFunc *fn, FrBlockId id)
{
    return (Place){id, fr_block(fn, id)->insts.n - 1};
}

static Place outside_loops(const FrFunc *fn, const FrCfg *cfg, Place place, FrArena *scratch)
{
    FrLoopTree tree = fr_find_loop_tree(fn, cfg, scratch);
    while (tree.innermost[place.block])
        place = end_of(fn, cfg->idom[tree.innermost[place.block]->header]);
    return place;
}

/* A frame needs checking once, at the last place that is on the way to all its calls. Away from
 * the call, the check might miss its handler. */
static void guard_calls(const Search *s, FrFunc *fn, const FrCfg *cfg, const Places *calls)
{
    bool has_handlers = fr_contains_op(fn, FR_OP_TRY);
    Places chosen = {0};
    FR_EACH (call, *calls) {
        bool is_covered = false;
        FR_EACH (earlier, chosen) {
            while (!has_handlers && !fr_dominates(cfg, earlier->block, call->block))
                *earlier = end_of(fn, cfg->idom[earlier->block]);
            is_covered |= fr_dominates(cfg, earlier->block, call->block);
        }
        if (!is_covered)
            FR_PUSH(s->scratch, chosen, *call);
    }
    if (!has_handlers)
        chosen.at[0] = outside_loops(fn, cfg, chosen.at[0], s->scratch);
    FR_EACH (place, chosen)
        fr_insert_poll(fn, place->block, place->position, s->what);
}

static Progress search_from(Search *s, FrFunc *fn)
{
    FrMapValue *state = fr_map_slot(s->scratch, &s->progress, &fn, sizeof(FrFunc *));
    if (state->number != UNSEEN || fn->blocks.n == 0)
        return (Progress)state->number;
    state->number = UNDER_WAY;
    FrCfg cfg = fr_analyse_cfg(fn, s->scratch);
    Places calls = {0};
    FR_EACH (id, cfg.order) {
        const FrRefs *insts = &fr_block(fn, *id)->insts;
        for (uint32_t at = 0; at < insts->n; at++)
            if (may_lead_back(s, fn, fr_inst(fn, insts->at[at])))
                FR_PUSH(s->scratch, calls, (Place){*id, at});
    }
    if (calls.n > 0 && !fn->c_result)
        guard_calls(s, fn, &cfg, &calls);
    fr_map_slot(s->scratch, &s->progress, &fn, sizeof(FrFunc *))->number = DONE;
    return DONE;
}

void fr_guard_recursion(const FrUnit *unit, FrArena *scratch)
{
    Search s = {unit, scratch,
                .what = FR_POLL_STACK | (unit->ignores_signals ? 0 : FR_POLL_SIGNALS)};
    for (uint32_t i = 0; i < unit->funcs.n && unit->funcs.n > 1; i++)
        search_from(&s, unit->funcs.at[i]);
}
