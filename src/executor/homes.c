#include "executor/homes.h"

#include "executor/block.h"
#include "opt/rewrite.h"

enum {
    MAX_RECOMPUTED = 32, /* instructions for one value */
    MAX_STACK_BYTES = 16384,
};

typedef struct {
    const FrPieces *p;
    FrHomes homes;
    uint32_t *cost; /* by ref: of working it out again */
} Finder;

static bool follows_from_uniform(const FrPieces *p, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!p->is_uniform[inst->args[i]])
            return false;
    return fr_is_harmless(p->fn, inst) && !fr_is_thread_coordinate(inst);
}

static uint32_t cost_of(const Finder *f, const FrInst *inst)
{
    bool is_slow =
        inst->op == FR_OP_MATH || (inst->op == FR_OP_DIV && inst->type->kind == FR_FLOAT);
    uint32_t cost = is_slow || !fr_is_harmless(f->p->fn, inst) ? MAX_RECOMPUTED + 1 : 1;
    for (uint32_t i = 0; i < inst->nargs && cost <= MAX_RECOMPUTED; i++)
        cost += f->cost[inst->args[i]];
    return cost;
}

static void give_column(Finder *f, FrRef ref, int64_t size)
{
    if (f->homes.column[ref])
        return;
    f->homes.column[ref] = f->homes.thread_bytes;
    f->homes.thread_bytes += size;
}

static void note_use(Finder *f, FrRef ref, FrBlockId where)
{
    const FrPieces *p = f->p;
    const FrInst *inst = fr_inst(p->fn, ref);
    if (f->cost[ref] > MAX_RECOMPUTED && p->head[inst->block] != p->head[where])
        give_column(f, ref, fr_size_of(inst->type));
}

/* The operands of a phi, a barrier or a warp operation are used on the way into its block. */
static void note_uses(Finder *f, FrRef ref)
{
    const FrPieces *p = f->p;
    const FrInst *inst = fr_inst(p->fn, ref);
    const FrBlockIds *preds = &fr_block(p->fn, inst->block)->preds;
    bool syncs = fr_op_info[inst->op].effects & FR_SYNCS;
    for (uint32_t i = 0; i < inst->nargs; i++) {
        FrBlockId where = inst->op == FR_OP_PHI ? preds->at[i] : inst->block;
        note_use(f, inst->args[i], syncs ? preds->at[0] : where);
    }
    if (inst->op == FR_OP_PHI && p->is_head[inst->block] && !p->is_uniform[ref])
        give_column(f, ref, fr_size_of(inst->type));
}

static bool is_one_piece(const FrPieces *p)
{
    FR_EACH (id, p->cfg.order)
        if (p->head[*id] != 0)
            return false;
    return true;
}

static void place_local_arrays(Finder *f)
{
    const FrPieces *p = f->p;
    int64_t stack_bytes = is_one_piece(p) ? 0 : MAX_STACK_BYTES;
    FR_EACH (ref, p->local_arrays) {
        int64_t size = fr_inst(p->fn, *ref)->imm.i * (int64_t)sizeof(FrSlot);
        if (stack_bytes + size > MAX_STACK_BYTES) {
            give_column(f, *ref, size);
        } else {
            stack_bytes += size;
            f->homes.has_shared_stack = true;
        }
    }
}

static uint8_t memories_of(const FrInst *inst, const uint8_t *known)
{
    uint8_t memories = 0;
    switch (inst->op) {
    case FR_OP_SHARED:
        return FR_IN_SHARED;
    case FR_OP_STACK:
        return FR_IN_LOCAL;
    case FR_OP_PARAM:
    case FR_OP_SYMBOL:
        return FR_IN_GLOBAL;
    case FR_OP_CONST:
        return 0;
    case FR_OP_OFFSET:
        return known[inst->args[0]];
    case FR_OP_SELECT:
        return known[inst->args[1]] | known[inst->args[2]];
    case FR_OP_PHI:
        for (uint32_t i = 0; i < inst->nargs; i++)
            memories |= known[inst->args[i]];
        return memories;
    default:
        return FR_IN_GLOBAL | FR_IN_SHARED | FR_IN_LOCAL;
    }
}

static uint8_t *find_memories(const FrPieces *p)
{
    uint8_t *memories = FR_NEW(p->scratch, uint8_t, p->nrefs);
    for (bool changed = true; changed;) {
        changed = false;
        for (FrRef ref = 0; ref < p->nrefs; ref++) {
            const FrInst *inst = fr_inst(p->fn, ref);
            uint8_t found = inst->type == fr_pointer ? memories_of(inst, memories) : 0;
            changed |= found != memories[ref];
            memories[ref] = found;
        }
    }
    return memories;
}

FrHomes fr_find_homes(const FrPieces *p)
{
    Finder f = {
        .p = p,
        .homes = {.column = FR_NEW(p->scratch, int64_t, p->nrefs),
                  .memories = find_memories(p),
                  .thread_bytes = FR_FIRST_FREE_COLUMN},
        .cost = FR_NEW(p->scratch, uint32_t, p->nrefs),
    };
    FR_EACH (id, p->cfg.order) {
        FR_EACH (ref, fr_block(p->fn, *id)->insts) {
            const FrInst *inst = fr_inst(p->fn, *ref);
            p->is_uniform[*ref] |= follows_from_uniform(p, inst);
            f.cost[*ref] = p->is_uniform[*ref] ? 0 : cost_of(&f, inst);
        }
    }
    FR_EACH (id, p->cfg.order)
        FR_EACH (ref, fr_block(p->fn, *id)->insts)
            note_uses(&f, *ref);
    place_local_arrays(&f);
    return f.homes;
}
