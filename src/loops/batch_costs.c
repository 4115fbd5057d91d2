/* Whether a batch is faster than its iterations in turn. Costs are in quarters of a cycle, for
 * vectors of TABLE_BITS. */
#include "loops/batch.h"

enum {
    TABLE_BITS = 256,
    MOST_UNROLLED_TRIPS = 17,
    USUAL_TRIPS = 16,
    BRANCH_COST = 24,
    LEAST_GAIN_IN_TENTHS = 15
};
enum { USUAL_DIGITS = 3 };      /* most of the prelude's uncounted loops go over an exponent's */
enum { MASKED_LOOP_COST = 10 }; /* to test and count its lanes */
/* So that masked loops pay when their lengths are spread as widely as exponentially. */
enum { MOST_LANES_NEEDED = 3 };

typedef struct {
    int64_t scalar, lanes, latency;
} Cost;

static Cost cost_of_load(const FrBatch *batch, const FrInst *inst)
{
    FrShape address = fr_shape_at(batch, inst->args[1], inst->block);
    if (fr_is_masked(batch, inst->block))
        return (Cost){1, 36, 20};
    return (Cost){1, address.step == fr_size_of(inst->type) ? 3 : 18, 20};
}

static Cost cost_of_division(const FrFunc *fn, const FrInst *inst)
{
    int64_t divisor = 0;
    if (inst->type->kind == FR_FLOAT)
        return (Cost){18, 36, 52};
    if (!fr_is_int(fn, inst->args[1], &divisor))
        return (Cost){32, 0, 56};
    return divisor & (divisor - 1) ? (Cost){6, 96, 28} : (Cost){1, 5, 4};
}

static Cost cost_of_math(const FrBatch *batch, const FrInst *inst)
{
    const FrBatcher *all = batch->all;
    if (!fr_calls_math(inst))
        return inst->imm.i == FR_MATH_SQRT ? (Cost){34, 68, 80} : (Cost){2, 8, 12};
    bool has_vectors = all->vectors.has_math((FrMath)inst->imm.i, inst->type, all->scratch);
    return (Cost){100, has_vectors ? 320 : 900, 180};
}

static Cost cost_of_operation(const FrBatch *batch, const FrInst *inst)
{
    bool is_float = inst->type->kind == FR_FLOAT;
    const FrType *from = inst->nargs ? fr_type_of(batch->fn, inst->args[0]) : inst->type;
    switch (inst->op) {
    case FR_OP_JUMP:
    case FR_OP_KEEP:
        return (Cost){0, 0, 0};
    case FR_OP_PHI:
        return (Cost){0, fr_is_masked(batch, inst->block) ? 2 : 0, 0};
    case FR_OP_LOAD:
        return cost_of_load(batch, inst);
    case FR_OP_DIV:
    case FR_OP_REM:
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
        return cost_of_division(batch->fn, inst);
    case FR_OP_MATH:
        return cost_of_math(batch, inst);
    case FR_OP_MUL:
        if (is_float)
            break;
        return (Cost){2, fr_inst(batch->fn, inst->args[1])->op == FR_OP_CONST ? 8 : 18, 12};
    case FR_OP_CONVERT:
        if (is_float == (from->kind == FR_FLOAT))
            return (Cost){1, 3, 4};
        if (inst->flags & FR_FITS_INT32)
            return (Cost){2, 8, 20};
        return (Cost){2, !is_float || from->bits == 64 ? 40 : 4, 20};
    default:
        break;
    }
    return (Cost){1, 3, is_float ? 12 : 4};
}

