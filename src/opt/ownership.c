#include "opt/ownership.h"

#include "opt/rewrite.h"

#include <string.h>

static bool is_copy(const FrInst *inst)
{
    return inst->op == FR_OP_PHI || inst->op == FR_OP_SELECT || inst->op == FR_OP_HOLD;
}

/* An entry's arguments and a task's captures are borrowed for the whole call, as parameters are. */
static bool is_argument(const FrFunc *fn, const FrInst *inst)
{
    if (inst->op != FR_OP_LOAD || (inst->flags & FR_OWNED) || !fr_equals_int(fn, inst->args[0], 0))
        return false;
    const FrInst *address = fr_inst(fn, inst->args[1]);
    return (address->op == FR_OP_OFFSET ? fr_inst(fn, address->args[0]) : address)->op ==
           FR_OP_PARAM;
}

/* By ref: owners that may be freed before the function returns. */
static bool *find_transient(const FrFunc *fn, const FrRefs *owners, FrArena *scratch)
{
    bool *transient = FR_NEW(scratch, bool, fn->insts.n);
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (ref, *owners) {
            const FrInst *inst = fr_inst(fn, *ref);
            bool is_transient = !is_copy(inst) && !is_argument(fn, inst);
            for (uint32_t i = 0; i < inst->nargs && is_copy(inst); i++)
                is_transient |= transient[inst->args[i]];
            changed |= is_transient != transient[*ref];
            transient[*ref] = is_transient;
        }
    }
    return transient;
}

static void find_owned(FrOwnership *o, const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    FrRefs owners = {0};
    FR_EACH (id, cfg->order)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            if (fr_type_of(fn, *ref) == fr_owner)
                FR_PUSH(scratch, owners, *ref);

    const bool *transient = find_transient(fn, &owners, scratch);
    FR_EACH (ref, owners) {
        const FrInst *inst = fr_inst(fn, *ref);
        if (inst->op == FR_OP_ALLOCATE || (inst->flags & FR_OWNED) ||
            (is_copy(inst) && transient[*ref])) {
            o->keeper[*ref] = *ref;
            o->index[*ref] = o->owned.n;
            FR_PUSH(scratch, o->owned, *ref);
        } else if (inst->op == FR_OP_LOAD) {
            o->keeper[*ref] = o->keeper[inst->args[0]];
        }
    }
}

static uint64_t *set_of(const FrOwnership *o, uint64_t *sets, FrBlockId block)
{
    return sets + (size_t)block * o->nwords;
}

static bool has(const FrOwnership *o, const uint64_t *set, FrRef owned)
{
    return set[o->index[owned] / 64] >> o->index[owned] % 64 & 1;
}

static void add_use(const FrOwnership *o, uint64_t *set, FrRef ref)
{
    FrRef owned = o->keeper[ref];
    if (owned)
        set[o->index[owned] / 64] |= (uint64_t)1 << o->index[owned] % 64;
}

static void add_edge_uses(const FrOwnership *o, const FrFunc *fn, FrBlockId from, FrBlockId to)
{
    uint64_t *out = set_of(o, o->live_out, from);
    for (uint32_t i = 0; i < o->nwords; i++)
        out[i] |= set_of(o, o->live_in, to)[i];
    uint32_t index = fr_pred_index(fn, to, from);
    for (uint32_t i = 0, nphis = fr_count_phis(fn, to); i < nphis; i++)
        add_use(o, out, fr_inst(fn, fr_block(fn, to)->insts.at[i])->args[index]);
}

/* From what is live after an instruction to what is live before it. */
static void step_back(const FrOwnership *o, const FrFunc *fn, FrRef ref, uint64_t *live)
{
    const FrInst *inst = fr_inst(fn, ref);
    if (o->keeper[ref] == ref)
        live[o->index[ref] / 64] &= ~((uint64_t)1 << o->index[ref] % 64);
    for (uint32_t i = 0; i < inst->nargs && inst->op != FR_OP_PHI; i++)
        add_use(o, live, inst->args[i]);
}

/* Says whether more became live into the block. `live` is room for one set. */
static bool update_block(const FrOwnership *o, const FrFunc *fn, FrBlockId id, uint64_t *live)
{
    const FrBlock *block = fr_block(fn, id);
    size_t size = o->nwords * sizeof *live;
    for (uint32_t i = 0; i < block->nsuccs; i++)
        add_edge_uses(o, fn, id, block->succs[i]);
    memcpy(live, set_of(o, o->live_out, id), size);
    for (uint32_t at = block->insts.n; at-- > 0;)
        step_back(o, fn, block->insts.at[at], live);
    bool changed = memcmp(live, set_of(o, o->live_in, id), size) != 0;
    memcpy(set_of(o, o->live_in, id), live, size);
    return changed;
}

