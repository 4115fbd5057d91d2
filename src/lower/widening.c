#include "lower/widening.h"

#include "lower/call.h"

enum { LONGEST_TRACE = 64 };

typedef struct {
    const FrTyped *typed;
    FrNotes *notes;
    FrArena *arena;
} Witness;

static const FrInst *inst_of(const Witness *w, FrRef ref)
{
    return fr_inst(w->typed->fn, ref);
}

/* The type of a number, or of an array's items; otherwise none. A weak number widens nothing. */
static const FrType *number_of(const Witness *w, FrRef ref)
{
    const FrType *type = w->typed->types[ref];
    while (type && (type->kind == FR_ARRAY || type->kind == FR_OPTIONAL || type->kind == FR_METHOD))
        type = type->item;
    return type && fr_is_number(type) && !type->is_weak ? type->plain : fr_none;
}

static bool is_narrow(const FrType *type)
{
    return type == fr_float32 || type == fr_complex64;
}

static bool is_wide(const FrType *type)
{
    return type == fr_float64 || type == fr_complex128;
}

static bool is_large_integer(const FrType *type)
{
    return type->kind == FR_INT && type->bits >= 32;
}

/* Whether a cast between these widens a float, in a tuple too. */
static bool cast_widens(const FrType *from, const FrType *to)
{
    if (!from || !to)
        return false;
    if (to->kind == FR_OPTIONAL)
        return cast_widens(from->kind == FR_OPTIONAL ? from->item : from, to->item);
    for (uint32_t i = 0; from->kind == FR_TUPLE && i < from->count && i < to->count; i++)
        if (cast_widens(from->items[i], to->items[i]))
            return true;
    return is_narrow(from->plain) && is_wide(to->plain);
}

static FrRef find_operand(const Witness *w, const FrInst *inst, bool (*test)(const FrType *))
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (test(number_of(w, inst->args[i])))
            return inst->args[i];
    return 0;
}

static FrQuote quote(const Witness *w, FrRef ref)
{
    return (FrQuote){inst_of(w, ref)->span, inst_of(w, ref)->name};
}

static const char *elsewhere(const Witness *w, FrRef ref, FrSpan here)
{
    uint32_t line = inst_of(w, ref)->span.line;
    return line == here.line ? "" : fr_format(w->arena, " on line %u", line);
}

typedef struct {
    FrRef ref;
    bool was_widened; /* then it has a note of its own, and that one's fix comes first */
} Origin;

static bool is_arithmetic(const FrInst *inst)
{
    return inst->op == FR_OP_PY_BUILTIN && fr_operator_symbol(inst->imm.text);
}

static Origin trace(const Witness *w, FrRef ref, FrMap *seen)
{
    const FrInst *inst = inst_of(w, ref);
    if (fr_map_slot(w->arena, seen, &ref, sizeof ref)->number++)
        return (Origin){0};
    if (is_arithmetic(inst) && find_operand(w, inst, is_narrow))
        return (Origin){ref, true};
    bool inherits = inst->op == FR_OP_PY_ASSIGN || inst->op == FR_OP_PHI || is_arithmetic(inst);
    if (!inherits || !find_operand(w, inst, is_wide) || seen->count > LONGEST_TRACE)
        return (Origin){ref, false};
    Origin origin = {0};
    for (uint32_t i = 0; i < inst->nargs && !origin.ref; i++)
        if (is_wide(number_of(w, inst->args[i])))
            origin = trace(w, inst->args[i], seen);
    return origin;
}

/* Follows variables and operators back to the first expression that made `ref` wide. */
static Origin origin_of(const Witness *w, FrRef ref)
{
    Origin origin = is_wide(number_of(w, ref)) ? trace(w, ref, &(FrMap){0}) : (Origin){0};
    return origin.ref ? origin : (Origin){ref, false};
}

/* Sets the fix, which quotes the culprit's origin as {2}. */
static void advise(const Witness *w, FrRef culprit, FrNote *note)
{
    Origin found = origin_of(w, culprit);
    if (found.was_widened)
        return;
    FrRef ref = found.ref;
    const FrInst *origin = inst_of(w, ref);
    const char *narrow = number_of(w, ref)->kind == FR_COMPLEX ? "complex64" : "float32";
    const char *where = ref == culprit ? "" : elsewhere(w, ref, note->span);
    note->quotes[2] = quote(w, ref);
    if (origin->op == FR_OP_PARAM && is_wide(number_of(w, ref)))
        note->fix = fr_format(w->arena, "pass `{2}` as %s", narrow);
    else if (w->typed->types[ref]->kind == FR_ARRAY)
        note->fix = fr_format(w->arena, "make `{2}`%s an array of %s", where, narrow);
    else
        note->fix = fr_format(w->arena, "write `np.%s({2})`%s", narrow, where);
}

static void note_culprit(const Witness *w, FrSpan span, FrRef narrow, FrRef culprit,
                         const char *text)
{
    FrNote note = {"float64", span, text, .quotes = {quote(w, narrow), quote(w, culprit)}};
    advise(w, culprit, &note);
    fr_note(w->notes, note);
}

