/* Phis are placed at iterated dominance frontiers, and only those that a use reaches become
 * instructions. */
#include "frontend/ssa.h"

#include "ir/cfg.h"

#define STAND_IN (UINT32_C(1) << 31)

typedef enum { READ, WRITE, PHI } DefKind;

struct FrDef {
    DefKind kind;
    FrBlockId block;
    uint32_t position;    /* of a read, among the block's instructions */
    FrVariable *variable; /* NULL in a merge of stack values */
    FrSpan span;
    FrDef *same;      /* an earlier definition that this one only stands for */
    FrDef *hidden;    /* the variable's definition before this one */
    FrDef **operands; /* of a phi */
    bool may_be_unset;
    FrRef value, flag;
};

typedef FR_VEC(FrDef *) Defs;

typedef struct {
    Defs phis, accesses;
    FrBlockIds frontier;
    const FrVariable *has_phi_of;
} Block;

typedef struct {
    FrDef *phi;
    bool is_flag;
} Unfilled;

struct FrSsa {
    FrArena *scratch;
    FrFunc *fn;
    FR_VEC(Block) blocks;
    FR_VEC(FrVariable *) variables; /* those that are written */
    Defs stand_ins;
    FrDef unset;

    FrCfg cfg;
    void *booleans[2];
    FrRef flags[2];
    FR_VEC(Unfilled) unfilled;
};

FrSsa *fr_ssa_begin(FrArena *scratch, FrFunc *fn)
{
    FrSsa *ssa = FR_NEW(scratch, FrSsa, 1);
    ssa->scratch = scratch;
    ssa->fn = fn;
    ssa->unset = (FrDef){
        .kind = WRITE,
        .span = {.source = fn->source, .line = fn->source->first_line},
        .may_be_unset = true,
    };
    return ssa;
}

bool fr_ssa_is_stand_in(FrRef ref)
{
    return ref & STAND_IN;
}

static Block *block_of(FrSsa *ssa, FrBlockId id)
{
    while (ssa->blocks.n <= id)
        FR_PUSH(ssa->scratch, ssa->blocks, (Block){0});
    return &ssa->blocks.at[id];
}

static FrDef *add_def(FrSsa *ssa, DefKind kind, FrBlockId id, FrVariable *variable)
{
    FrDef *def = FR_NEW(ssa->scratch, FrDef, 1);
    *def = (FrDef){.kind = kind, .block = id, .variable = variable};
    Block *block = block_of(ssa, id);
    Defs *list = kind == PHI ? &block->phis : &block->accesses;
    FR_PUSH(ssa->scratch, *list, def);
    if (kind == PHI)
        def->operands = FR_NEW(ssa->scratch, FrDef *, fr_block(ssa->fn, id)->preds.n);
    return def;
}

static FrRef stand_in(FrSsa *ssa, FrDef *def)
{
    FR_PUSH(ssa->scratch, ssa->stand_ins, def);
    return STAND_IN | (ssa->stand_ins.n - 1);
}

static FrDef *def_of(FrSsa *ssa, FrRef ref)
{
    if (fr_ssa_is_stand_in(ref))
        return ssa->stand_ins.at[ref & ~STAND_IN];
    FrDef *def = FR_NEW(ssa->scratch, FrDef, 1);
    *def = (FrDef){.kind = WRITE, .value = ref, .span = fr_inst(ssa->fn, ref)->span};
    return def;
}

static bool was_last_written_in(const FrVariable *variable, FrBlockId block)
{
    return variable->written_in.n && variable->written_in.at[variable->written_in.n - 1] == block;
}

FrRef fr_ssa_read(FrSsa *ssa, FrBlockId block, FrVariable *variable, FrSpan span)
{
    FrDef *read = add_def(ssa, READ, block, variable);
    read->position = fr_block(ssa->fn, block)->insts.n;
    read->span = span;
    variable->crosses_blocks |= !was_last_written_in(variable, block);
    return stand_in(ssa, read);
}

static void define(FrSsa *ssa, FrBlockId block, FrVariable *variable, FrDef *def)
{
    add_def(ssa, WRITE, block, variable)->same = def;
    if (variable->written_in.n == 0)
        FR_PUSH(ssa->scratch, ssa->variables, variable);
    if (!was_last_written_in(variable, block))
        FR_PUSH(ssa->scratch, variable->written_in, block);
}

void fr_ssa_write(FrSsa *ssa, FrBlockId block, FrVariable *variable, FrRef value)
{
    define(ssa, block, variable, def_of(ssa, value));
}

void fr_ssa_unset(FrSsa *ssa, FrBlockId block, FrVariable *variable)
{
    define(ssa, block, variable, &ssa->unset);
}

