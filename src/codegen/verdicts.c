/* One note for each place that has loops, saying whether they were vectorised and why not. */
#include "codegen/remarks.h"

#include <string.h>

typedef struct {
    const FrModule *module;
    FrArena *arena;
    FrNote note;
} Verdict;

static const char reorder_fix[] = "allow another order with `fastmath={'reassoc'}`";
static const char reorder_reason[] = "its floats must be accumulated in the order written";
static const char call_reason[] = "it makes a call that has no vector form";
static const char carried_reason[] = "each iteration needs a value from the one before";

/* The first that matches counts. */
static const struct {
    const char *remark, *words, *fix;
} refusals[] = {
    {"reorder floating-point", reorder_reason, reorder_fix},
    {"unsafe dependent memory", "an iteration may use an item that another one writes", NULL},
    {"array bounds", "its indices are irregular, so its reads and writes may overlap", NULL},
    {"memory checks", "too many of its arrays may overlap", NULL},
    {"reorder memory", "too many of its arrays may overlap", NULL},
    {"memory dependencies", "its arrays may overlap in a way that cannot be checked", NULL},
    {"invariant address", "every iteration writes the same item", "accumulate in a variable"},
    {"identified as reduction", carried_reason, NULL},
    {"used outside the loop", carried_reason, NULL},
    {"not beneficial", "LLVM estimates that vectors would be no faster", NULL},
    {"trip count", "it has too few iterations", NULL},
    {"substituted for a select", "a branch in it cannot be turned into a mask", NULL},
};

static const char *const exit_remarks[] = {
    "exit",         "uncountable", "number of loop iterations",
    "control flow", "faulting",    "induction variable"};

static bool is_about_exits(const FrLoopFate *fate)
{
    for (size_t i = 0; i < FR_COUNT(exit_remarks); i++)
        if (strstr(fate->refusal, exit_remarks[i]))
            return true;
    return false;
}

/* NULL if only the loop's own test ends it. */
static const char *describe_exits(Verdict *v, const FrLoopFate *fate)
{
    FrText text = {0};
    uint32_t nquotes = 0, nothers = 0;
    for (FrBlockId id = 0; id < fate->fn->blocks.n; id++) {
        if (!fr_may_leave(fate->fn, fate->node, id))
            continue;
        const FrInst *branch = fr_terminator(fate->fn, id);
        const char *way = fr_recall_at(v->module->unit->notes, branch->span);
        nothers += !(branch->flags & FR_LIKELY);
        if (!way || !(branch->flags & FR_LIKELY) || nquotes == FR_COUNT(v->note.quotes) ||
            (nquotes > 0 && fr_is_same_span(v->note.quotes[nquotes - 1].span, branch->span)))
            continue;
        if (fr_is_same_span(branch->span, fate->node->span))
            fr_append(v->arena, &text, "%sit %s", nquotes ? "; " : "", way);
        else
            fr_append(v->arena, &text, "%s`{%u}` %s", nquotes ? "; " : "", nquotes, way);
        v->note.quotes[nquotes++].span = branch->span;
        if (strstr(way, "ZeroDivisionError"))
            v->note.fix = "`error_model='numpy'` drops the check for a zero divisor";
    }
    if (nothers > 1)
        fr_append(v->arena, &text, "%sit can end early", nquotes ? "; " : "");
    return text.at;
}

static const char *describe_call(Verdict *v, const FrInst *call)
{
    if (!call)
        return call_reason;
    if (call->op == FR_OP_MATH)
        return fr_format(v->arena, "%s has no vector form", fr_math_info[call->imm.i].text);
    if (call->op == FR_OP_RETAIN || call->op == FR_OP_RELEASE)
        return "it counts references to arrays or lists";
    if (call->op == FR_OP_CALL_C && strcmp(call->imm.text, "fr_rt_list_grow") == 0)
        return "it appends to a list";
    const char *way = fr_recall_at(v->module->unit->notes, call->span);
    bool is_told = way && !strstr(way, "raise");
    if (fr_is_same_span(call->span, v->note.span) || call->span.source->is_library)
        return call_reason;
    v->note.quotes[0].span = call->span;
    return fr_format(v->arena, "`{0}` %s", is_told ? way : "calls the runtime");
}

static bool is_strided(const FrLoopFate *fate)
{
    int64_t stride = 0;
    FR_EACH (inst, fate->insts)
        if ((*inst)->op == FR_OP_OFFSET && !fr_is_int(fate->fn, (*inst)->args[2], &stride))
            return true;
    return false;
}

/* Whether the loop uses a float total while it is still being added up, as a running sum does. */
static bool reads_running_total(const FrLoopFate *fate)
{
    FR_EACH (user, fate->insts) {
        for (uint32_t i = 0; (*user)->op != FR_OP_PHI && i < (*user)->nargs; i++) {
            const FrInst *sum = fr_inst(fate->fn, (*user)->args[i]);
            for (uint32_t k = 0; sum->op == FR_OP_ADD && sum->type->kind == FR_FLOAT && k < 2;
                 k++) {
                const FrInst *total = fr_inst(fate->fn, sum->args[k]);
                if (total->op == FR_OP_PHI && total->block == fate->node->header)
                    return true;
            }
        }
    }
    return false;
}