static bool converts(const FrFunc *fn, FrRef first, FrSpan span)
{
    for (FrRef ref = first; ref < fn->insts.n; ref++) {
        const FrInst *inst = fr_inst(fn, ref);
        if (inst->op == FR_OP_MAP && converts(inst->imm.func, 1, span))
            return true;
        if (inst->op == FR_OP_CONVERT && inst->type == fr_float64 &&
            fr_type_of(fn, inst->args[0]) == fr_float32 && fr_is_same_span(inst->span, span))
            return true;
    }
    return false;
}

static void note_store(const Witness *w, const FrInst *inst)
{
    if (is_wide(number_of(w, inst->args[0])) && is_narrow(number_of(w, inst->args[2])))
        note_culprit(w, inst->span, inst->args[2], inst->args[0],
                     "`{0}` is widened to be stored in `{1}`");
}

/* np.float64(x) and x.astype(np.float64) ask for it. */
static bool names_a_type(const Witness *w, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (fr_named_number(w->typed->types[inst->args[i]]))
            return true;
    return false;
}

static void note_operation(const Witness *w, FrRef ref, bool has_converted)
{
    const FrInst *inst = inst_of(w, ref);
    FrRef narrow = find_operand(w, inst, is_narrow), culprit = find_operand(w, inst, is_wide);
    bool is_result_wide = is_wide(number_of(w, ref));
    /* The conversion of a constant is folded away, and leaves only its type to show. */
    bool is_widened = has_converted || (inst->op == FR_OP_PY_BUILTIN && is_result_wide);
    if (!narrow || !is_widened || names_a_type(w, inst) ||
        (culprit && origin_of(w, culprit).was_widened))
        return;
    if (!culprit && is_result_wide && inst->op == FR_OP_PY_BUILTIN)
        culprit = find_operand(w, inst, is_large_integer);
    if (culprit) {
        const char *what = w->typed->constants[culprit].type ? "the constant " : "";
        note_culprit(w, inst->span, narrow, culprit,
                     fr_format(w->arena, "`{0}` is widened because %s`{1}` is %s", what,
                               number_of(w, culprit)->name));
    } else if (is_result_wide) {
        fr_note(w->notes,
                (FrNote){"float64", inst->span, "`{}` widens `{0}`", .quotes = {quote(w, narrow)}});
    }
}

static void note_phi(const Witness *w, FrRef ref)
{
    const FrInst *phi = inst_of(w, ref);
    FrRef culprit = find_operand(w, phi, is_wide);
    culprit = culprit ? culprit : find_operand(w, phi, is_large_integer);
    for (uint32_t i = 0; i < phi->nargs; i++) {
        FrRef narrow = phi->args[i];
        FrBlockId from = fr_block(w->typed->fn, phi->block)->preds.at[i];
        if (!fr_is_live_edge(w->typed, from, phi->block) ||
            !cast_widens(w->typed->types[narrow], w->typed->types[ref]))
            continue;
        FrSpan span = phi->name ? inst_of(w, narrow)->span : phi->span;
        if (!culprit) {
            fr_note(w->notes, (FrNote){"float64", span, "`{0}` is widened to match another path",
                                       .quotes = {quote(w, narrow)}});
            continue;
        }
        const char *text = fr_format(w->arena, "`{0}` is widened because `{1}` is %s%s",
                                     number_of(w, culprit)->name, elsewhere(w, culprit, span));
        note_culprit(w, span, narrow, culprit, text);
    }
}

static FrRef find_other_result(const Witness *w)
{
    FR_EACH (id, w->typed->cfg.order) {
        const FrInst *last = fr_terminator(w->typed->fn, *id);
        if (last->op != FR_OP_RETURN || !w->typed->live_blocks[*id])
            continue;
        const FrType *type = number_of(w, last->args[0]);
        if (is_wide(type) || is_large_integer(type))
            return last->args[0];
    }
    return 0;
}

static void note_return(const Witness *w, const FrInst *inst)
{
    FrRef narrow = inst->args[0];
    if (!cast_widens(w->typed->types[narrow], w->typed->result))
        return;
    FrRef other = w->typed->declared_result ? 0 : find_other_result(w);
    if (other) {
        note_culprit(w, inst->span, narrow, other,
                     fr_format(w->arena, "`{0}` is widened because `{1}`, also returned, is %s",
                               number_of(w, other)->name));
        return;
    }
    const char *text =
        fr_format(w->arena, "`{0}` is widened because the result is %s%s",
                  w->typed->declared_result ? "declared as " : "", w->typed->result->name);
    fr_note(w->notes, (FrNote){"float64", inst->span, text, .quotes = {quote(w, narrow)}});
}

void fr_note_widening(const FrBody *body, FrRef ref, FrRef first)
{
    const FrLowering *l = body->l;
    Witness w = {body->typed, l->unit->notes, l->arena};
    const FrInst *inst = inst_of(&w, ref);
    if (body->typed->fn->source->is_library || l->error)
        return;
    if (inst->op == FR_OP_PHI)
        note_phi(&w, ref);
    else if (inst->op == FR_OP_RETURN)
        note_return(&w, inst);
    else if (fr_is_builtin(inst, "operator.setitem"))
        note_store(&w, inst);
    else if (inst->op == FR_OP_PY_BUILTIN || inst->op == FR_OP_PY_CALL)
        note_operation(&w, ref, converts(l->b.fn, first, inst->span));
}