FrRef fr_ssa_merge(FrSsa *ssa, FrBlockId block, const FrRef *values, FrSpan span)
{
    FrDef *phi = add_def(ssa, PHI, block, NULL);
    phi->span = span;
    for (uint32_t i = 0; i < fr_block(ssa->fn, block)->preds.n; i++)
        phi->operands[i] = def_of(ssa, values[i]);
    return stand_in(ssa, phi);
}

static void find_frontiers(FrSsa *ssa)
{
    FR_EACH (join, ssa->cfg.order) {
        FR_EACH (pred, fr_block(ssa->fn, *join)->preds) {
            for (FrBlockId id = *pred; id != ssa->cfg.idom[*join]; id = ssa->cfg.idom[id]) {
                FrBlockIds *frontier = &ssa->blocks.at[id].frontier;
                if (frontier->n && frontier->at[frontier->n - 1] == *join)
                    break;
                FR_PUSH(ssa->scratch, *frontier, *join);
            }
        }
    }
}

static void place_phis(FrSsa *ssa, FrVariable *variable)
{
    for (uint32_t i = 0; i < variable->written_in.n; i++) {
        FR_EACH (join, ssa->blocks.at[variable->written_in.at[i]].frontier) {
            if (ssa->blocks.at[*join].has_phi_of == variable)
                continue;
            ssa->blocks.at[*join].has_phi_of = variable;
            add_def(ssa, PHI, *join, variable);
            FR_PUSH(ssa->scratch, variable->written_in, *join);
        }
    }
}

/* Blocks come in the dominator tree's preorder, so a definition that is out of scope stays so. */
static FrDef *reaching(FrSsa *ssa, FrVariable *variable, FrBlockId block)
{
    while (variable->current && !fr_dominates(&ssa->cfg, variable->current->block, block))
        variable->current = variable->current->hidden;
    return variable->current ? variable->current : &ssa->unset;
}

static void enter_def(FrDef *def)
{
    def->hidden = def->variable->current;
    def->variable->current = def;
}

/* `edges` holds the block's place among the predecessors of each successor. */
static void link_block(FrSsa *ssa, FrBlockId id, const uint32_t *edges)
{
    FR_EACH (phi, ssa->blocks.at[id].phis)
        if ((*phi)->variable)
            enter_def(*phi);
    FR_EACH (access, ssa->blocks.at[id].accesses) {
        if ((*access)->kind == READ)
            (*access)->same = reaching(ssa, (*access)->variable, id);
        else
            enter_def(*access);
    }
    const FrBlock *block = fr_block(ssa->fn, id);
    for (uint32_t i = 0; i < block->nsuccs; i++) {
        FR_EACH (phi, ssa->blocks.at[block->succs[i]].phis)
            if ((*phi)->variable)
                (*phi)->operands[edges[i]] = reaching(ssa, (*phi)->variable, id);
    }
}

static void link_defs(FrSsa *ssa)
{
    uint32_t (*edges)[2] = fr_alloc(ssa->scratch, sizeof *edges * ssa->blocks.n);
    uint32_t ntimes = ssa->cfg.leave[0] + 1;
    const FrBlockId **entered_at = FR_NEW(ssa->scratch, const FrBlockId *, ntimes);
    FR_EACH (id, ssa->cfg.order) {
        entered_at[ssa->cfg.enter[*id]] = id;
        const FrBlockIds *preds = &fr_block(ssa->fn, *id)->preds;
        for (uint32_t i = 0; i < preds->n; i++)
            edges[preds->at[i]][fr_block(ssa->fn, preds->at[i])->succs[0] != *id] = i;
    }
    for (uint32_t time = 0; time < ntimes; time++)
        if (entered_at[time])
            link_block(ssa, *entered_at[time], edges[*entered_at[time]]);
}

static FrDef *resolve(FrDef *def)
{
    while (def->same)
        def = def->same;
    return def;
}

/* Drops the phi if it is trivial, and learns if it may be unset; true if either is news. A
 * variable's phi takes the span of its first value. */
static bool refine_phi(FrSsa *ssa, FrDef *phi)
{
    FrDef *first = NULL;
    bool is_trivial = true, was_set = !phi->may_be_unset;
    for (uint32_t i = 0; i < fr_block(ssa->fn, phi->block)->preds.n; i++) {
        FrDef *operand = phi->operands[i] = resolve(phi->operands[i]);
        if (operand == phi)
            continue;
        first = first ? first : operand;
        is_trivial &= operand == first || (operand->value && operand->value == first->value);
        phi->may_be_unset |= operand->may_be_unset;
        if (!phi->span.source && operand != &ssa->unset)
            phi->span = operand->span;
    }
    if (is_trivial)
        phi->same = first;
    return is_trivial || (was_set && phi->may_be_unset);
}

static void refine_phis(FrSsa *ssa)
{
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (id, ssa->cfg.order) {
            FR_EACH (phi, ssa->blocks.at[*id].phis)
                changed |= !(*phi)->same && refine_phi(ssa, *phi);
        }
    }
}

