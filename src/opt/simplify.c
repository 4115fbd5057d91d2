/* Value numbering down the dominator tree, in turn with the tidying of blocks. */
#include "base/hold.h"
#include "ir/levels.h"
#include "opt/blocks.h"
#include "opt/broadcasts.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/streams.h"

#include <string.h>

/* What a condition is in the blocks that `block` dominates. */
typedef struct {
    FrRef constant;
    FrBlockId block;
} Outcome;

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrCfg cfg;
    FrReplacements replacements;
    Outcome *outcomes; /* by ref */
    FrBroadcasts broadcasts;
    FrMap values; /* a computation, to its latest instance */
    FR_VEC(uint32_t) key;
} Simplifier;

/* The one value that reaches the phi as far as is known, 0 for none yet, or else the phi. */
static FrRef meet(const FrFunc *fn, const FrRef *source, FrRef phi)
{
    const FrInst *inst = fr_inst(fn, phi);
    FrRef only = 0;
    for (uint32_t i = 0; i < inst->nargs; i++) {
        FrRef arg = inst->args[i];
        FrRef value = fr_inst(fn, arg)->op == FR_OP_PHI ? source[arg] : arg;
        if (!value || arg == phi)
            continue;
        if (only && only != value)
            return phi;
        only = value;
    }
    return only;
}

/* Starting from the hope that every phi is a copy finds cycles that pass one value around. */
static void find_copies(Simplifier *s)
{
    FrRefs phis = {0};
    FR_EACH (id, s->cfg.order)
        for (uint32_t i = 0, count = fr_count_phis(s->fn, *id); i < count; i++)
            FR_PUSH(s->scratch, phis, fr_block(s->fn, *id)->insts.at[i]);

    FrRef *source = s->replacements.by;
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (phi, phis) {
            FrRef value = source[*phi] == *phi ? *phi : meet(s->fn, source, *phi);
            changed |= value != source[*phi];
            source[*phi] = value;
        }
    }
    FR_EACH (phi, phis)
        if (source[*phi] == *phi)
            source[*phi] = 0;
}

static FrRef only_input(const Simplifier *s, FrRef phi)
{
    const FrInst *inst = fr_inst(s->fn, phi);
    FrRef only = 0;
    for (uint32_t i = 0; i < inst->nargs; i++) {
        FrRef value = fr_resolve(&s->replacements, inst->args[i]);
        if (value == phi || value == only)
            continue;
        if (only)
            return 0;
        only = value;
    }
    return only;
}

static void learn(Simplifier *s, FrRef condition, bool value, FrBlockId block)
{
    const FrInst *inst = fr_inst(s->fn, condition);
    if (inst->op == FR_OP_CONST)
        return;
    Outcome *known = &s->outcomes[condition];
    if (known->constant && fr_dominates(&s->cfg, known->block, block))
        return;
    *known = (Outcome){fr_int(s->fn, fr_bool, value), block};
    if (inst->op == FR_OP_XOR && fr_equals_int(s->fn, inst->args[1], 1)) {
        learn(s, inst->args[0], !value, block);
    } else if (inst->op == (value ? FR_OP_AND : FR_OP_OR)) {
        learn(s, inst->args[0], value, block);
        learn(s, inst->args[1], value, block);
    }
}

static void learn_from_branch(Simplifier *s, FrBlockId id)
{
    const FrBlock *block = fr_block(s->fn, id);
    if (block->preds.n != 1)
        return;
    FrBlockId pred = block->preds.at[0];
    const FrInst *last = fr_terminator(s->fn, pred);
    if (last->op == FR_OP_BRANCH)
        learn(s, last->args[0], fr_block(s->fn, pred)->succs[0] == id, id);
}

static void use_outcomes(const Simplifier *s, FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++) {
        if (inst->args[i] >= s->replacements.count)
            continue;
        Outcome known = s->outcomes[inst->args[i]];
        if (known.constant && fr_dominates(&s->cfg, known.block, inst->block))
            inst->args[i] = known.constant;
    }
}

/* Constants go second. */
static void order_operands(const FrFunc *fn, FrInst *inst)
{
    if (!(fr_op_info[inst->op].effects & FR_COMMUTES))
        return;
    FrRef x = inst->args[0], y = inst->args[1];
    bool knows_x = fr_inst(fn, x)->op == FR_OP_CONST, knows_y = fr_inst(fn, y)->op == FR_OP_CONST;
    if (knows_x == knows_y ? x > y : knows_x) {
        inst->args[0] = y;
        inst->args[1] = x;
    }
}

static void add_to_key(Simplifier *s, uint64_t word)
{
    FR_PUSH(s->scratch, s->key, (uint32_t)word);
    FR_PUSH(s->scratch, s->key, (uint32_t)(word >> 32));
}

/* Blocks come in preorder, so an instance that does not dominate this one is never wanted again. */
static FrRef find_equal(Simplifier *s, FrRef ref)
{
    const FrInst *inst = fr_inst(s->fn, ref);
    s->key.n = 0;
    FR_PUSH(s->scratch, s->key, inst->op);
    add_to_key(s, inst->flags);
    add_to_key(s, (uintptr_t)inst->type);
    add_to_key(s, inst->op == FR_OP_PHI ? inst->block : (uint64_t)inst->imm.i);
    for (uint32_t i = 0; i < inst->nargs; i++)
        FR_PUSH(s->scratch, s->key, inst->args[i]);
    FrMapValue *latest = fr_map_slot(s->scratch, &s->values, s->key.at, s->key.n * sizeof(FrRef));
    FrRef earlier = (FrRef)latest->number;
    if (earlier && fr_dominates(&s->cfg, fr_inst(s->fn, earlier)->block, inst->block))
        return earlier;
    latest->number = ref;
    return 0;
}

