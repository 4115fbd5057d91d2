#include "ir/peel.h"

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrBlockId header;
    uint32_t nblocks, nrefs; /* before the copy */
    const bool *inside;
    FrBlockId *blocks; /* by block of the loop: its copy */
    FrRef *values;     /* by ref of the loop: its copy */
    FrRefs new_phis;
} Peeler;

static FrRef copy_of(const Peeler *p, FrRef ref)
{
    return ref < p->nrefs && p->values[ref] ? p->values[ref] : ref;
}

static void copy_blocks(Peeler *p, const FrCfg *cfg)
{
    FR_EACH (id, cfg->order) {
        if (!p->inside[*id])
            continue;
        p->blocks[*id] = fr_new_block(p->fn);
        FR_EACH (ref, fr_block(p->fn, *id)->insts) {
            FrInst copy = *fr_inst(p->fn, *ref);
            copy.nargs = copy.op == FR_OP_PHI ? 0 : copy.nargs;
            p->values[*ref] = fr_new_inst(p->fn, &copy);
            fr_append_inst(p->fn, p->blocks[*id], p->values[*ref]);
            FrInst *made = fr_inst(p->fn, p->values[*ref]);
            for (uint32_t i = 0; i < made->nargs; i++)
                made->args[i] = copy_of(p, made->args[i]);
        }
    }
}

/* Gives the phis of `to`, or of its copy, what the original edge from `from` carries. */
static void copy_operands(Peeler *p, FrBlockId from, FrBlockId to, bool is_to_copy)
{
    uint32_t index = fr_pred_index(p->fn, to, from);
    FR_EACH (ref, fr_block(p->fn, to)->insts) {
        const FrInst *phi = fr_inst(p->fn, *ref);
        if (phi->op == FR_OP_PHI)
            fr_add_operand(p->fn, is_to_copy ? p->values[*ref] : *ref,
                           p->inside[from] ? copy_of(p, phi->args[index]) : phi->args[index]);
    }
}

static void enter_the_copy(Peeler *p)
{
    FrBlockIds *preds = &fr_block(p->fn, p->header)->preds;
    FrBlockId first = p->blocks[p->header];
    for (uint32_t i = preds->n; i-- > 0;) {
        FrBlockId from = preds->at[i];
        if (p->inside[from])
            continue;
        FrBlock *source = fr_block(p->fn, from), before = *source;
        copy_operands(p, from, p->header, true);
        fr_remove_edge(p->fn, from, p->header);
        fr_add_edge(p->fn, from, first);
        for (uint32_t k = 0; k < before.nsuccs; k++)
            source->succs[k] = before.succs[k] == p->header ? first : before.succs[k];
    }
    FR_EACH (ref, fr_block(p->fn, first)->insts)
        if (fr_inst(p->fn, *ref)->op == FR_OP_PHI)
            FR_PUSH(p->scratch, p->new_phis, *ref);
}

static void copy_edges(Peeler *p, FrBlockId from)
{
    const FrBlock *block = fr_block(p->fn, from);
    for (uint32_t i = 0; i < block->nsuccs; i++) {
        FrBlockId to = block->succs[i];
        bool is_to_copy = p->inside[to] && to != p->header;
        copy_operands(p, from, to, is_to_copy);
        fr_add_edge(p->fn, p->blocks[from], is_to_copy ? p->blocks[to] : to);
    }
}

/* Which of a value and its copy reaches the end of a block. `found` is by block. */
static FrRef reaching(Peeler *p, FrRef value, FrBlockId id, FrRef *found)
{
    if (id >= p->nblocks || p->inside[id])
        return id < p->nblocks ? value : p->values[value];
    if (found[id])
        return found[id];
    const FrBlockIds *preds = &fr_block(p->fn, id)->preds;
    FrRef phi = found[id] = fr_add_phi(p->fn, id, NULL);
    fr_inst(p->fn, phi)->name = fr_inst(p->fn, value)->name;
    fr_inst(p->fn, phi)->span = fr_inst(p->fn, value)->span;
    FR_PUSH(p->scratch, p->new_phis, phi);
    FR_EACH (pred, *preds)
        fr_add_operand(p->fn, phi, reaching(p, value, *pred, found));
    return phi;
}

static void mend_uses(Peeler *p, FrRef user, FrRef **found)
{
    FrInst *inst = fr_inst(p->fn, user);
    for (uint32_t i = 0; i < inst->nargs; i++) {
        FrRef value = inst->args[i];
        if (copy_of(p, value) == value)
            continue;
        if (!found[value])
            found[value] = FR_NEW(p->scratch, FrRef, p->nblocks);
        const FrBlock *block = fr_block(p->fn, inst->block);
        FrBlockId at = inst->op == FR_OP_PHI ? block->preds.at[i] : inst->block;
        inst->args[i] = reaching(p, value, at, found[value]);
    }
}

/* The one value that a phi can have, or 0. */
static FrRef only_value(const FrFunc *fn, FrRef phi, const FrRef *by)
{
    FrRef only = 0;
    for (uint32_t i = 0; i < fr_inst(fn, phi)->nargs; i++) {
        FrRef value = fr_inst(fn, phi)->args[i];
        while (by[value])
            value = by[value];
        if (only && value != only && value != phi)
            return 0;
        only = value == phi ? only : value;
    }
    return only;
}

static void remove_trivial_phis(const Peeler *p)
{
    FrRef *by = FR_NEW(p->scratch, FrRef, p->fn->insts.n);
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (phi, p->new_phis)
            if (!by[*phi])
                changed |= (by[*phi] = only_value(p->fn, *phi, by)) != 0;
    }
    FR_EACH (block, p->fn->blocks) {
        uint32_t kept = 0;
        FR_EACH (ref, (*block)->insts) {
            FrInst *inst = fr_inst(p->fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                while (by[inst->args[i]])
                    inst->args[i] = by[inst->args[i]];
            if (!by[*ref])
                (*block)->insts.at[kept++] = *ref;
        }
        (*block)->insts.n = kept;
    }
}

void fr_peel_loop(FrFunc *fn, const FrCfg *cfg, FrBlockId header, FrArena *scratch)
{
    Peeler p = {
        .fn = fn,
        .scratch = scratch,
        .header = header,
        .nblocks = fn->blocks.n,
        .nrefs = fn->insts.n,
        .inside = fr_loop_blocks(fn, cfg, header, scratch),
        .blocks = FR_NEW(scratch, FrBlockId, fn->blocks.n),
        .values = FR_NEW(scratch, FrRef, fn->insts.n),
    };
    FrRefs outside = {0};
    FR_EACH (id, cfg->order)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            if (!p.inside[*id])
                FR_PUSH(scratch, outside, *ref);
    copy_blocks(&p, cfg);
    enter_the_copy(&p);
    FR_EACH (id, cfg->order)
        if (p.inside[*id])
            copy_edges(&p, *id);
    FrRef **found = FR_NEW(scratch, FrRef *, p.nrefs);
    FR_EACH (ref, outside)
        mend_uses(&p, *ref, found);
    remove_trivial_phis(&p);
}
