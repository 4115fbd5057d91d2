/* Open types: the item types of empty containers, which later use decides.
 *
 * While a type is open, whatever is stored in it is unified, and reading gives what was stored so
 * far. A callee that is given an open type is a probe: it is inferred only for what it stores and
 * returns, and never lowered. The open types of a function and of its probes are in one table. Once
 * the sweeps are stable some are closed, and inference starts over. */
#include "infer/inference.h"

#include "lower/open.h"
#include "types/unify.h"

#include <string.h>

enum { DEPTH_SHIFT = 32 };

static FrOpenType *entry_of(const FrInference *in, const FrType *open)
{
    /* A recursive call may bring one that belongs to a caller. */
    while (in && in->depth != open->value >> DEPTH_SHIFT)
        in = in->caller;
    uint32_t index = (uint32_t)open->value;
    return in && index < in->open_types.n ? in->open_types.at[index] : NULL;
}

const FrType *fr_type_at_site(FrLowering *l, uint32_t index)
{
    FrInference *owner = ((FrInference *)l)->owner;
    FrSite site = {l->evaluating, index};
    const FrType *closed = fr_map_get(&l->typed->closed_types, &site, sizeof site).constant;
    if (closed)
        return closed;
    FR_EACH (known, owner->open_types) {
        FrOpenType *entry = *known;
        if (entry->typed == l->typed && entry->site.ref == site.ref && entry->site.index == index) {
            entry->is_in_use = !entry->closed;
            return entry->closed ? entry->closed : entry->type;
        }
    }
    FrOpenType *entry = FR_NEW(l->arena, FrOpenType, 1);
    *entry = (FrOpenType){.typed = l->typed, .site = site, .is_in_use = true};
    entry->type = fr_open_type((int64_t)owner->depth << DEPTH_SHIFT | owner->open_types.n);
    FR_PUSH(l->arena, owner->open_types, entry);
    return entry->type;
}

const FrType *fr_stored_so_far(FrLowering *l, const FrType *open)
{
    const FrOpenType *entry = entry_of((FrInference *)l, open);
    return entry ? entry->stored : NULL;
}

static bool mentions(const FrType *type, const FrType *open)
{
    for (uint32_t i = 0; type->is_open && type->items && i < type->count; i++)
        if (mentions(type->items[i], open))
            return true;
    return type == open || (type->is_open && type->item && mentions(type->item, open));
}

void fr_store_in_open(FrLowering *l, const FrType *open, const FrType *type, bool is_exact)
{
    FrInference *in = (FrInference *)l;
    FrOpenType *entry = entry_of(in, open);
    if (!entry || entry->is_busy || mentions(type, open))
        return;
    const FrType *before = entry->stored, *joint = before ? fr_unify(before, type) : type;
    if (entry->is_exact && !before->is_open)
        return;
    /* After a conflict, the store that does not fit reports it. */
    entry->stored = is_exact && !type->is_open ? type : joint ? joint : before;
    entry->is_exact = is_exact && !type->is_open;
    in->owner->stores += entry->stored != before;
    entry->is_busy = true;
    if (before)
        fr_match_open(l, before, type);
    entry->is_busy = false;
}