static bool passes_items_on(const FrFunc *fn, const FrInst *map)
{
    const FrFunc *body = map->imm.func;
    const FrInst *last = fr_terminator(body, 0);
    if (map->nargs != 1 || !fr_is_stream(fr_inst(fn, map->args[0])) ||
        fr_block(body, 0)->insts.n != 1 || last->op != FR_OP_RETURN ||
        last->nargs != body->params.n)
        return false;
    return memcmp(last->args, body->params.at, last->nargs * sizeof *last->args) == 0;
}

static FrRef equal_value(Simplifier *s, FrRef ref)
{
    FrInst *inst = fr_inst(s->fn, ref);
    if (inst->op == FR_OP_PHI) {
        FrRef only = only_input(s, ref);
        return only ? only : find_equal(s, ref);
    }
    if (inst->op == FR_OP_MAP && passes_items_on(s->fn, inst))
        return inst->args[0];
    if (inst->op == FR_OP_HOLD && fr_equals_int(s->fn, inst->args[0], 0))
        return inst->args[0];
    if (!fr_is_pure(inst))
        return 0;
    order_operands(s->fn, inst);
    FrRef folded = fr_fold(s->fn, inst);
    if (!folded)
        folded = fr_fold_broadcast(&s->broadcasts, inst);
    return folded ? folded : find_equal(s, ref);
}

static bool does_nothing(const FrFunc *fn, const FrInst *inst)
{
    switch (inst->op) {
    case FR_OP_CHECK:
        return fr_equals_int(fn, inst->args[0], 1);
    case FR_OP_PROPAGATE:
    case FR_OP_RETAIN:
    case FR_OP_RELEASE:
    case FR_OP_KEEP:
        return fr_equals_int(fn, inst->args[0], 0);
    case FR_OP_FILL: /* as `a[1:] += b` ends */
        return inst->args[0] == inst->args[1];
    default:
        return false;
    }
}

/* Says whether the instruction stays. */
static bool visit(Simplifier *s, FrRef ref)
{
    FrInst *inst = fr_inst(s->fn, ref);
    if (s->replacements.by[ref])
        return false;
    fr_resolve_operands(&s->replacements, inst);
    if (inst->op != FR_OP_PHI)
        use_outcomes(s, inst);
    if (does_nothing(s->fn, inst))
        return false;
    if (inst->op == FR_OP_CHECK) {
        learn(s, inst->args[0], true, inst->block);
        fr_note_broadcast(&s->broadcasts, inst->args[0], inst);
    }
    s->replacements.by[ref] = equal_value(s, ref);
    return !s->replacements.by[ref];
}

/* A phi is visited before what its back edges bring. */
static bool has_stale_phi(const Simplifier *s)
{
    FR_EACH (id, s->cfg.order) {
        for (uint32_t i = 0, count = fr_count_phis(s->fn, *id); i < count; i++) {
            const FrInst *phi = fr_inst(s->fn, fr_block(s->fn, *id)->insts.at[i]);
            for (uint32_t k = 0; k < phi->nargs; k++)
                if (fr_resolve(&s->replacements, phi->args[k]) != phi->args[k])
                    return true;
        }
    }
    return false;
}

/* Needs every block to be reachable. Says whether another round may find more. */
static bool number_values(FrFunc *fn, FrArena *scratch)
{
    Simplifier s = {
        .fn = fn,
        .scratch = scratch,
        .cfg = fr_analyse_cfg(fn, scratch),
        .replacements = fr_new_replacements(fn, scratch),
        .outcomes = FR_NEW(scratch, Outcome, fn->insts.n),
    };
    s.broadcasts = (FrBroadcasts){fn, &s.cfg, FR_NEW(scratch, const FrInst *, fn->insts.n)};
    find_copies(&s);
    FrBlockIds order = fr_dominator_order(&s.cfg, scratch);
    FR_EACH (id, order) {
        FrRefs *insts = &fr_block(fn, *id)->insts;
        uint32_t kept = 0;
        learn_from_branch(&s, *id);
        FR_EACH (ref, *insts)
            if (visit(&s, *ref))
                insts->at[kept++] = *ref;
        insts->n = kept;
    }
    if (!has_stale_phi(&s))
        return false;
    fr_apply_replacements(&s.replacements);
    return true;
}

static void simplify_bodies(const FrFunc *fn, FrArena *scratch)
{
    FR_EACH (block, fn->blocks) {
        FR_EACH (ref, (*block)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            FrWorkFuncs bodies = fr_is_work(inst)
                                     ? fr_work_funcs(inst->imm.work)
                                     : (FrWorkFuncs){{inst->imm.func}, fr_has_body(inst)};
            for (uint32_t i = 0; i < bodies.n; i++) {
                fr_simplify(bodies.at[i], scratch);
                fr_remove_dead(bodies.at[i], scratch);
            }
        }
    }
}

void fr_simplify(FrFunc *fn, FrArena *scratch)
{
    fr_tidy_blocks(fn, scratch);
    simplify_bodies(fn, scratch);
    for (bool again = true; again;) {
        FR_LOCAL_ARENA(round);
        again = number_values(fn, &round);
        again |= fr_tidy_blocks(fn, &round);
    }
}
