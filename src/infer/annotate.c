#include "infer/annotate.h"

#include "lower/body.h"
#include "lower/call.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    FrArena *arena;
    const FrFunc *fn;
    const FrTyped *typed; /* NULL without types */
    FrDescribeObject *describe;
    const char **names;
    uint32_t *uses;
    FrAnnotations all;
} Annotator;

static void name_value(FrArena *arena, const FrFunc *fn, FrRef ref, FrMap *versions,
                       const char **names)
{
    const FrInst *inst = fr_inst(fn, ref);
    bool is_variable =
        inst->op == FR_OP_PARAM || inst->op == FR_OP_PHI || inst->op == FR_OP_PY_ASSIGN;
    if (!is_variable || !inst->name) {
        names[ref] = inst->op == FR_OP_PY_UNSET ? "unset" : fr_format(arena, "$%" PRIu32, ref);
        return;
    }
    FrMapValue *slot = fr_map_slot(arena, versions, inst->name, strlen(inst->name));
    if (!slot->pointer)
        slot->pointer = FR_NEW(arena, uint32_t, 1);
    uint32_t version = (*(uint32_t *)slot->pointer)++;
    names[ref] = version ? fr_format(arena, "%s.%" PRIu32, inst->name, version) : inst->name;
}

/* Blocks by the line on which they begin, and otherwise in the order in which they were made. */
static FrBlockIds in_source_order(FrArena *arena, const FrFunc *fn, uint32_t *lines)
{
    FrBlockIds order = {0};
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        const FrRefs *insts = &fr_block(fn, id)->insts;
        if (insts->n == 0)
            continue;
        uint32_t first = 0;
        while (fr_inst(fn, insts->at[first])->op == FR_OP_PHI)
            first++;
        lines[id] = fr_inst(fn, insts->at[first])->span.line;
        FR_PUSH(arena, order, id);
        uint32_t at = order.n - 1;
        for (; at > 1 && lines[order.at[at - 1]] > lines[id]; at--)
            order.at[at] = order.at[at - 1];
        order.at[at] = id;
    }
    return order;
}

const char **fr_name_values(FrArena *arena, const FrFunc *fn)
{
    const char **names = FR_NEW(arena, const char *, fn->insts.n);
    FrBlockIds order = in_source_order(arena, fn, FR_NEW(arena, uint32_t, fn->blocks.n));
    FrMap versions = {0};
    FR_EACH (param, fn->params)
        name_value(arena, fn, *param, &versions, names);
    FR_EACH (id, order) {
        FR_EACH (ref, fr_block(fn, *id)->insts)
            name_value(arena, fn, *ref, &versions, names);
    }
    return names;
}

/* The operands from `first` on, as the arguments of a call. */
static const char *arguments(const Annotator *a, const FrInst *inst, uint32_t first)
{
    const FrCallShape *shape = inst->op == FR_OP_PY_CALL ? inst->imm.call : NULL;
    uint32_t first_keyword = inst->nargs - (shape ? shape->nkeywords : 0);
    FrText text = {0};
    for (uint32_t i = first; i < inst->nargs; i++) {
        if (inst->op == FR_OP_PHI && a->typed &&
            !fr_is_live_edge(a->typed, fr_block(a->fn, inst->block)->preds.at[i], inst->block))
            continue;
        fr_append(a->arena, &text, "%s", text.n ? ", " : "");
        if (shape && i >= first_keyword)
            fr_append(a->arena, &text, "%s=", shape->keywords[i - first_keyword]);
        bool is_spread = shape && shape->spreads && i + 1 == first_keyword;
        fr_append(a->arena, &text, "%s%s", is_spread ? "*" : "", a->names[inst->args[i]]);
    }
    return text.at ? text.at : "";
}

static const char *builtin(const Annotator *a, const FrInst *inst)
{
    const char *name = inst->imm.text, *symbol = fr_operator_symbol(name);
    const char *x = inst->nargs > 0 ? a->names[inst->args[0]] : "";
    const char *y = inst->nargs > 1 ? a->names[inst->args[1]] : "";
    if (strcmp(name, "operator.contains") == 0)
        return fr_format(a->arena, "%s in %s", y, x);
    if (symbol && inst->nargs == 2)
        return fr_format(a->arena, "%s %s %s", x, symbol, y);
    if (symbol)
        return fr_format(a->arena, "%s%s%s", symbol, symbol[1] ? " " : "", x);
    if (strcmp(name, "operator.getitem") == 0)
        return fr_format(a->arena, "%s[%s]", x, y);
    const char *dot = strrchr(name, '.');
    return fr_format(a->arena, "%s(%s)", dot ? dot + 1 : name, arguments(a, inst, 0));
}