static const FrType *with_own_types(FrLowering *l, const FrType *type, uint32_t *count)
{
    if (!type->is_open)
        return type;
    if (type->kind == FR_OPEN)
        return fr_type_at_site(l, (*count)++);
    if (type->kind == FR_LIST)
        return fr_list_type(with_own_types(l, type->item, count));
    if (type->kind == FR_OPTIONAL)
        return fr_optional_type(with_own_types(l, type->item, count));
    const FrType **items = FR_NEW(l->arena, const FrType *, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        items[i] = with_own_types(l, type->items[i], count);
    return fr_tuple_like(type, items);
}

const FrType *fr_parameter_type(FrInference *in, uint32_t index)
{
    const FrType *type = in->typed->params[index];
    in->l.evaluating = in->typed->fn->params.at[index];
    return in->owner == in ? with_own_types(&in->l, type, &(uint32_t){0}) : type;
}

bool fr_may_need_open_displays(const FrInference *in)
{
    const FrTyped *typed = in->typed;
    bool has_display = false, fails_on_list = false;
    for (FrRef ref = 0; ref < typed->fn->insts.n; ref++) {
        const FrInst *inst = fr_inst(typed->fn, ref);
        has_display |= inst->op == FR_OP_PY_LIST && inst->nargs > 0 && typed->types[ref];
        for (uint32_t i = 0; in->errors[ref] && i < inst->nargs; i++) {
            const FrType *type = typed->types[inst->args[i]];
            fails_on_list |= type && (type->kind == FR_METHOD ? type->item : type)->kind == FR_LIST;
        }
    }
    return has_display && (fails_on_list || in->l.has_narrowed_item) &&
           !typed->fn->source->is_library;
}

bool fr_has_open_types(const FrInference *in)
{
    FR_EACH (entry, in->owner->open_types)
        if ((*entry)->is_in_use)
            return true;
    return false;
}

static void mark_wanted(FrInference *in, const FrType *type)
{
    if (!type || !type->is_open)
        return;
    FrOpenType *entry = type->kind == FR_OPEN ? entry_of(in, type) : NULL;
    if (entry && !entry->is_wanted) {
        entry->is_wanted = true;
        mark_wanted(in, entry->stored);
    }
    for (uint32_t i = 0; type->items && i < type->count; i++)
        mark_wanted(in, type->items[i]);
    mark_wanted(in, type->item);
}

static void close_as(FrInference *in, FrOpenType *entry, const FrType *type)
{
    FrTyped *typed = in->typed;
    entry->closed = type;
    if (entry->typed == typed)
        fr_map_slot(&typed->arena, &typed->closed_types, &entry->site, sizeof entry->site)
            ->constant = type;
}

static bool close_those_known(FrInference *in, bool only_wanted)
{
    bool has_closed = false;
    FR_EACH (known, in->open_types) {
        FrOpenType *entry = *known;
        if (entry->stored && !entry->stored->is_open && (entry->is_wanted || !only_wanted)) {
            close_as(in, entry, entry->stored);
            has_closed = true;
        }
    }
    return has_closed;
}

/* Those that hold up an operation go first, since its result may widen the others. */
bool fr_close_open_types(FrInference *in)
{
    if (in->open_types.n == 0)
        return false;
    const FrFunc *fn = in->typed->fn;
    for (FrRef ref = 0; ref < fn->insts.n; ref++)
        for (uint32_t i = 0; in->errors[ref] && i < fr_inst(fn, ref)->nargs; i++)
            mark_wanted(in, in->typed->types[fr_inst(fn, ref)->args[i]]);
    return close_those_known(in, true) || close_those_known(in, false);
}

bool fr_close_unused_types(FrInference *in)
{
    bool has_closed = false;
    FR_EACH (entry, in->open_types) {
        if ((*entry)->is_in_use && !(*entry)->stored) {
            close_as(in, *entry, fr_none);
            has_closed = true;
        }
    }
    return has_closed;
}

void fr_reset_open_types(FrInference *in)
{
    FR_EACH (known, in->open_types) {
        FrOpenType *entry = *known;
        entry->stored = NULL;
        entry->is_in_use = entry->is_exact = entry->is_wanted = false;
    }
}

FrDiag *fr_blame_open_type(FrInference *in)
{
    fr_refuse_open_type(&in->l);
    const FrFunc *fn = in->typed->fn;
    FrSpan span = {fn->source, fn->source->first_line, 0, 0};
    FR_EACH (entry, in->open_types)
        if ((*entry)->is_in_use && (*entry)->typed == in->typed)
            span = fr_inst(fn, (*entry)->site.ref)->span;
    fr_label(in->l.error, span, NULL);
    return in->l.error;
}

bool fr_is_probe(const FrTyped *typed)
{
    for (uint32_t i = 0; i < typed->fn->params.n; i++)
        if (typed->params[i]->is_open)
            return true;
    return false;
}

bool fr_is_probed_too_deep(const FrInference *in, const FrTyped *callee)
{
    const FrSource *source = callee->fn->source;
    uint32_t repeats = 0;
    for (; in != in->owner; in = in->caller) {
        const FrSource *other = in->typed->fn->source;
        repeats += other->first_line == source->first_line && !strcmp(other->file, source->file) &&
                   !strcmp(other->function, source->function);
    }
    return repeats >= 2;
}
