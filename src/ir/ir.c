#include "ir/ir.h"

#include <string.h>

FrFunc *fr_new_func(FrArena *arena, const char *name, const FrSource *source)
{
    FrFunc *fn = FR_NEW(arena, FrFunc, 1);
    *fn = (FrFunc){.arena = arena, .name = name, .source = source};
    /* Takes ref 0, which stands for no value. */
    fr_new_inst(fn, &(FrInst){.op = FR_OP_CONST, .type = fr_void});
    return fn;
}

FrBlockId fr_new_block(FrFunc *fn)
{
    FrBlock *block = FR_NEW(fn->arena, FrBlock, 1);
    FR_PUSH(fn->arena, fn->blocks, block);
    return fn->blocks.n - 1;
}

FrRef fr_new_inst(FrFunc *fn, const FrInst *inst)
{
    FrInst *copy = fr_copy(fn->arena, inst, sizeof *inst);
    copy->args = fr_copy(fn->arena, inst->args, inst->nargs * sizeof(FrRef));
    copy->block = FR_NO_BLOCK;
    FR_PUSH(fn->arena, fn->insts, copy);
    return fn->insts.n - 1;
}

void fr_append_inst(FrFunc *fn, FrBlockId block, FrRef ref)
{
    fr_inst(fn, ref)->block = block;
    FR_PUSH(fn->arena, fr_block(fn, block)->insts, ref);
}

FrRef fr_add_param(FrFunc *fn, const FrType *type)
{
    FrSpan span = {fn->source, fn->source ? fn->source->first_line : 0, 0, 0};
    FrRef ref = fr_new_inst(
        fn, &(FrInst){.op = FR_OP_PARAM, .type = type, .imm.i = fn->params.n, .span = span});
    FR_PUSH(fn->arena, fn->params, ref);
    return ref;
}

FrRef fr_add_phi(FrFunc *fn, FrBlockId block, const FrType *type)
{
    FrRef phi = fr_new_inst(fn, &(FrInst){.op = FR_OP_PHI, .type = type});
    fr_append_inst(fn, block, phi);
    FrRefs *insts = &fr_block(fn, block)->insts;
    uint32_t at = insts->n - 1;
    for (; at > 0 && fr_inst(fn, insts->at[at - 1])->op != FR_OP_PHI; at--)
        insts->at[at] = insts->at[at - 1];
    insts->at[at] = phi;
    return phi;
}

/* A long list gets room to spare, or a phi of n edges would take n copies. */
static void make_room_for_operand(FrFunc *fn, FrInst *inst)
{
    enum { LONG = 16 };
    bool is_long = inst->nargs >= LONG;
    uintptr_t key = (uintptr_t)inst->args;
    if (is_long && fr_map_get(&fn->capacities, &key, sizeof key).number > inst->nargs)
        return;
    uint32_t capacity = is_long ? 2 * inst->nargs : inst->nargs + 1;
    inst->args =
        memcpy(FR_NEW(fn->arena, FrRef, capacity), inst->args, inst->nargs * sizeof(FrRef));
    key = (uintptr_t)inst->args;
    if (is_long)
        fr_map_slot(fn->arena, &fn->capacities, &key, sizeof key)->number = capacity;
}

void fr_add_operand(FrFunc *fn, FrRef ref, FrRef operand)
{
    FrInst *inst = fr_inst(fn, ref);
    make_room_for_operand(fn, inst);
    inst->args[inst->nargs++] = operand;
}

void fr_add_edge(FrFunc *fn, FrBlockId from, FrBlockId to)
{
    FrBlock *source = fr_block(fn, from);
    source->succs[source->nsuccs++] = to;
    FR_PUSH(fn->arena, fr_block(fn, to)->preds, from);
}

/* Passes take a block's edges in order or in reverse, so it looks outwards from the last. */
uint32_t fr_pred_index(const FrFunc *fn, FrBlockId block, FrBlockId pred)
{
    FrBlock *join = fr_block(fn, block);
    for (uint32_t up = join->pred_hint, down = up - 1;; up++, down--) {
        if (up < join->preds.n && join->preds.at[up] == pred)
            return join->pred_hint = up;
        if (down < join->preds.n && join->preds.at[down] == pred)
            return join->pred_hint = down;
    }
}

static void remove_at(uint32_t *items, uint32_t *count, uint32_t index)
{
    --*count;
    memmove(items + index, items + index + 1, (*count - index) * sizeof *items);
}

void fr_remove_edge(FrFunc *fn, FrBlockId from, FrBlockId to)
{
    FrBlock *source = fr_block(fn, from), *target = fr_block(fn, to);
    uint32_t index = fr_pred_index(fn, to, from);
    remove_at(source->succs, &source->nsuccs, source->succs[0] == to ? 0 : 1);
    remove_at(target->preds.at, &target->preds.n, index);
    FR_EACH (ref, target->insts) {
        FrInst *phi = fr_inst(fn, *ref);
        if (phi->op == FR_OP_PHI)
            remove_at(phi->args, &phi->nargs, index);
    }
}

FrBlockId fr_split_edge(FrFunc *fn, FrBlockId from, FrBlockId to)
{
    FrBlockId id = fr_new_block(fn);
    FrBlock *source = fr_block(fn, from), *middle = fr_block(fn, id);
    source->succs[source->succs[0] == to ? 0 : 1] = id;
    fr_block(fn, to)->preds.at[fr_pred_index(fn, to, from)] = id;
    FR_PUSH(fn->arena, middle->preds, from);
    middle->succs[middle->nsuccs++] = to;
    FrInst jump = {.op = FR_OP_JUMP, .type = fr_void, .span = fr_terminator(fn, from)->span};
    fr_append_inst(fn, id, fr_new_inst(fn, &jump));
    return id;
}

