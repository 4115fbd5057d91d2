/* Where types meet: phis and returns. */
#include "infer/inference.h"

#include "lower/body.h"
#include "lower/narrow.h"
#include "types/unify.h"
#include "types/weak.h"

static bool is_rank_zero(const FrType *type)
{
    return type->kind == FR_ARRAY && type->ndim == 0;
}

/* NumPy's operations turn a 0-d array into a scalar, so a variable may well be both. */
static const FrType *unify(const FrInference *in, const FrType *a, const FrType *b)
{
    FrUnifier *join = in->typed->options.weak_scalars ? fr_unify_weakly : fr_unify;
    if (is_rank_zero(a) && fr_is_number(b))
        return join(a->item, b);
    if (is_rank_zero(b) && fr_is_number(a))
        return join(a, b->item);
    return join(a, b);
}

/* The type that arrives by the phi's operand `index`, or NULL. */
static const FrType *incoming(const FrTyped *typed, const FrInst *phi, uint32_t index)
{
    FrBlockId pred = fr_block(typed->fn, phi->block)->preds.at[index];
    bool is_live = fr_is_live_edge(typed, pred, phi->block);
    return is_live ? fr_narrowed_type(typed, phi->args[index], pred) : NULL;
}

static const FrType *returned(const FrTyped *typed, const FrInst *end)
{
    return end->op == FR_OP_RETURN ? fr_narrowed_type(typed, end->args[0], end->block) : NULL;
}

/* Follows phis back to a place where the value was made. */
static FrRef origin(const FrTyped *typed, FrRef ref)
{
    const FrInst *inst = fr_inst(typed->fn, ref);
    for (uint32_t i = 0; inst->op == FR_OP_PHI && i < inst->nargs; i++) {
        const FrType *type = incoming(typed, inst, i);
        FrBlockId from = fr_block(typed->fn, inst->block)->preds.at[i];
        bool is_earlier = typed->cfg.position[from] < typed->cfg.position[inst->block];
        if (type && is_earlier && type->plain == typed->types[ref]->plain)
            return origin(typed, inst->args[i]);
    }
    return ref;
}

static void label_type(FrInference *in, FrSpan span, const FrType *type)
{
    fr_label(in->l.error, span, fr_format(in->l.arena, "%s here", type->plain->name));
}

static void label_value(FrInference *in, FrRef ref)
{
    label_type(in, fr_inst(in->typed->fn, origin(in->typed, ref))->span, in->typed->types[ref]);
}

static void refuse_variable(FrInference *in, const char *name)
{
    fr_refuse(&in->l, "'%s' has no single type", name);
    fr_help(in->l.error, "assign the same type on both paths, or use two variables");
}

static const FrType *refuse_phi(FrInference *in, const FrInst *phi, uint32_t index)
{
    const FrType *type = incoming(in->typed, phi, index);
    if (phi->name) {
        refuse_variable(in, phi->name);
    } else {
        fr_refuse(&in->l, "this expression has no single type");
        fr_help(in->l.error, "give the same type on both paths");
    }
    for (uint32_t i = 0; i < index; i++) {
        const FrType *other = incoming(in->typed, phi, i);
        if (other && !unify(in, other, type)) {
            label_value(in, phi->args[i]);
            break;
        }
    }
    label_value(in, phi->args[index]);
    return NULL;
}

/* The conversion tells an empty container which items it will hold. */
static bool converts(FrInference *in, const FrType *from, const FrType *to)
{
    return from == to || fr_cast(&in->l, fr_placeholder(&in->l, from), to).type;
}

