#include "ir/verify.h"

#include "ir/cfg.h"
#include "ir/kernel.h"
#include "ir/lanes.h"
#include "ir/levels.h"

/* Where an instruction is listed. */
typedef struct {
    FrBlockId block;
    uint32_t position; /* from 1; 0 if it is in no block */
} Place;

typedef struct {
    const FrFunc *fn;
    FrArena *scratch;
    Place *places;
    FrCfg cfg;
} Verifier;

static uint32_t successor_count(FrOp op)
{
    if (op == FR_OP_BRANCH || op == FR_OP_FORK || op == FR_OP_TRY)
        return 2;
    return op == FR_OP_JUMP;
}

static uint32_t occurrences(const FrBlockId *ids, uint32_t count, FrBlockId id)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        found += ids[i] == id;
    return found;
}

static const char *check_edges(const FrFunc *fn, FrBlockId id)
{
    const FrBlock *block = fr_block(fn, id);
    if (id == 0 && block->preds.n)
        return "is the entry but has a predecessor";
    if (block->nsuccs == 2 && block->succs[0] == block->succs[1])
        return "has the same successor twice";
    for (uint32_t i = 0; i < block->nsuccs; i++) {
        if (block->succs[i] >= fn->blocks.n)
            return "has a successor that does not exist";
        const FrBlock *succ = fr_block(fn, block->succs[i]);
        if (occurrences(succ->preds.at, succ->preds.n, id) != 1)
            return "is not listed once among a successor's predecessors";
    }
    FR_EACH (from, block->preds) {
        if (*from >= fn->blocks.n)
            return "has a predecessor that does not exist";
        const FrBlock *pred = fr_block(fn, *from);
        if (!occurrences(pred->succs, pred->nsuccs, id))
            return "has a predecessor that does not lead to it";
    }
    return NULL;
}

/* Also records where each instruction is. */
static const char *check_layout(Verifier *v, FrBlockId id)
{
    const FrBlock *block = fr_block(v->fn, id);
    if (block->insts.n == 0)
        return id == 0 || block->preds.n || block->nsuccs ? "is in use but empty" : NULL;
    bool past_phis = false;
    for (uint32_t i = 0; i < block->insts.n; i++) {
        FrRef ref = block->insts.at[i];
        if (ref == 0 || ref >= v->fn->insts.n)
            return "lists an instruction that does not exist";
        if (v->places[ref].position)
            return fr_format(v->scratch, "lists %%%u, which is listed already", ref);
        v->places[ref] = (Place){id, i + 1};
        const FrInst *inst = fr_inst(v->fn, ref);
        if (inst->op == FR_OP_PHI && past_phis)
            return "has a phi after another instruction";
        past_phis = inst->op != FR_OP_PHI;
        bool jumps = fr_op_info[inst->op].effects & FR_JUMPS;
        if (jumps != (i + 1 == block->insts.n))
            return jumps ? "goes on after a terminator" : "has no terminator";
    }
    FrOp last = fr_terminator(v->fn, id)->op;
    bool fits = last == FR_OP_JOIN ? block->nsuccs < 2 : block->nsuccs == successor_count(last);
    return fits ? NULL : "has the wrong number of successors for its terminator";
}

static const char *check_use(const Verifier *v, FrRef user, uint32_t index)
{
    const FrInst *inst = fr_inst(v->fn, user);
    FrRef used = inst->args[index];
    if (used == 0 || used >= v->fn->insts.n)
        return "uses a value that does not exist";
    if (fr_op_info[fr_inst(v->fn, used)->op].effects & FR_FLOATS)
        return NULL;
    Place use = v->places[user], def = v->places[used];
    if (inst->op == FR_OP_PHI)
        use = (Place){fr_block(v->fn, use.block)->preds.at[index], UINT32_MAX};
    if (!fr_is_reachable(&v->cfg, use.block))
        return NULL;
    if (!def.position)
        return fr_format(v->scratch, "uses %%%u, which is in no block", used);
    bool dominates = def.block == use.block ? def.position < use.position
                                            : fr_is_reachable(&v->cfg, def.block) &&
                                                  fr_dominates(&v->cfg, def.block, use.block);
    return dominates ? NULL : fr_format(v->scratch, "is not dominated by its operand %%%u", used);
}