FrBlockId fr_split_block(FrFunc *fn, FrBlockId block, uint32_t position)
{
    FrBlockId id = fr_new_block(fn);
    FrBlock *head = fr_block(fn, block), *tail = fr_block(fn, id);
    for (uint32_t i = position; i < head->insts.n; i++)
        fr_append_inst(fn, id, head->insts.at[i]);
    head->insts.n = position;
    for (uint32_t i = 0; i < head->nsuccs; i++) {
        FrBlockId succ = head->succs[i];
        tail->succs[tail->nsuccs++] = succ;
        fr_block(fn, succ)->preds.at[fr_pred_index(fn, succ, block)] = id;
    }
    head->nsuccs = 0;
    return id;
}

static FrRef constant(FrFunc *fn, const FrType *type, FrImm imm)
{
    uint64_t key[] = {(uintptr_t)type, (uint64_t)imm.i};
    FrMapValue *known = fr_map_slot(fn->arena, &fn->constants, key, sizeof key);
    if (!known->number)
        known->number = fr_new_inst(fn, &(FrInst){.op = FR_OP_CONST, .type = type, .imm = imm});
    return (FrRef)known->number;
}

FrRef fr_int(FrFunc *fn, const FrType *type, int64_t value)
{
    if (type->kind == FR_BOOL) {
        value = value != 0;
    } else if (type->bits < 64) {
        unsigned spare = 64U - type->bits;
        uint64_t high = (uint64_t)value << spare;
        value = type->is_signed ? (int64_t)high >> spare : (int64_t)(high >> spare);
    }
    return constant(fn, type, (FrImm){.i = value});
}

FrRef fr_float(FrFunc *fn, const FrType *type, double value)
{
    return constant(fn, type, (FrImm){.f = type->bits == 32 ? (float)value : value});
}

FrRef fr_zero(FrFunc *fn, const FrType *type)
{
    return constant(fn, type, (FrImm){.i = 0});
}

bool fr_is_int(const FrFunc *fn, FrRef ref, int64_t *value)
{
    const FrInst *inst = fr_inst(fn, ref);
    if (inst->op != FR_OP_CONST || inst->type->kind == FR_FLOAT || inst->type->kind == FR_VOID)
        return false;
    *value = inst->imm.i;
    return true;
}

bool fr_equals_int(const FrFunc *fn, FrRef ref, int64_t value)
{
    int64_t actual = 0;
    return fr_is_int(fn, ref, &actual) && actual == value;
}

/* A body's stores go only to memory of its own, so only what it reads and raises shows. */
static unsigned body_effects(const FrFunc *body)
{
    unsigned effects = 0;
    FR_EACH (block, body->blocks)
        FR_EACH (ref, (*block)->insts)
            effects |= fr_effects(body, fr_inst(body, *ref));
    return effects & (FR_READS | FR_RAISES);
}

static unsigned stream_effects(const FrFunc *fn, const FrInst *stream)
{
    if (stream->op != FR_OP_MAP)
        return 0;
    unsigned effects = body_effects(stream->imm.func);
    for (uint32_t i = 0; i < stream->nargs; i++)
        if (i == 0 || stream->args[i] != stream->args[i - 1])
            effects |= stream_effects(fn, fr_inst(fn, stream->args[i]));
    return effects;
}

unsigned fr_effects(const FrFunc *fn, const FrInst *inst)
{
    unsigned effects = fr_op_info[inst->op].effects;
    if (inst->op == FR_OP_FILL)
        effects |= stream_effects(fn, fr_inst(fn, inst->args[1]));
    else if (effects & FR_AS_BODY)
        effects |= stream_effects(fn, fr_inst(fn, inst->args[0])) | body_effects(inst->imm.func);
    return effects;
}

FrRef fr_link(FrUnit *unit, FrFunc *fn, const void *address)
{
    return fr_link_data(unit, fn, address, 0);
}

FrRef fr_link_data(FrUnit *unit, FrFunc *fn, const void *address, size_t size)
{
    FrLink *link = FR_NEW(unit->lasting, FrLink, 1);
    *link = (FrLink){.symbol = fr_format(unit->lasting, "%s.link%u", unit->name, unit->links.n),
                     .address = address,
                     .size = size};
    FR_PUSH(unit->arena, unit->links, link);
    return fr_new_inst(fn, &(FrInst){.op = FR_OP_SYMBOL, .type = fr_pointer, .imm.link = link});
}

bool fr_is_builtin(const FrInst *inst, const char *name)
{
    return inst->op == FR_OP_PY_BUILTIN && strcmp(inst->imm.text, name) == 0;
}

int64_t fr_strip_constants(const FrFunc *fn, FrRef *ref)
{
    for (int64_t total = 0, term = 0;;) {
        const FrInst *inst = fr_inst(fn, *ref);
        if ((inst->op != FR_OP_ADD && inst->op != FR_OP_SUB) ||
            !fr_is_int(fn, inst->args[1], &term) || term != (int32_t)term)
            return total;
        total += inst->op == FR_OP_ADD ? term : -term;
        *ref = inst->args[0];
    }
}

FrRef fr_base_of(const FrFunc *fn, FrRef pointer)
{
    while (fr_inst(fn, pointer)->op == FR_OP_OFFSET)
        pointer = fr_inst(fn, pointer)->args[0];
    return pointer;
}

uint32_t fr_func_size(const FrFunc *fn)
{
    uint32_t size = 0;
    FR_EACH (block, fn->blocks)
        size += (*block)->insts.n;
    return size;
}

uint32_t fr_unit_size(const FrUnit *unit)
{
    uint32_t size = 0;
    FR_EACH (fn, unit->funcs)
        size += fr_func_size(*fn);
    return size;
}