/* LLVM was not asked, so it has named none of the loop's other obstacles. */
static const char *describe_ordered_sum(Verdict *v, const FrLoopFate *fate)
{
    if (reads_running_total(fate))
        return carried_reason;
    const char *exits = describe_exits(v, fate);
    v->note.fix = exits ? NULL : reorder_fix;
    return exits ? fr_format(v->arena, "%s; %s", reorder_reason, exits) : reorder_reason;
}

static const char *describe_refusal(Verdict *v, const FrLoopFate *fate)
{
    if (fate->node->flags & FR_SCALAR_LOOP)
        return "its arrays are not all contiguous along one axis";
    if (fate->keeps_order)
        return describe_ordered_sum(v, fate);
    if (fate->is_scattered)
        return "it does little but move items that are not side by side";
    if (is_about_exits(fate)) {
        const char *exits = describe_exits(v, fate);
        return exits ? exits : "its number of iterations is not known when it starts";
    }
    /* Such a value is usually what an early exit gives. */
    const char *exits =
        strstr(fate->refusal, "used outside the loop") ? describe_exits(v, fate) : NULL;
    if (exits)
        return exits;
    if (strstr(fate->refusal, "call "))
        return describe_call(v, fate->culprit);
    for (size_t i = 0; i < FR_COUNT(refusals); i++) {
        if (strstr(fate->refusal, refusals[i].remark)) {
            v->note.fix = refusals[i].fix;
            return refusals[i].words;
        }
    }
    return fr_format(v->arena, "LLVM says \"%s\"", fate->refusal);
}

/* The loops at one place: an array expression's nest and its versions, or a prelude function's. */
typedef struct {
    const FrLoopFate *vectorised, *refused, *strided, *removed, *outer, *deleted;
    bool is_batched, skips;
} Place;

static void add_loop(Place *place, const FrLoopFate *fate)
{
    bool is_scalar = fate->node->flags & FR_SCALAR_LOOP;
    place->is_batched |= (fate->node->flags & FR_BATCHED) != 0;
    place->skips |= (fate->node->flags & FR_SKIPS) != 0;
    if (fate->width > 1 && fate->has_vectors)
        place->vectorised = fate;
    if (fate->has_inner_loop && !is_scalar)
        place->outer = fate;
    else if (fate->refusal[0] && !is_scalar && fate->has_code)
        place->refused = place->refused ? place->refused : fate;
    else if (fate->refusal[0] && is_strided(fate) && !fate->has_inner_loop)
        place->strided = fate;
    else if (fate->removal && !fate->has_inner_loop)
        place->removed = fate;
    else if (fate->is_deleted)
        place->deleted = fate;
}

static const char *describe_place(Verdict *v, const Place *place)
{
    const FrLoopFate *refused = place->refused ? place->refused : place->strided;
    const char *proviso = place->strided ? " (unless strided or broadcast)" : "";
    if (place->is_batched)
        return fr_format(v->arena, "is vectorised across %d iterations of a loop around it",
                         FR_LANES);
    if (place->skips)
        return "is vectorised where it can skip iterations that do nothing";
    if (place->vectorised) {
        const char *rest = place->refused ? fr_format(v->arena, ", but only in part: %s",
                                                      describe_refusal(v, refused))
                                          : proviso;
        return fr_format(v->arena, "is vectorised, %u wide%s", place->vectorised->width, rest);
    }
    if (place->removed && !place->refused)
        return fr_format(v->arena, "%s%s", place->removed->removal, proviso);
    if (refused)
        return fr_format(v->arena, "is not vectorised: %s", describe_refusal(v, refused));
    if (place->outer)
        return "is not vectorised: it has an inner loop";
    return place->deleted ? "is optimised away" : NULL;
}

void fr_note_verdicts(const FrModule *module)
{
    FrMap places = {0};
    FR_EACH (loop, module->remarks->loops) {
        FrMapValue *slot =
            fr_map_slot(module->scratch, &places, &(*loop)->node->span, sizeof(FrSpan));
        if (!slot->pointer)
            slot->pointer = FR_NEW(module->scratch, Place, 1);
        add_loop(slot->pointer, *loop);
    }
    FR_EACH (loop, module->remarks->loops) {
        FrSpan span = (*loop)->node->span;
        Place *place = fr_map_get(&places, &span, sizeof span).pointer;
        Verdict v = {module, module->scratch, {.kind = "loop", .span = span}};
        const char *verdict = describe_place(&v, place);
        if (!verdict)
            continue;
        v.note.text = fr_format(v.arena, "`{}` %s", verdict);
        fr_note(module->unit->notes, v.note);
        *place = (Place){0};
    }
}