static FrRef make_phi(FrSsa *ssa, FrDef *phi, bool is_flag)
{
    FR_PUSH(ssa->scratch, ssa->unfilled, (Unfilled){phi, is_flag});
    const char *name = phi->variable && !is_flag ? phi->variable->name : NULL;
    FrSpan span = phi->span.source ? phi->span : ssa->unset.span;
    return fr_new_inst(ssa->fn, &(FrInst){.op = FR_OP_PHI, .span = span, .name = name});
}

static FrRef value_of(FrSsa *ssa, FrDef *def)
{
    def = resolve(def);
    if (!def->value && def->kind == PHI)
        def->value = make_phi(ssa, def, false);
    else if (!def->value)
        def->value = fr_new_inst(ssa->fn, &(FrInst){.op = FR_OP_PY_UNSET, .span = def->span});
    return def->value;
}

static FrRef flag_of(FrSsa *ssa, FrDef *def)
{
    def = resolve(def);
    if (def->kind == PHI && def->may_be_unset) {
        if (!def->flag)
            def->flag = make_phi(ssa, def, true);
        return def->flag;
    }
    bool is_set = !def->may_be_unset;
    if (!ssa->flags[is_set]) {
        FrInst inst = {
            .op = FR_OP_PY_CONST, .imm.object = ssa->booleans[is_set], .span = ssa->unset.span};
        ssa->flags[is_set] = fr_new_inst(ssa->fn, &inst);
    }
    return ssa->flags[is_set];
}

/* Makes what the block's instructions use. A read's `flag` becomes its check. */
static void realise_uses(FrSsa *ssa, FrBlockId id)
{
    FR_EACH (ref, fr_block(ssa->fn, id)->insts) {
        FrInst *inst = fr_inst(ssa->fn, *ref);
        for (uint32_t i = 0; i < inst->nargs; i++)
            if (fr_ssa_is_stand_in(inst->args[i]))
                inst->args[i] = value_of(ssa, def_of(ssa, inst->args[i]));
    }
    FR_EACH (access, ssa->blocks.at[id].accesses) {
        FrDef *read = *access;
        if (read->kind != READ || !read->variable->name || !resolve(read)->may_be_unset)
            continue;
        FrRef flag = flag_of(ssa, read);
        FrInst check = {.op = FR_OP_PY_REQUIRE_SET, .args = &flag, .nargs = 1};
        check.span = read->span;
        check.name = read->variable->name;
        read->flag = fr_new_inst(ssa->fn, &check);
    }
}

static void fill_phis(FrSsa *ssa)
{
    while (ssa->unfilled.n) {
        Unfilled item = ssa->unfilled.at[--ssa->unfilled.n];
        FrInst *inst = fr_inst(ssa->fn, item.is_flag ? item.phi->flag : item.phi->value);
        inst->nargs = fr_block(ssa->fn, item.phi->block)->preds.n;
        inst->args = FR_NEW(ssa->fn->arena, FrRef, inst->nargs);
        for (uint32_t i = 0; i < inst->nargs; i++)
            inst->args[i] = (item.is_flag ? flag_of : value_of)(ssa, item.phi->operands[i]);
    }
}

static void place(FrSsa *ssa, FrBlockId block, FrRef ref)
{
    if (ref)
        fr_append_inst(ssa->fn, block, ref);
}

static void rebuild_block(FrSsa *ssa, FrBlockId id)
{
    FrRefs old = fr_block(ssa->fn, id)->insts;
    fr_block(ssa->fn, id)->insts = (FrRefs){0};
    if (id == 0) {
        place(ssa, id, ssa->unset.value);
        place(ssa, id, ssa->flags[false]);
        place(ssa, id, ssa->flags[true]);
    }
    FR_EACH (phi, ssa->blocks.at[id].phis) {
        place(ssa, id, (*phi)->value);
        place(ssa, id, (*phi)->flag);
    }
    uint32_t done = 0;
    FR_EACH (access, ssa->blocks.at[id].accesses) {
        while (done < (*access)->position)
            place(ssa, id, old.at[done++]);
        place(ssa, id, (*access)->flag);
    }
    while (done < old.n)
        place(ssa, id, old.at[done++]);
}

void fr_ssa_finish(FrSsa *ssa, void *host_false, void *host_true)
{
    ssa->booleans[false] = host_false;
    ssa->booleans[true] = host_true;
    block_of(ssa, ssa->fn->blocks.n - 1);
    ssa->cfg = fr_analyse_cfg(ssa->fn, ssa->scratch);
    find_frontiers(ssa);
    FR_EACH (variable, ssa->variables)
        if ((*variable)->crosses_blocks)
            place_phis(ssa, *variable);
    link_defs(ssa);
    refine_phis(ssa);
    FR_EACH (id, ssa->cfg.order)
        realise_uses(ssa, *id);
    fill_phis(ssa);
    FR_EACH (id, ssa->cfg.order)
        rebuild_block(ssa, *id);
}