static bool is_address(const FrType *type)
{
    return type && (type->kind == FR_POINTER || type->kind == FR_OWNER);
}

static bool is_scalar(const FrType *type)
{
    return type && (fr_is_real(type) || is_address(type));
}

static bool is_kind(const FrType *type, FrKind kind)
{
    return type && type->kind == kind;
}

static bool operands_are(const FrFunc *fn, const FrInst *inst, uint32_t first, const FrType *type)
{
    for (uint32_t i = first; i < inst->nargs; i++)
        if (fr_type_of(fn, inst->args[i]) != type)
            return false;
    return true;
}

static bool types_fit(const FrFunc *fn, const FrInst *inst)
{
    const FrType *result = inst->type, *t[3] = {0};
    for (uint32_t i = 0; i < inst->nargs && i < FR_COUNT(t); i++)
        t[i] = fr_type_of(fn, inst->args[i]);
    bool uniform = operands_are(fn, inst, 0, result);
    bool integers = uniform && is_kind(result, FR_INT);
    const FrType *truth = fr_has_lanes(t[0]) ? fr_lanes_type(fr_bool) : fr_bool;

    switch (inst->op) {
    case FR_OP_PHI:
        return uniform;
    case FR_OP_BRANCH:
        return !t[0] || t[0] == fr_bool;
    case FR_OP_ADD:
    case FR_OP_SUB:
    case FR_OP_MUL:
    case FR_OP_DIV:
    case FR_OP_NEG:
    case FR_OP_MATH:
        return integers || (uniform && is_kind(result, FR_FLOAT));
    case FR_OP_REM:
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
    case FR_OP_MIN:
    case FR_OP_MAX:
    case FR_OP_SHL:
    case FR_OP_SHR:
        return integers;
    case FR_OP_AND:
    case FR_OP_OR:
    case FR_OP_XOR:
        return integers || (uniform && result == truth);
    case FR_OP_MUL_SATURATE:
    case FR_OP_CONCEAL:
    case FR_OP_BOUNDED:
    case FR_OP_WRAP_INDEX:
        return uniform && result == fr_int64;
    case FR_OP_EQ:
    case FR_OP_NE:
        return result == truth && t[0] == t[1] && is_scalar(t[0]);
    case FR_OP_LT:
    case FR_OP_LE:
        return result == truth && t[0] == t[1] && is_scalar(t[0]) && t[0] != truth;
    case FR_OP_SELECT:
        return t[0] == truth && operands_are(fn, inst, 1, result);
    case FR_OP_PACK:
        return inst->nargs == FR_LANES && operands_are(fn, inst, 0, fr_lane_type(result));
    case FR_OP_MASK:
        return result == fr_lanes_type(fr_int64) && t[0] == fr_lanes_type(fr_bool);
    case FR_OP_BLEND:
        return t[0] == fr_lanes_type(fr_int64) && fr_has_lanes(result) &&
               operands_are(fn, inst, 1, result);
    case FR_OP_LANE_BITS:
        return result == fr_uint8 && t[0] == fr_lanes_type(fr_bool);
    case FR_OP_CONVERT:
        return is_scalar(result) && is_scalar(t[0]);
    case FR_OP_BITCAST:
        return is_scalar(result) && is_scalar(t[0]) && result->bits == t[0]->bits;
    case FR_OP_OFFSET:
        return is_address(result) && is_address(t[0]) && operands_are(fn, inst, 1, fr_int64);
    case FR_OP_LOAD:
    case FR_OP_FETCH:
        return is_address(t[0]) && is_address(t[1]) && is_scalar(result);
    case FR_OP_STORE:
        return is_address(t[0]) && is_address(t[1]) && is_scalar(t[2]);
    case FR_OP_ALLOCATE:
        return result == fr_owner && t[0] == fr_int64;
    case FR_OP_RETAIN:
    case FR_OP_RELEASE:
    case FR_OP_KEEP:
    case FR_OP_HOLD:
        return t[0] == fr_owner;
    case FR_OP_CHECK:
        return t[0] == fr_bool;
    case FR_OP_PREFETCH:
    case FR_OP_PROPAGATE:
        return t[0] == fr_pointer;
    case FR_OP_FORK:
    case FR_OP_IOTA:
        return t[0] == fr_int64;
    case FR_OP_COORDINATE:
        return result == fr_int32;
    case FR_OP_ATOMIC:
        return inst->nargs == 3U + (inst->imm.i == FR_ATOMIC_COMPARE_EXCHANGE) &&
               is_address(t[0]) && is_address(t[1]) && operands_are(fn, inst, 2, result) &&
               result->bits >= 32;
    case FR_OP_BARRIER:
        return inst->nargs == 0 ? result == fr_void : result == fr_int32 && t[0] == fr_bool;
    case FR_OP_WARP:
        return inst->imm.i == FR_WARP_ACTIVE ? inst->nargs == 0 : t[0] == fr_uint32;
    default:
        return true;
    }
}

