/* enumerate, zip and reversed objects keep no position, so a second pass over one would start again
 * where Python's would be exhausted. So each is used once, and so is whatever holds one. */
#include "infer/inference.h"

#include "ir/loop_tree.h"
#include "lower/table.h"

#include <string.h>

static const uint64_t whole = UINT64_MAX;

typedef struct {
    const FrTyped *typed;
    FrArena *arena;
    const FrType **iterator; /* by ref: the value's type, or one inside it; or NULL */
    uint64_t *taken;         /* by ref: a bit for each item of a tuple */
    FrLoopTree loops;        /* found when first needed */
} Checker;

static bool is_one_shot(const FrType *type)
{
    /* `a.flat` is indexed as well as iterated over. */
    return type->kind == FR_ITERATOR && strcmp(type->text, "flat") != 0 && !fr_is_table_view(type);
}

static const FrType *find_iterator(const FrType *type)
{
    if (is_one_shot(type))
        return type;
    const FrType *found = NULL;
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count && !found; i++)
        found = find_iterator(type->items[i]);
    bool holds_item = type->kind == FR_LIST || type->kind == FR_DICT || type->kind == FR_OPTIONAL ||
                      type->kind == FR_DEFINED || fr_is_table_view(type);
    return holds_item ? find_iterator(type->item) : found;
}

/* The library passes tuples of arguments about freely, and takes each out once. */
static const FrType *iterator_in(const FrTyped *typed, FrRef ref)
{
    const FrType *type = typed->types[ref];
    if (!type || fr_inst(typed->fn, ref)->op == FR_OP_PY_ITER)
        return NULL;
    return is_one_shot(type) || !typed->fn->source->is_library ? find_iterator(type) : NULL;
}

/* Inside 'try', straight code is several blocks. */
static FrBlockId start_of_run(const FrFunc *fn, FrBlockId id)
{
    if (id == FR_NO_BLOCK)
        return 0;
    const FrBlockIds *preds = &fr_block(fn, id)->preds;
    for (; preds->n == 1 && fr_terminator(fn, preds->at[0])->op == FR_OP_TRY &&
           fr_block(fn, preds->at[0])->succs[0] == id;
         preds = &fr_block(fn, id)->preds)
        id = preds->at[0];
    return id;
}

static bool runs_once_for_each(Checker *c, const FrInst *user, FrRef operand)
{
    const FrFunc *fn = c->typed->fn;
    FrBlockId home = start_of_run(fn, fr_inst(fn, operand)->block);
    if (start_of_run(fn, user->block) == home)
        return true;
    if (is_one_shot(c->typed->types[operand]))
        return false;
    /* A list is filled by a loop before it is read. */
    if (!c->loops.innermost)
        c->loops = fr_find_loop_tree(fn, &c->typed->cfg, c->arena);
    return c->loops.innermost[user->block] == c->loops.innermost[home];
}

static bool leaves_items_alone(const Checker *c, const FrInst *inst, FrRef ref)
{
    if (inst->op == FR_OP_PY_CALL) {
        const FrType *callee = c->typed->types[inst->args[0]];
        return callee && callee->kind == FR_OBJECT && strcmp(callee->text, "builtins.len") == 0;
    }
    if (inst->op == FR_OP_PY_GETATTR && c->typed->types[ref]->kind == FR_METHOD)
        return strcmp(inst->imm.text, "append") == 0;
    bool picks = inst->op == FR_OP_PY_GETATTR || inst->op == FR_OP_PY_ITEM ||
                 fr_is_builtin(inst, "operator.getitem");
    return picks ? !c->iterator[ref] : fr_is_builtin(inst, "list.append");
}

static uint64_t items_taken(const Checker *c, FrRef ref, FrRef operand)
{
    const FrInst *inst = fr_inst(c->typed->fn, ref);
    const FrType *holder = c->typed->types[operand];
    if (is_one_shot(holder))
        return whole;
    if (leaves_items_alone(c, inst, ref))
        return 0;
    const FrType *index =
        fr_is_builtin(inst, "operator.getitem") ? c->typed->types[inst->args[1]] : NULL;
    bool is_fixed = index && index->kind == FR_INT && index->is_literal;
    if (holder->kind != FR_TUPLE || !(is_fixed || inst->op == FR_OP_PY_ITEM))
        return whole;
    int64_t at = is_fixed ? index->value : inst->imm.i;
    return (uint64_t)1 << (uint64_t)(at < 0 ? at + holder->count : at) % 64;
}

static bool take(Checker *c, FrRef ref, FrRef operand)
{
    const FrInst *inst = fr_inst(c->typed->fn, ref);
    uint64_t items = items_taken(c, ref, operand), before = c->taken[operand];
    c->taken[operand] |= items;
    bool repeats = fr_is_builtin(inst, "operator.mul") || fr_is_builtin(inst, "operator.imul") ||
                   fr_is_builtin(inst, "ferrule._intrinsics.closure");
    return !items || (!(items & before) && !repeats && runs_once_for_each(c, inst, operand));
}

static FrDiag *refuse(FrInference *in, const FrInst *inst, const FrType *iterator)
{
    fr_refuse(&in->l, "the result of %s() can be used only once, straight after it is made",
              iterator->text);
    fr_label(in->l.error, inst->span, NULL);
    fr_help(in->l.error, "call it in the 'for' statement itself");
    return in->l.error;
}

FrDiag *fr_check_iterators(FrInference *in)
{
    const FrTyped *typed = in->typed;
    Checker c = {
        .typed = typed,
        .arena = in->l.arena,
        .iterator = FR_NEW(in->l.arena, const FrType *, typed->fn->insts.n),
        .taken = FR_NEW(in->l.arena, uint64_t, typed->fn->insts.n),
    };
    for (FrRef ref = 0; ref < typed->fn->insts.n; ref++)
        c.iterator[ref] = iterator_in(typed, ref);
    FR_EACH (id, typed->cfg.order) {
        FR_EACH (ref, fr_block(typed->fn, *id)->insts) {
            const FrInst *inst = fr_inst(typed->fn, *ref);
            for (uint32_t i = 0; typed->types[*ref] && i < inst->nargs; i++)
                if (c.iterator[inst->args[i]] && !take(&c, *ref, inst->args[i]))
                    return refuse(in, inst, c.iterator[inst->args[i]]);
        }
    }
    return NULL;
}