static Cost cost_of(const FrBatch *batch, FrRef ref)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    Cost cost = cost_of_operation(batch, inst);
    if (fr_is_loaded_once(batch, ref))
        return (Cost){0, 2, 0};
    if (batch->all->shapes[ref].spread != FR_VARYING)
        cost.lanes = cost.scalar;
    else
        cost.lanes = cost.lanes * TABLE_BITS / batch->all->vectors.bits;
    if (inst->op == FR_OP_BRANCH && fr_is_masked(batch, inst->block) &&
        fr_shape_at(batch, inst->args[0], inst->block).spread != FR_UNIFORM)
        cost.lanes = 4;
    FR_EACH (store, batch->stores)
        if (inst->op == FR_OP_LOAD &&
            fr_separation(batch, inst, fr_inst(batch->fn, *store)) == FR_APART_IF_TESTED)
            cost.lanes += 2;
    return cost;
}

bool fr_is_costly_block(const FrBatch *batch, FrBlockId id)
{
    int64_t total = 0;
    FR_EACH (ref, fr_block(batch->fn, id)->insts)
        total += cost_of(batch, *ref).lanes;
    return total > 2 * (int64_t)BRANCH_COST;
}

int64_t fr_unrolled_trips(const FrBatch *batch, const FrLoopNode *loop)
{
    FrCounter counter;
    if (!fr_find_counter(batch->fn, loop, &counter))
        return 0;
    int64_t trips = fr_most_trips(batch->fn, loop, &counter);
    return trips <= MOST_UNROLLED_TRIPS ? trips : 0;
}

typedef struct {
    FrBatch *batch;
    FrMap delays; /* by ref: 1 more than the latency from a carried value */
    FrMap moves;  /* by ref: the innermost loop around it changes it */
    bool has_serial_loop, has_vector_loop, has_masked_loop;
} Estimator;

static int64_t *number_of(const Estimator *e, FrMap *map, FrRef ref)
{
    return (int64_t *)&fr_map_slot(e->batch->all->scratch, map, &ref, sizeof ref)->number;
}

/* What no iteration changes is moved out of the loop, unless it is under a mask. */
static void add_instruction(Estimator *e, const FrLoopNode *loop, FrRef ref, Cost *total)
{
    const FrBatch *batch = e->batch;
    const FrInst *inst = fr_inst(batch->fn, ref);
    bool is_phi = inst->op == FR_OP_PHI, is_carried = is_phi && inst->block == loop->header;
    bool moves = is_phi || (inst->op == FR_OP_LOAD && fr_is_masked(batch, inst->block));
    int64_t delay = is_carried && !fr_step_of(batch->fn, loop, ref);
    for (uint32_t i = 0; i < inst->nargs && !is_carried; i++) {
        if (!fr_is_made_in(batch->fn, loop, inst->args[i]))
            continue;
        moves |= *number_of(e, &e->moves, inst->args[i]) != 0;
        int64_t own = *number_of(e, &e->delays, inst->args[i]);
        delay = own > delay ? own : delay;
    }
    Cost cost = moves ? cost_of(batch, ref) : (Cost){0, 0, 0};
    *number_of(e, &e->moves, ref) = moves;
    *number_of(e, &e->delays, ref) = delay ? delay + cost.latency : 0;
    total->scalar += cost.scalar;
    total->lanes += cost.lanes;
}

static int64_t longest_recurrence(Estimator *e, const FrLoopNode *loop)
{
    const FrFunc *fn = e->batch->fn;
    const FrBlock *header = fr_block(fn, loop->header);
    int64_t longest = 0;
    for (uint32_t at = 0, count = fr_count_phis(fn, loop->header); at < count; at++) {
        for (uint32_t i = 0; i < header->preds.n; i++) {
            int64_t delay = *number_of(e, &e->delays, fr_inst(fn, header->insts.at[at])->args[i]);
            if (fr_is_in_loop(loop, header->preds.at[i]) && delay > longest)
                longest = delay;
        }
    }
    return longest;
}

/* Is a carried value more than a sum or an extreme in the making? */
static bool feeds_back(Estimator *e, const FrInst *inst, FrRef ref)
{
    bool mixes = inst->op == FR_OP_MUL || inst->op == FR_OP_DIV || inst->op == FR_OP_SHL ||
                 inst->op == FR_OP_SHR || fr_divides_integers(inst) || fr_calls_math(inst);
    return mixes && *number_of(e, &e->delays, ref);
}