static const char *describe_types(const Verifier *v, const FrInst *inst)
{
    FrText text = {0};
    fr_append(v->scratch, &text, "cannot give %s from", inst->type ? inst->type->name : "no type");
    for (uint32_t i = 0; i < inst->nargs; i++) {
        const FrType *type = fr_type_of(v->fn, inst->args[i]);
        fr_append(v->scratch, &text, "%s %s", i ? "," : "", type ? type->name : "no type");
    }
    return text.at;
}

static int operand_count(const FrBlock *block, const FrInst *inst)
{
    if (inst->op == FR_OP_PHI)
        return (int)block->preds.n;
    return inst->op == FR_OP_MATH ? fr_math_info[inst->imm.i].nargs : fr_op_info[inst->op].nargs;
}

static const char *check_inst(const Verifier *v, FrBlockId id, FrRef ref)
{
    const FrInst *inst = fr_inst(v->fn, ref);
    if (fr_op_info[inst->op].effects & FR_FLOATS)
        return "floats but is listed in a block";
    if (inst->block != id)
        return "names another block as its own";
    int expected = operand_count(fr_block(v->fn, id), inst);
    if (expected != FR_VARIADIC && inst->nargs != (uint32_t)expected)
        return fr_format(v->scratch, "has %u operands instead of %d", inst->nargs, expected);
    for (uint32_t i = 0; i < inst->nargs; i++) {
        const char *fault = check_use(v, ref, i);
        if (fault)
            return fault;
    }
    return !fr_is_reachable(&v->cfg, id) || types_fit(v->fn, inst) ? NULL : describe_types(v, inst);
}

const char *fr_verify_ssa(const FrFunc *fn, FrArena *scratch)
{
    if (fn->blocks.n == 0)
        return NULL;
    Verifier v = {.fn = fn, .scratch = scratch, .places = FR_NEW(scratch, Place, fn->insts.n)};
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        const char *fault = check_layout(&v, id);
        if (fault || (fault = check_edges(fn, id)))
            return fr_format(scratch, "in %s, b%u %s", fn->name, id, fault);
    }
    v.cfg = fr_analyse_cfg(fn, scratch);
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        FR_EACH (ref, fr_block(fn, id)->insts) {
            const char *fault = check_inst(&v, id, *ref);
            if (fault)
                return fr_format(scratch, "in %s, %%%u (%s in b%u) %s", fn->name, *ref,
                                 fr_op_info[fr_inst(fn, *ref)->op].text, id, fault);
        }
    }
    return NULL;
}

const char *fr_verify(const FrFunc *fn, FrArena *scratch)
{
    const char *problem = fr_verify_ssa(fn, scratch);
    return problem ? problem : fr_verify_levels(fn, scratch);
}