static const char *expression(const Annotator *a, const FrInst *inst)
{
    const char *x = inst->nargs > 0 ? a->names[inst->args[0]] : "";
    switch (inst->op) {
    case FR_OP_PARAM:
        return fr_format(a->arena, "arg(%" PRId64 ", name=%s)", inst->imm.i,
                         inst->name ? inst->name : "_");
    case FR_OP_PY_CONST:
        if (inst->name)
            return fr_format(a->arena, "global(%s)", inst->name);
        return fr_format(a->arena, "const(%s)", a->describe(a->arena, inst->imm.object));
    case FR_OP_PY_ASSIGN:
        return x;
    case FR_OP_PY_GETATTR:
        return fr_format(a->arena, "%s.%s", x, inst->imm.text);
    case FR_OP_PY_CALL:
        return fr_format(a->arena, "%s(%s)", x, arguments(a, inst, 1));
    case FR_OP_PY_BUILTIN:
        return builtin(a, inst);
    case FR_OP_PY_ITEM:
        return fr_format(a->arena, "%s[%" PRId64 "]", x, inst->imm.i);
    default:
        return fr_format(a->arena, "%s(%s)", fr_op_info[inst->op].text, arguments(a, inst, 0));
    }
}

static const char *terminator(const Annotator *a, const FrInst *inst)
{
    const FrBlock *block = fr_block(a->fn, inst->block);
    const char *operands = inst->op == FR_OP_PY_REFUSE ? inst->imm.text : arguments(a, inst, 0);
    FrText text = {0};
    fr_append(a->arena, &text, "%s%s%s", fr_op_info[inst->op].text, *operands ? " " : "", operands);
    for (uint32_t i = 0; i < block->nsuccs; i++) {
        fr_append(a->arena, &text, "%s", i || *operands ? ", " : " ");
        if (a->typed && !fr_is_live_edge(a->typed, inst->block, block->succs[i]))
            fr_append(a->arena, &text, "pruned");
        else
            fr_append(a->arena, &text, "%" PRIu32, block->succs[i]);
    }
    return text.at;
}

/* A temporary that only becomes a variable is shown as that variable. */
static bool is_absorbed(const Annotator *a, FrRef ref, const FrInst *next)
{
    return next->op == FR_OP_PY_ASSIGN && next->args[0] == ref && a->uses[ref] == 1 &&
           a->names[ref][0] == '$' && fr_inst(a->fn, ref)->op != FR_OP_PHI;
}

/* `ref` gets the value that `source` computes. */
static const char *statement(const Annotator *a, FrRef ref, const FrInst *source)
{
    if (fr_op_info[source->op].effects & FR_JUMPS)
        return terminator(a, source);
    if (fr_is_builtin(source, "operator.setitem"))
        return fr_format(a->arena, "%s[%s] = %s", a->names[source->args[0]],
                         a->names[source->args[1]], a->names[source->args[2]]);
    const FrType *type = a->typed ? a->typed->types[ref] : NULL;
    return fr_format(a->arena, "%s = %s%s%s", a->names[ref], expression(a, source),
                     type ? "  :: " : "", type ? type->name : "");
}

static void add(Annotator *a, uint32_t line, const char *text)
{
    FR_PUSH(a->arena, a->all, (FrAnnotation){line, text});
}

static void annotate_block(Annotator *a, FrBlockId id, uint32_t first_line)
{
    const FrRefs *insts = &fr_block(a->fn, id)->insts;
    if (id != 0)
        add(a, first_line, fr_format(a->arena, "label %" PRIu32, id));
    for (uint32_t i = 0; i < insts->n; i++) {
        const FrInst *inst = fr_inst(a->fn, insts->at[i]);
        if (inst->op == FR_OP_PY_UNSET)
            continue;
        if (i + 1 < insts->n && is_absorbed(a, insts->at[i], fr_inst(a->fn, insts->at[i + 1])))
            i++;
        add(a, inst->op == FR_OP_PHI ? first_line : inst->span.line,
            statement(a, insts->at[i], inst));
    }
}

FrAnnotations fr_annotate(FrArena *arena, const FrTyped *typed, bool with_types,
                          FrDescribeObject *describe)
{
    const FrFunc *fn = typed->fn;
    Annotator a = {.arena = arena,
                   .fn = fn,
                   .typed = with_types ? typed : NULL,
                   .describe = describe,
                   .names = fr_name_values(arena, fn),
                   .uses = FR_NEW(arena, uint32_t, fn->insts.n)};
    uint32_t *lines = FR_NEW(arena, uint32_t, fn->blocks.n);
    FrBlockIds order = in_source_order(arena, fn, lines);
    FR_EACH (id, order) {
        FR_EACH (ref, fr_block(fn, *id)->insts)
            for (uint32_t i = 0; i < fr_inst(fn, *ref)->nargs; i++)
                a.uses[fr_inst(fn, *ref)->args[i]]++;
    }
    FR_EACH (param, fn->params)
        add(&a, fn->source->first_line, statement(&a, *param, fr_inst(fn, *param)));
    FR_EACH (id, order)
        if (!with_types || typed->live_blocks[*id])
            annotate_block(&a, *id, lines[*id]);
    return a.all;
}
