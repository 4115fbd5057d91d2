/* Sweeps the reachable code until no type changes. A branch on a literal makes only one edge
 * reachable. An instruction that cannot be typed ends its block for now, since its operands may
 * still widen; it is an error only if it is still so at the end. */
#include "infer/inference.h"

#include "infer/annotate.h"
#include "lower/evaluate.h"
#include "lower/exceptions.h"
#include "lower/limits.h"

#include <string.h>

enum { MOST_SWEEPS = 1000 };

/* `ref` is 0 for the result. */
static void trace(FrInference *in, FrRef ref, const FrType *before, const FrType *after)
{
    const FrFunc *fn = in->typed->fn;
    if (!in->typed->trace || !after ||
        (ref && (fr_op_info[fr_inst(fn, ref)->op].effects & FR_JUMPS)))
        return;
    if (!in->names)
        in->names = fr_name_values(in->l.arena, fn);
    in->typed->trace(fr_format(in->l.arena, "%s: %s :: %s%s%s", fn->source->function,
                               ref ? in->names[ref] : "return", before ? before->name : "",
                               before ? " -> " : "", after->name));
}

static void set_type(FrInference *in, FrRef ref, const FrType *type)
{
    if (in->typed->types[ref] == type)
        return;
    trace(in, ref, in->typed->types[ref], type);
    in->typed->types[ref] = type;
    in->changed_at[ref] = ++in->clock;
    in->changed = true;
}

static void follow_edge(FrInference *in, FrBlockId block, uint32_t index)
{
    FrTyped *typed = in->typed;
    in->changed |= !(typed->live_edges[block] & (1U << index));
    typed->live_edges[block] |= (uint8_t)(1U << index);
    typed->live_blocks[fr_block(typed->fn, block)->succs[index]] = true;
}

/* Gives each operand a placeholder. False if there is nothing new to evaluate. */
static bool prepare_operands(FrInference *in, FrRef ref)
{
    const FrFunc *fn = in->typed->fn;
    const FrInst *inst = fr_inst(fn, ref);
    bool is_stale = in->evaluated_at[ref] == 0;
    for (uint32_t i = 0; i < inst->nargs; i++) {
        const FrInst *operand = fr_inst(fn, inst->args[i]);
        is_stale |= in->changed_at[inst->args[i]] > in->evaluated_at[ref];
        if (operand->op == FR_OP_PY_BUILTIN && in->typed->types[inst->args[i]]->kind == FR_SLICE)
            is_stale |= in->evaluated_at[inst->args[i]] > in->evaluated_at[ref];
    }
    for (uint32_t i = 0; is_stale && i < inst->nargs; i++)
        if (in->operands[inst->args[i]].type != in->typed->types[inst->args[i]])
            in->operands[inst->args[i]] = fr_placeholder(&in->l, in->typed->types[inst->args[i]]);
    return is_stale;
}

static void set_result(FrInference *in, const FrType *result)
{
    if (!result || result == in->typed->result)
        return;
    trace(in, 0, in->typed->result, result);
    in->typed->result = result;
    in->changed = true;
    in->session->epoch += in->is_called_back || in->is_unsettled;
}

static const FrType *type_control(FrInference *in, FrRef ref)
{
    const FrInst *inst = fr_inst(in->typed->fn, ref);
    switch (inst->op) {
    case FR_OP_JUMP:
        follow_edge(in, inst->block, 0);
        break;
    case FR_OP_TRY:
        follow_edge(in, inst->block, 0);
        follow_edge(in, inst->block, 1);
        break;
    case FR_OP_BRANCH: {
        const FrType *condition = in->typed->types[inst->args[0]];
        if (condition->kind != FR_BOOL)
            return fr_refuse(&in->l, "a condition must be a bool, not %s", condition->name).type;
        for (uint32_t i = 0; i < 2; i++)
            if (inst->imm.i ? inst->imm.i >> i & 1
                            : !condition->is_literal || condition->value == (i == 0))
                follow_edge(in, inst->block, i);
        break;
    }
    case FR_OP_RETURN:
        set_result(in, fr_type_return(in, ref));
        break;
    case FR_OP_PY_YIELD:
        set_result(in, fr_type_yield(in, ref));
        break;
    case FR_OP_PY_RAISE:
        fr_raise(&in->l, in->operands[inst->args[0]]);
        break;
    case FR_OP_PY_REFUSE:
        in->l.error = fr_diag(&in->typed->arena, inst->name ? FR_TYPING_ERROR : FR_UNSUPPORTED,
                              "%s", inst->imm.text);
        if (inst->name)
            fr_help(in->l.error, "define '%s' before the function is first called", inst->name);
        break;
    default:
        break;
    }
    return in->l.error ? NULL : fr_none;
}