const FrType *fr_type_phi(FrInference *in, FrRef ref)
{
    const FrInst *phi = fr_inst(in->typed->fn, ref);
    const FrType *joint = NULL, *before = in->typed->types[ref];
    for (uint32_t i = 0; i < phi->nargs; i++) {
        const FrType *type = incoming(in->typed, phi, i);
        if (!type)
            continue;
        joint = joint ? unify(in, joint, type) : type;
        if (!joint)
            return refuse_phi(in, phi, i);
    }
    /* Types only widen, so that the sweeps end. */
    const FrType *widened = joint && before ? unify(in, before, joint) : NULL;
    joint = widened ? widened : joint;
    for (uint32_t i = 0; i < phi->nargs; i++) {
        const FrType *type = incoming(in->typed, phi, i);
        if (type && (type->is_open || joint->is_open) && !converts(in, type, joint))
            return NULL;
    }
    return joint;
}

/* A return whose type does not unify with `type`, or NULL. */
static const FrInst *conflicting_return(const FrInference *in, const FrType *type)
{
    const FrTyped *typed = in->typed;
    FR_EACH (id, typed->cfg.order) {
        const FrInst *end = fr_terminator(typed->fn, *id);
        const FrType *other = returned(typed, end);
        if (typed->live_blocks[*id] && other && !unify(in, other, type))
            return end;
    }
    return NULL;
}

static const FrType *refuse_return(FrInference *in, FrRef ref, const FrType *type)
{
    const FrFunc *fn = in->typed->fn;
    const FrInst *end = fr_inst(fn, ref), *other = conflicting_return(in, type);
    const char *name = fr_inst(fn, end->args[0])->name;
    /* From Python 3.12, each path may have its own copy of one return statement. */
    if (other && name && other->span.line == end->span.line &&
        other->span.column == end->span.column && name == fr_inst(fn, other->args[0])->name) {
        refuse_variable(in, name);
        label_value(in, other->args[0]);
        label_value(in, end->args[0]);
    } else {
        fr_refuse(&in->l, "'%s' has no single return type", fn->source->function);
        if (other)
            label_type(in, other->span, returned(in->typed, other));
        label_type(in, end->span, type);
        fr_help(in->l.error, "return the same type on every path");
    }
    return NULL;
}

const FrType *fr_type_return(FrInference *in, FrRef ref)
{
    const FrTyped *typed = in->typed;
    const FrType *type = returned(typed, fr_inst(typed->fn, ref));
    if (typed->fn->is_generator)
        return type == fr_none ? NULL : fr_refuse(&in->l, "a generator cannot return a value").type;
    const FrType *declared = typed->declared_result;
    if (declared && !converts(in, type, declared)) {
        fr_refuse(&in->l, "'%s' is declared to return %s, not %s", typed->fn->source->function,
                  declared->name, type->plain->name);
        fr_help(in->l.error, "change the signature's result type, or leave it out");
        return NULL;
    }
    if (declared)
        return declared;
    const FrType *joint = typed->result ? unify(in, typed->result, type) : type;
    if (!joint)
        return refuse_return(in, ref, type);
    /* Another return may yet tell what this container holds. */
    if (type->is_open)
        in->evaluated_at[ref] = 0;
    return converts(in, type, joint) ? joint : NULL;
}

const FrType *fr_type_yield(FrInference *in, FrRef ref)
{
    const FrTyped *typed = in->typed;
    const FrInst *inst = fr_inst(typed->fn, ref);
    const char *name = typed->fn->source->function;
    const FrType *item = fr_narrowed_type(typed, inst->args[0], inst->block)->plain;
    const FrType *declared = typed->declared_result;
    if (declared && (declared->kind != FR_GENERATOR || !converts(in, item, declared->item))) {
        fr_refuse(&in->l, "'%s' is declared to return %s, but yields %s", name, declared->name,
                  item->name);
        fr_help(in->l.error, "give only the arguments' types in the signature");
        return NULL;
    }
    if (declared)
        return declared;
    const FrType *joint = typed->result ? unify(in, typed->result->item, item) : item;
    if (!joint) {
        fr_refuse(&in->l, "'%s' yields both %s and %s", name, typed->result->item->name,
                  item->name);
        fr_help(in->l.error, "yield the same type everywhere");
        return NULL;
    }
    if (item->is_open)
        in->evaluated_at[ref] = 0;
    return converts(in, item, joint) ? fr_generator_type(joint) : NULL;
}