FrOwnership fr_analyse_ownership(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    FrOwnership o = {
        .keeper = FR_NEW(scratch, FrRef, fn->insts.n),
        .index = FR_NEW(scratch, uint32_t, fn->insts.n),
    };
    find_owned(&o, fn, cfg, scratch);
    o.nwords = o.owned.n / 64 + 1;
    o.live_in = FR_NEW(scratch, uint64_t, (size_t)fn->blocks.n *o.nwords);
    o.live_out = FR_NEW(scratch, uint64_t, (size_t)fn->blocks.n *o.nwords);

    uint64_t *live = FR_NEW(scratch, uint64_t, o.nwords);
    for (bool changed = o.owned.n > 0; changed;) {
        changed = false;
        for (uint32_t i = cfg->order.n; i-- > 0;)
            changed |= update_block(&o, fn, cfg->order.at[i], live);
    }
    return o;
}

static bool may_remove_items(const FrInst *inst)
{
    if (inst->op == FR_OP_CALL_C)
        return strcmp(inst->imm.text, "fr_rt_list_new") != 0 &&
               strcmp(inst->imm.text, "fr_rt_list_grow") != 0 &&
               strcmp(inst->imm.text, "fr_rt_list_gather") != 0;
    if (inst->op == FR_OP_LOAD)
        return inst->flags & FR_OWNED;
    return (fr_op_info[inst->op].effects & FR_WRITES) && inst->op != FR_OP_STORE &&
           inst->op != FR_OP_RETAIN && inst->op != FR_OP_KEEP;
}

/* The set of those that are live where an item may leave its container. */
static uint64_t *find_exposed(const FrOwnership *o, const FrFunc *fn, const FrCfg *cfg,
                              FrArena *scratch)
{
    uint64_t *exposed = FR_NEW(scratch, uint64_t, o->nwords);
    uint64_t *live = FR_NEW(scratch, uint64_t, o->nwords);
    FR_EACH (id, cfg->order) {
        const FrRefs *insts = &fr_block(fn, *id)->insts;
        memcpy(live, set_of(o, o->live_out, *id), o->nwords * sizeof *live);
        for (uint32_t at = insts->n; at-- > 0;) {
            step_back(o, fn, insts->at[at], live);
            for (uint32_t i = 0; i < o->nwords && may_remove_items(fr_inst(fn, insts->at[at])); i++)
                exposed[i] |= live[i];
        }
    }
    return exposed;
}

void fr_borrow_items(FrFunc *fn, const FrCfg *cfg, FrArena *scratch)
{
    if (!fr_contains_op(fn, FR_OP_HOLD))
        return;
    FrOwnership o = fr_analyse_ownership(fn, cfg, scratch);
    const uint64_t *exposed = find_exposed(&o, fn, cfg, scratch);
    FrReplacements borrowed = fr_new_replacements(fn, scratch);
    FR_EACH (ref, o.owned) {
        const FrInst *hold = fr_inst(fn, *ref);
        if (hold->op != FR_OP_HOLD || has(&o, exposed, *ref))
            continue;
        const FrInst *load = fr_inst(fn, hold->args[0]);
        if (load->op == FR_OP_LOAD && (load->imm.i == FR_IN_RECORDS || load->imm.i == FR_IN_FIELDS))
            borrowed.by[*ref] = hold->args[0];
    }
    fr_apply_replacements(&borrowed);
}

bool fr_is_live_in(const FrOwnership *o, FrBlockId block, FrRef owned)
{
    return has(o, set_of(o, o->live_in, block), owned);
}

bool fr_is_live_out(const FrOwnership *o, FrBlockId block, FrRef owned)
{
    return has(o, set_of(o, o->live_out, block), owned);
}

FrRefs fr_live_in(const FrOwnership *o, FrBlockId block, FrArena *scratch)
{
    FrRefs live = {0};
    const uint64_t *set = set_of(o, o->live_in, block);
    for (uint32_t i = 0; i < o->nwords; i++)
        for (uint64_t bits = set[i]; bits; bits &= bits - 1)
            FR_PUSH(scratch, live, o->owned.at[i * 64 + (uint32_t)__builtin_ctzll(bits)]);
    return live;
}