/* False if the rest of the block cannot be typed yet. */
static bool type_instruction(FrInference *in, FrRef ref)
{
    FrTyped *typed = in->typed;
    const FrInst *inst = fr_inst(typed->fn, ref);
    if (inst->op == FR_OP_PY_UNSET)
        return true;
    for (uint32_t i = 0; inst->op != FR_OP_PHI && i < inst->nargs; i++)
        if (!typed->types[inst->args[i]])
            return false;
    if (inst->op != FR_OP_PHI && !prepare_operands(in, ref))
        return typed->types[ref] != NULL;

    FrLowering *l = &in->l;
    l->error = NULL;
    l->is_pending = false;
    l->b.span = inst->span;
    in->current = ref;
    in->evaluated_at[ref] = ++in->clock;
    in->sizes[ref] = inst->op == FR_OP_PY_CALL || inst->op == FR_OP_PY_BUILTIN;
    const FrType *type = NULL;
    if (inst->op == FR_OP_PHI)
        type = fr_type_phi(in, ref);
    else if ((fr_op_info[inst->op].effects & FR_JUMPS) || inst->op == FR_OP_PY_YIELD)
        type = type_control(in, ref);
    else
        type = fr_evaluate(l, ref, in->operands).type;

    if (type && !fr_check_type_size(l, type))
        type = NULL;
    if (l->is_pending)
        in->waiting = ref;
    if (l->error)
        fr_place_error(in, ref);
    in->errors[ref] = l->error;
    if (type || inst->op != FR_OP_PHI)
        set_type(in, ref, type);
    return inst->op == FR_OP_PHI ? !l->error : type != NULL;
}

static bool is_final(const FrDiag *error)
{
    return error && (error->is_final || error->kind == FR_HOST_ERROR);
}

/* Gives the first error that stands after this sweep. */
static FrDiag *sweep(FrInference *in)
{
    const FrTyped *typed = in->typed;
    FrDiag *first = NULL;
    in->waiting = 0;
    FR_EACH (id, typed->cfg.order) {
        if (!typed->live_blocks[*id])
            continue;
        FR_EACH (ref, fr_block(typed->fn, *id)->insts) {
            if (type_instruction(in, *ref))
                continue;
            if (is_final(in->errors[*ref])) {
                in->changed = false;
                return in->errors[*ref];
            }
            first = first ? first : in->errors[*ref];
            /* What follows may be the very store that an open type is waiting for. */
            if (!first || !fr_has_open_types(in))
                break;
            for (uint32_t i = 0; fr_inst(typed->fn, *ref)->op == FR_OP_BRANCH && i < 2; i++)
                follow_edge(in, *id, i);
        }
    }
    return first;
}

static FrDiag *start_over(FrInference *in)
{
    FrTyped *typed = in->typed;
    const FrFunc *fn = typed->fn;
    memset((void *)typed->types, 0, fn->insts.n * sizeof(FrType *));
    memset((void *)in->errors, 0, fn->insts.n * sizeof(FrDiag *));
    memset(in->evaluated_at, 0, fn->insts.n * sizeof *in->evaluated_at);
    memset(typed->live_edges, 0, fn->blocks.n);
    memset(typed->live_blocks, 0, fn->blocks.n);
    typed->live_blocks[0] = true;
    in->l.error = NULL;
    for (uint32_t i = 0; i < fn->params.n && !in->l.error; i++) {
        const FrInst *param = fr_inst(fn, fn->params.at[i]);
        const FrType *type = fr_parameter_type(in, i);
        if (fr_check_type_size(&in->l, type))
            set_type(in, fn->params.at[i],
                     fr_as_variable(&in->l, param->name, fr_placeholder(&in->l, type)).type);
        if (in->l.error)
            fr_label(in->l.error, param->span, NULL);
    }
    return in->l.error;
}

/* Once the sweeps are stable. False if there is no reason to start over. */
static bool close_types(FrInference *in, FrDiag *error, FrDiag **unknown)
{
    FrTyped *typed = in->typed;
    if (!typed->has_open_displays && !fr_has_open_types(in) && fr_may_need_open_displays(in)) {
        typed->has_open_displays = true;
        typed->closed_types = (FrMap){0};
        in->open_types.n = 0;
        *unknown = *unknown ? *unknown : error;
    } else if (!fr_close_open_types(in)) {
        if (in->owner != in || in->waiting || !fr_has_open_types(in))
            return false;
        if (!*unknown)
            *unknown = error ? error : fr_blame_open_type(in);
        if ((typed->result && typed->result->is_open) || !fr_close_unused_types(in))
            return false;
    }
    fr_reset_open_types(in);
    if (!typed->declared_result) {
        in->session->epoch += typed->result && (in->is_called_back || in->is_unsettled);
        typed->result = NULL;
    }
    return true;
}

FrDiag *fr_propagate_types(FrInference *in)
{
    const FrSource *source = in->typed->fn->source;
    FrDiag *error = start_over(in), *unknown = NULL;
    if (error)
        return error;
    for (int sweeps = 0; sweeps < MOST_SWEEPS; sweeps++) {
        uint32_t epoch = in->session->epoch, stores = in->owner->stores;
        in->changed = false;
        error = sweep(in);
        if (is_final(error))
            return error;
        if (stores != in->owner->stores) {
            memset(in->evaluated_at, 0, in->typed->fn->insts.n * sizeof *in->evaluated_at);
            continue;
        }
        if (in->changed || (in->is_unsettled && epoch != in->session->epoch))
            continue;
        if (close_types(in, error, &unknown))
            start_over(in);
        else if (unknown && (error || fr_has_open_types(in)))
            return unknown;
        else
            return error ? error : fr_check_iterators(in);
    }
    return fr_error_at(in, (FrSpan){source, source->first_line, 0, 0},
                       "the types in this function keep changing", NULL);
}