/* Can LLVM not vectorise the loop itself? It does an ordered sum only for the sake of its math. */
static bool is_serial(Estimator *e, const FrLoopNode *loop)
{
    const FrFunc *fn = e->batch->fn;
    FrCounter counter;
    if (!fr_find_counter(fn, loop, &counter))
        return true;
    bool is_ordered = false, is_taken_anyway = loop->flags & FR_BUILT_IN;
    FR_EACH (id, e->batch->all->blocks_of[loop->index]) {
        if (*id != counter.test && fr_may_leave(fn, loop, *id))
            return true;
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (feeds_back(e, inst, *ref))
                return true;
            is_taken_anyway |= inst->flags & FR_REASSOC || fr_calls_math(inst);
            is_ordered |=
                inst->op == FR_OP_CHECK ||
                (inst->op == FR_OP_PHI && *id == loop->header && inst->type->kind == FR_FLOAT);
        }
    }
    return is_ordered && !is_taken_anyway;
}

/* A batch skips a costly block that no lane enters. */
static bool is_rare(const FrBatch *batch, FrBlockId id)
{
    const FrBlockIds *preds = &fr_block(batch->fn, id)->preds;
    return preds->n == 1 && fr_terminator(batch->fn, preds->at[0])->flags & FR_LIKELY &&
           fr_block(batch->fn, preds->at[0])->succs[1] == id && fr_is_costly_block(batch, id);
}

/* Of one iteration; `latency` counts the long loops inside. */
static Cost estimate(Estimator *e, const FrLoopNode *loop)
{
    const FrBatch *batch = e->batch;
    Cost total = {0, fr_is_masked(batch, loop->header) ? MASKED_LOOP_COST : 0, 0};
    FR_EACH (id, batch->blocks) {
        const FrLoopNode *inner = batch->all->tree.innermost[*id];
        if (inner == loop && !is_rare(batch, *id)) {
            FR_EACH (ref, fr_block(batch->fn, *id)->insts)
                if (fr_is_in_region(batch, *ref))
                    add_instruction(e, loop, *ref, &total);
        } else if (inner->parent == loop && inner->header == *id) {
            Cost each = estimate(e, inner);
            int64_t trips = fr_unrolled_trips(batch, inner);
            if (inner->flags & FR_BUILT_IN && !fr_find_counter(batch->fn, inner, &(FrCounter){0}))
                trips = USUAL_DIGITS;
            if (!trips && !each.latency)
                *(is_serial(e, inner) ? &e->has_serial_loop : &e->has_vector_loop) = true;
            e->has_masked_loop |= fr_is_masked(batch, *id);
            total.latency += each.latency + !trips;
            total.scalar += each.scalar * (trips ? trips : USUAL_TRIPS);
            total.lanes += each.lanes * (trips ? trips : USUAL_TRIPS);
        }
    }
    int64_t wait = loop == batch->loop ? 0 : longest_recurrence(e, loop);
    total.scalar = total.scalar > wait ? total.scalar : wait;
    total.lanes = total.lanes > wait ? total.lanes : wait;
    return total;
}

bool fr_batch_pays(FrBatch *batch)
{
    Estimator e = {.batch = batch};
    Cost cost = estimate(&e, batch->loop);
    if (!e.has_serial_loop || e.has_vector_loop || cost.scalar == 0 ||
        fr_most_trips(batch->fn, batch->loop, &batch->counter) <= FR_LANES)
        return false;
    if (!e.has_masked_loop)
        return cost.lanes * LEAST_GAIN_IN_TENTHS <= cost.scalar * FR_LANES * 10;
    batch->fewest_lanes = (cost.lanes + cost.scalar - 1) / cost.scalar;
    return batch->fewest_lanes <= MOST_LANES_NEEDED;
}
