/* What kind of loop a kernel has written. */
#include "executor/pieces.h"

enum { UNKNOWN_SLOPE = INT32_MAX, UNKNOWN_SIZE = INT32_MAX };

static bool is_back_edge(const FrPieces *p, FrBlockId from, FrBlockId to)
{
    return fr_dominates(&p->cfg, to, from);
}

bool fr_is_loop_header(const FrPieces *p, FrBlockId id)
{
    FR_EACH (pred, fr_block(p->fn, id)->preds)
        if (is_back_edge(p, *pred, id))
            return true;
    return false;
}

bool fr_is_counted(const FrPieces *p, FrBlockId header, const bool *inside, FrLoopCount *counter)
{
    const FrBlock *block = fr_block(p->fn, header);
    if (block->nsuccs != 2 || inside[block->succs[1]] || block->preds.n != 2)
        return false;
    const FrInst *test = fr_inst(p->fn, fr_terminator(p->fn, header)->args[0]);
    if (test->op != FR_OP_LT)
        return false;
    *counter = (FrLoopCount){.phi = test->args[0], .limit = test->args[1]};
    const FrInst *tested = fr_inst(p->fn, test->args[0]);
    if (tested->op == FR_OP_ADD && fr_is_int(p->fn, tested->args[1], &counter->offset))
        counter->phi = tested->args[0];
    const FrInst *phi = fr_inst(p->fn, counter->phi);
    if (phi->op != FR_OP_PHI || phi->block != header)
        return false;
    bool goes_back_first = inside[block->preds.at[0]];
    const FrInst *next = fr_inst(p->fn, phi->args[!goes_back_first]);
    FrBlockId limit_block = fr_inst(p->fn, counter->limit)->block;
    counter->start = phi->args[goes_back_first];
    return next->op == FR_OP_ADD && next->args[0] == counter->phi &&
           fr_equals_int(p->fn, next->args[1], 1) &&
           (limit_block == FR_NO_BLOCK || !inside[limit_block]);
}

static int64_t trip_count(const FrPieces *p, FrBlockId header, const bool *inside)
{
    FrLoopCount counter;
    int64_t start = 0, stop = 0, count = 0;
    if (!fr_is_counted(p, header, inside, &counter) || !fr_is_int(p->fn, counter.limit, &stop) ||
        !fr_is_int(p->fn, counter.start, &start) ||
        __builtin_add_overflow(start, counter.offset, &start) ||
        __builtin_sub_overflow(stop, start, &count))
        return UNKNOWN_SIZE;
    return count > 0 && count < UNKNOWN_SIZE ? count : UNKNOWN_SIZE;
}

int64_t fr_unrolled_size(const FrPieces *p, FrBlockId header, const bool *inside)
{
    int64_t count = trip_count(p, header, inside), size = 0;
    if (count == UNKNOWN_SIZE)
        return UNKNOWN_SIZE;
    bool *is_counted = FR_NEW(p->scratch, bool, p->nblocks);
    FR_EACH (id, p->cfg.order) {
        if (!inside[*id] || is_counted[*id])
            continue;
        if (*id == header || !fr_is_loop_header(p, *id)) {
            size += fr_block(p->fn, *id)->insts.n - 1;
            continue;
        }
        const bool *inner = fr_loop_blocks(p->fn, &p->cfg, *id, p->scratch);
        size += fr_unrolled_size(p, *id, inner);
        FR_EACH (other, p->cfg.order)
            is_counted[*other] |= inner[*other];
    }
    return size < UNKNOWN_SIZE / count ? size * count : UNKNOWN_SIZE;
}

/* Spinning */

static FrRef find_op(const FrPieces *p, const bool *inside, FrOp op)
{
    FR_EACH (id, p->cfg.order)
        FR_EACH (ref, fr_block(p->fn, *id)->insts)
            if (inside[*id] && fr_inst(p->fn, *ref)->op == op)
                return *ref;
    return 0;
}

static bool always_meets_barrier(const FrPieces *p, FrBlockId header, const bool *inside)
{
    FR_EACH (latch, fr_block(p->fn, header)->preds) {
        bool meets = !inside[*latch];
        for (FrBlockId id = *latch; !meets && id != header; id = p->cfg.idom[id])
            meets = fr_sync_at(p->fn, id) && fr_sync_at(p->fn, id)->op == FR_OP_BARRIER;
        if (!meets)
            return false;
    }
    return true;
}

/* By ref: does it come from looking at what other threads do? After a fence, any load may. */
static bool *find_polled(const FrPieces *p, const bool *inside)
{
    bool *is_polled = FR_NEW(p->scratch, bool, p->nrefs);
    bool has_fence = find_op(p, inside, FR_OP_FENCE);
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (id, p->cfg.order) {
            FR_EACH (ref, fr_block(p->fn, *id)->insts) {
                const FrInst *inst = fr_inst(p->fn, *ref);
                bool polls = inst->op == FR_OP_ATOMIC || inst->op == FR_OP_CALL ||
                             (has_fence && inst->op == FR_OP_LOAD);
                for (uint32_t i = 0; i < inst->nargs; i++)
                    polls |= is_polled[inst->args[i]];
                if (polls && inside[*id] && !is_polled[*ref])
                    changed = is_polled[*ref] = true;
            }
        }
    }
    return is_polled;
}

