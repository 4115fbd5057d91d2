#include "opt/clone.h"

static FrRef value_of(FrCloner *c, FrRef ref)
{
    const FrInst *inst = fr_inst(c->from, ref);
    FrFunc *fn = c->to->fn;
    if (c->values[ref])
        return c->values[ref];
    if (inst->op != FR_OP_CONST)
        c->values[ref] = fr_new_inst(fn, inst);
    else if (inst->type->kind == FR_FLOAT)
        c->values[ref] = fr_float(fn, inst->type, inst->imm.f);
    else
        c->values[ref] = fr_int(fn, inst->type, inst->imm.i);
    return c->values[ref];
}

static void clone_inst(FrCloner *c, FrRef ref, FrArena *scratch)
{
    const FrInst *inst = fr_inst(c->from, ref);
    if (inst->op == FR_OP_RETURN || inst->op == FR_OP_JOIN) {
        FR_PUSH(scratch, c->exits, (FrExit){c->to->block, inst});
        return;
    }
    FrInst copy = *inst;
    copy.args = FR_NEW(scratch, FrRef, inst->nargs);
    for (uint32_t i = 0; i < inst->nargs && inst->op != FR_OP_PHI; i++)
        copy.args[i] = value_of(c, inst->args[i]);
    c->to->span = inst->span;
    c->values[ref] = fr_emit(c->to, copy);
}

/* Gives the copy the original's edges in the same order, and its phis their operands. */
static void connect(FrCloner *c, FrBlockId id, const FrBlockId *blocks)
{
    FrFunc *fn = c->to->fn;
    const FrBlock *original = fr_block(c->from, id);
    FrBlock *copy = fr_block(fn, blocks[id]);
    for (uint32_t i = 0; i < original->nsuccs; i++) {
        FrBlockId succ = original->succs[i];
        copy->succs[copy->nsuccs++] = blocks[succ];
        fr_block(fn, blocks[succ])->preds.at[fr_pred_index(c->from, succ, id)] = blocks[id];
    }
    for (uint32_t at = 0, nphis = fr_count_phis(c->from, id); at < nphis; at++) {
        FrRef ref = original->insts.at[at];
        const FrInst *phi = fr_inst(c->from, ref);
        for (uint32_t i = 0; i < phi->nargs; i++)
            fr_inst(fn, c->values[ref])->args[i] = value_of(c, phi->args[i]);
    }
}

void fr_clone_blocks(FrCloner *c, const FrBlockIds *region, FrArena *scratch)
{
    FrFunc *fn = c->to->fn;
    FrSpan span = c->to->span;
    FrBlockId *blocks = c->blocks ? c->blocks : FR_NEW(scratch, FrBlockId, c->from->blocks.n);
    FR_EACH (id, *region) {
        const FrBlock *original = fr_block(c->from, *id);
        if (id != region->at) {
            uint32_t npreds = original->preds.n;
            c->to->block = fr_new_block(fn);
            fr_block(fn, c->to->block)->preds =
                (FrBlockIds){FR_NEW(fn->arena, FrBlockId, npreds), npreds, npreds};
        }
        blocks[*id] = c->to->block;
        FR_EACH (ref, original->insts)
            if (!c->values[*ref])
                clone_inst(c, *ref, scratch);
    }
    FR_EACH (id, *region)
        connect(c, *id, blocks);
    c->to->span = span;
}

static FrRef returned(FrCloner *c, uint32_t part, const FrType *type)
{
    if (c->exits.n == 0)
        return fr_zero(c->to->fn, type);
    if (c->exits.n == 1)
        return value_of(c, c->exits.at[0].last->args[part]);
    FrRef phi = fr_add_phi(c->to->fn, c->to->block, type);
    FR_EACH (exit, c->exits)
        fr_add_operand(c->to->fn, phi, value_of(c, exit->last->args[part]));
    return phi;
}

void fr_inline(FrBuilder *b, const FrFunc *callee, const FrRef *args, const FrType *result,
               FrRef *results, FrArena *scratch)
{
    FrCloner c = {.from = callee, .to = b, .values = FR_NEW(scratch, FrRef, callee->insts.n)};
    for (uint32_t i = 0; i < callee->params.n; i++)
        c.values[callee->params.at[i]] = args[i];
    FrCfg cfg = fr_analyse_cfg(callee, scratch);
    FrBlockIds order = fr_dominator_order(&cfg, scratch);
    fr_clone_blocks(&c, &order, scratch);

    FrBlockId after = c.exits.n == 1 ? c.exits.at[0].block : fr_new_block(b->fn);
    FR_EACH (exit, c.exits) {
        b->block = exit->block;
        if (exit->block != after)
            fr_jump(b, after);
    }
    b->block = after;
    for (uint32_t i = 0; i < result->nparts; i++)
        results[i] = returned(&c, i, result->parts[i]);
}