static bool is_left_by_polling(const FrPieces *p, FrBlockId header, const bool *inside)
{
    const bool *is_polled = find_polled(p, inside);
    bool is_used = false;
    FR_EACH (id, p->cfg.order) {
        const FrBlock *block = fr_block(p->fn, *id);
        FR_EACH (ref, block->insts) {
            FrOp op = fr_inst(p->fn, *ref)->op;
            if (!is_polled[*ref] || (op != FR_OP_BRANCH && op != FR_OP_STORE))
                continue;
            if (op == FR_OP_BRANCH && inside[block->succs[0]] != inside[block->succs[1]])
                return true;
            is_used = true;
        }
    }
    /* It may also reach the loop's test by way of a flag. */
    return is_used && !fr_is_counted(p, header, inside, &(FrLoopCount){0});
}

FrRef fr_spins_on(const FrPieces *p, FrBlockId header, const bool *inside)
{
    FrRef poll = find_op(p, inside, FR_OP_ATOMIC);
    poll = poll ? poll : find_op(p, inside, FR_OP_FENCE);
    if (!poll || always_meets_barrier(p, header, inside))
        return 0;
    return is_left_by_polling(p, header, inside) ? poll : 0;
}

/* Accesses */

static int64_t scaled(const FrFunc *fn, const int64_t *slopes, FrRef x, FrRef factor)
{
    int64_t constant = 0, product = 0;
    if (!slopes[x] && !slopes[factor])
        return 0;
    if (!fr_is_int(fn, factor, &constant) || slopes[x] == UNKNOWN_SLOPE ||
        __builtin_mul_overflow(slopes[x], constant, &product))
        return UNKNOWN_SLOPE;
    return product > -UNKNOWN_SLOPE && product < UNKNOWN_SLOPE ? product : UNKNOWN_SLOPE;
}

static int64_t sum(int64_t x, int64_t y)
{
    bool is_known = x != UNKNOWN_SLOPE && y != UNKNOWN_SLOPE;
    return is_known && x + y > -UNKNOWN_SLOPE && x + y < UNKNOWN_SLOPE ? x + y : UNKNOWN_SLOPE;
}

static int64_t slope_of(const FrFunc *fn, const int64_t *slopes, const FrInst *inst)
{
    const FrRef *args = inst->args;
    switch (inst->op) {
    case FR_OP_COORDINATE:
        return inst->imm.i == FR_THREAD_X || inst->imm.i == FR_LANE;
    case FR_OP_CONVERT:
    case FR_OP_WRAP_INDEX:
        return slopes[args[0]];
    case FR_OP_ADD:
        return sum(slopes[args[0]], slopes[args[1]]);
    case FR_OP_SUB:
        return slopes[args[1]] ? UNKNOWN_SLOPE : slopes[args[0]];
    case FR_OP_MUL:
        return scaled(fn, slopes, args[0], args[1]);
    case FR_OP_OFFSET:
        return sum(slopes[args[0]], scaled(fn, slopes, args[1], args[2]));
    default:
        /* What comes round a back edge is still 0 here. */
        for (uint32_t i = 0; i < inst->nargs; i++)
            if (slopes[args[i]])
                return inst->op == FR_OP_PHI ? slopes[args[i]] : UNKNOWN_SLOPE;
        return 0;
    }
}

int64_t *fr_guess_slopes(const FrPieces *p)
{
    int64_t *slopes = FR_NEW(p->scratch, int64_t, p->nrefs);
    FR_EACH (id, p->cfg.order)
        FR_EACH (ref, fr_block(p->fn, *id)->insts)
            slopes[*ref] = slope_of(p->fn, slopes, fr_inst(p->fn, *ref));
    return slopes;
}

FrAccessPattern fr_access_pattern(const FrPieces *p, const int64_t *slopes, const bool *inside)
{
    bool has_neighbours = false, is_scattered = false;
    FR_EACH (id, p->cfg.order) {
        FR_EACH (ref, fr_block(p->fn, *id)->insts) {
            const FrInst *inst = fr_inst(p->fn, *ref);
            if (!inside[*id] || !(fr_op_info[inst->op].effects & (FR_READS | FR_WRITES)))
                continue;
            if (inst->op != FR_OP_LOAD && inst->op != FR_OP_STORE) {
                is_scattered |= inst->op != FR_OP_ATOMIC;
                continue;
            }
            /* Up to the size of a complex number. */
            int64_t slope = slopes[inst->args[1]];
            is_scattered |= slope < 0 || slope > 2 * fr_size_of(fr_float64);
            has_neighbours |= slope != 0;
        }
    }
    if (is_scattered)
        return FR_SCATTERED;
    return has_neighbours ? FR_NEIGHBOURING : FR_SAME_PLACES;
}
