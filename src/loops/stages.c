/* Splits a loop that has costly arithmetic, but that something else keeps scalar, into two stages
 * that take turns on short strips. The first does the arithmetic in vectors and leaves the results
 * on the stack. The second is the loop itself, with its stores, checks and variables in order.
 *
 * The first stage runs ahead, so it takes only what every iteration works out from the counter and
 * from memory that the loop does not write. The loop has no way out but its test and checks of
 * float divisors, on which no early load relies. Polls come between strips. */
#include "loops/dependence.h"
#include "loops/passes.h"
#include "opt/passes.h"
#include "opt/uses.h"

enum { STRIP = 64, FEWEST_TRIPS = 20, MOST_BUFFERS = 8 };
/* In cycles that vectors save, roughly. */
enum { DIVISION_GAIN = 3, ROOT_GAIN = 6, FUNCTION_GAIN = 16, LEAST_GAIN = 6 };

typedef enum { LATE, EARLY, COSTLY } Stage; /* COSTLY: early, and comes of costly arithmetic */

typedef struct {
    FrNests *n;
    const FrCounted *loop;
    FrRefs insts;
    Stage *stages; /* by ref */
    FrRefs results;
    FrDoubts doubts;
    int gain;
    bool has_function, has_varying_check, has_store;
} Splitter;

/* Choosing */

/* Negative if it has no vector form. */
static int gain_of(const FrFunc *fn, const FrInst *inst)
{
    if (inst->op == FR_OP_DIV && inst->type->kind == FR_FLOAT)
        return fr_inst(fn, inst->args[1])->op == FR_OP_CONST ? 0 : DIVISION_GAIN;
    if (inst->op != FR_OP_MATH)
        return fr_divides_integers(inst) ? -1 : 0;
    switch (inst->imm.i) {
    case FR_MATH_SQRT:
        return ROOT_GAIN;
    case FR_MATH_SIN:
    case FR_MATH_COS:
    case FR_MATH_EXP:
    case FR_MATH_LOG:
    case FR_MATH_TANH:
    case FR_MATH_ERF:
        return FUNCTION_GAIN;
    case FR_MATH_FABS:
    case FR_MATH_FMA:
        return 0;
    default:
        return -1;
    }
}

static bool is_regular(const Splitter *s, FrRef address)
{
    return fr_is_invariant(s->n, s->loop, address) || fr_stride_along(s->n, s->loop, address);
}

static Stage stage_of(const Splitter *s, FrRef ref)
{
    const FrFunc *fn = s->n->fn;
    const FrInst *inst = fr_inst(fn, ref);
    if (inst->op == FR_OP_PHI)
        return ref == s->loop->counter.phi ? EARLY : LATE;
    if (!fr_dominates(&s->n->cfg, inst->block, s->loop->latch) || gain_of(fn, inst) < 0 ||
        !(inst->op == FR_OP_LOAD || fr_is_harmless(fn, inst)))
        return LATE;
    Stage stage = gain_of(fn, inst) > 0 && !fr_is_invariant(s->n, s->loop, ref) ? COSTLY : EARLY;
    for (uint32_t i = 0; i < inst->nargs; i++) {
        Stage own =
            fr_loop_defines(s->n, s->loop, inst->args[i]) ? s->stages[inst->args[i]] : EARLY;
        if (own == LATE || (own == COSTLY && inst->type == fr_pointer))
            return LATE;
        stage = own == COSTLY ? own : stage;
    }
    if (stage == COSTLY && inst->block == s->loop->node->header)
        return LATE;
    if (inst->op != FR_OP_LOAD)
        return stage;
    FrDoubts doubts = {0};
    bool can_load_ahead = is_regular(s, inst->args[1]) &&
                          !fr_comes_of_division(s->n, s->loop, inst->args[1]) &&
                          fr_is_unwritten(s->n, s->loop, ref, &doubts);
    return can_load_ahead ? stage : LATE;
}

/* LLVM can vectorise an integer sum, and a float one that has no store beside it or that
 * calls a function. */
static bool is_recurrence(const Splitter *s, FrRef ref)
{
    const FrInst *phi = fr_inst(s->n->fn, ref);
    if (phi->block != s->loop->node->header || ref == s->loop->counter.phi)
        return false;
    const FrInst *next = fr_inst(s->n->fn, phi->args[!s->loop->entry]);
    bool is_sum = (next->op == FR_OP_ADD || next->op == FR_OP_SUB) && fr_has_operand(next, ref);
    if (is_sum)
        return phi->type->kind == FR_FLOAT && !(next->flags & FR_REASSOC) && !s->has_function &&
               s->has_store;
    return phi->type->kind == FR_FLOAT && !(next->flags & FR_FASTMATH) &&
           s->stages[phi->args[!s->loop->entry]] == LATE;
}

static bool keeps_scalar(const Splitter *s, FrRef ref)
{
    const FrFunc *fn = s->n->fn;
    const FrInst *inst = fr_inst(fn, ref);
    if (inst->op == FR_OP_PHI)
        return is_recurrence(s, ref);
    if (inst->op != FR_OP_STORE)
        return false;
    /* Checks are deferred only where the stores cannot be seen. */
    if (s->has_varying_check && fr_inst(fn, inst->args[0])->op != FR_OP_ALLOCATE)
        return true;
    const FrInst *address = fr_inst(fn, inst->args[1]);
    bool wraps =
        address->op == FR_OP_OFFSET && fr_inst(fn, address->args[1])->op == FR_OP_WRAP_INDEX;
    return wraps && s->stages[address->args[1]] == LATE &&
           fr_loop_defines(s->n, s->loop, address->args[1]);
}

static void count_gain(Splitter *s, bool *is_counted, FrRef ref)
{
    const FrInst *inst = fr_inst(s->n->fn, ref);
    if (!fr_loop_defines(s->n, s->loop, ref) || inst->op == FR_OP_PHI || is_counted[ref])
        return;
    is_counted[ref] = true;
    if (s->stages[ref] == COSTLY) {
        s->gain += gain_of(s->n->fn, inst);
        s->has_function |= gain_of(s->n->fn, inst) == FUNCTION_GAIN;
    }
    if (inst->op == FR_OP_LOAD)
        fr_is_unwritten(s->n, s->loop, ref, &s->doubts);
    for (uint32_t i = 0; i < inst->nargs; i++)
        count_gain(s, is_counted, inst->args[i]);
}

static void find_results(Splitter *s)
{
    bool *is_result = FR_NEW(s->n->scratch, bool, s->n->fn->insts.n);
    bool *is_counted = FR_NEW(s->n->scratch, bool, s->n->fn->insts.n);
    FR_EACH (ref, s->insts) {
        const FrInst *inst = fr_inst(s->n->fn, *ref);
        for (const FrRef *arg = inst->args; arg < inst->args + inst->nargs; arg++) {
            if (s->stages[*ref] != LATE || s->stages[*arg] != COSTLY || is_result[*arg])
                continue;
            is_result[*arg] = true;
            FR_PUSH(s->n->scratch, s->results, *arg);
            count_gain(s, is_counted, *arg);
        }
    }
}

static bool list_insts(Splitter *s)
{
    bool is_costly = false;
    FR_EACH (id, s->loop->blocks) {
        FR_EACH (ref, fr_block(s->n->fn, *id)->insts) {
            const FrInst *inst = fr_inst(s->n->fn, *ref);
            s->has_varying_check |=
                inst->op == FR_OP_CHECK && !fr_is_invariant(s->n, s->loop, inst->args[0]);
            s->has_store |= inst->op == FR_OP_STORE;
            is_costly |= gain_of(s->n->fn, inst) > 0;
            FR_PUSH(s->n->scratch, s->insts, *ref);
        }
    }
    return is_costly && !fr_has_guard(s->n, s->loop);
}

/* A function would round in another way in the second stage. */
static bool can_pass_results(const Splitter *s)
{
    FR_EACH (ref, s->insts)
        if (gain_of(s->n->fn, fr_inst(s->n->fn, *ref)) == FUNCTION_GAIN &&
            s->stages[*ref] != COSTLY && s->has_function)
            return false;
    FR_EACH (ref, s->results)
        if (!fr_is_real(fr_type_of(s->n->fn, *ref)))
            return false;
    return s->results.n <= MOST_BUFFERS;
}

/* An inner loop that only reads is better batched. */
static bool should_split(Splitter *s)
{
    const FrCounted *loop = s->loop;
    if (loop->inner || !loop->counter.rises || loop->node->flags & FR_SHORT_LOOP ||
        fr_most_trips(s->n->fn, loop->node, &loop->counter) < FEWEST_TRIPS || !list_insts(s) ||
        (loop->parent && !s->has_store))
        return false;
    s->stages = FR_NEW(s->n->scratch, Stage, s->n->fn->insts.n);
    FR_EACH (ref, s->insts)
        s->stages[*ref] = stage_of(s, *ref);
    find_results(s);
    bool is_scalar = false;
    FR_EACH (ref, s->insts)
        is_scalar |= keeps_scalar(s, *ref);
    return is_scalar && s->gain >= LEAST_GAIN && can_pass_results(s);
}

/* Changing */

static FrRef copy_early(const Splitter *s, FrBuilder *b, FrRef *values, FrRef ref)
{
    if (!fr_loop_defines(s->n, s->loop, ref))
        return ref;
    if (values[ref])
        return values[ref];
    FrInst copy = *fr_inst(b->fn, ref);
    copy.args = fr_copy(s->n->scratch, copy.args, copy.nargs * sizeof *copy.args);
    for (uint32_t i = 0; i < copy.nargs; i++)
        copy.args[i] = copy_early(s, b, values, copy.args[i]);
    if (copy.op == FR_OP_LOAD)
        copy.flags |= FR_INDEPENDENT;
    return values[ref] = fr_emit(b, copy);
}

static FrRef place_in(FrBuilder *b, FrRef buffer, FrRef result, FrRef index)
{
    return fr_offset(b, buffer, index, fr_i64(b, fr_size_of(fr_type_of(b->fn, result))));
}

static void emit_first_stage(const Splitter *s, FrBuilder *b, const FrRef *buffers, FrRef start,
                             FrRef length)
{
    FrRef *values = FR_NEW(s->n->scratch, FrRef, b->fn->insts.n);
    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), length, NULL, 0);
    values[s->loop->counter.phi] = fr_exact(b, FR_OP_ADD, start, loop.cursor);
    for (uint32_t i = 0; i < s->results.n; i++) {
        FrRef value = copy_early(s, b, values, s->results.at[i]);
        FR_EMIT(
            b, STORE, fr_void, .flags = FR_INDEPENDENT,
            FR_ARGS(fr_zero(b->fn, fr_owner), place_in(b, buffers[i], value, loop.cursor), value));
    }
    fr_end_loop(b, &loop, NULL, FR_INDEPENDENT | FR_SHORT_LOOP);
}

/* Each result becomes a load. */
static void take_from_buffers(const Splitter *s, const FrRef *buffers, FrRef start)
{
    FrFunc *fn = s->n->fn;
    for (uint32_t i = 0; i < s->results.n; i++) {
        FrRef ref = s->results.at[i];
        FrInst *inst = fr_inst(fn, ref);
        FrInst since = {.op = FR_OP_SUB,
                        .flags = FR_NO_WRAP,
                        .type = fr_int64,
                        .span = inst->span,
                        FR_ARGS(s->loop->counter.phi, start)};
        FrInst place = {.op = FR_OP_OFFSET,
                        .type = fr_pointer,
                        .span = inst->span,
                        FR_ARGS(buffers[i], fr_insert_before(fn, ref, since),
                                fr_int(fn, fr_int64, fr_size_of(inst->type)))};
        FrRef args[] = {fr_zero(fn, fr_owner), fr_insert_before(fn, ref, place)};
        *inst = (FrInst){.op = FR_OP_LOAD,
                         .block = inst->block,
                         .type = inst->type,
                         .span = inst->span,
                         .nargs = 2,
                         .args = fr_copy(fn->arena, args, sizeof args)};
    }
}

static void end_strips(const Splitter *s, FrBuilder *b, FrBlockId outer, FrRef stop)
{
    FrOpenBlock exit = fr_open_exit(b, s->loop);
    FrBlockId again = fr_new_block(b->fn), done = fr_new_block(b->fn);
    fr_branch(b, fr_binary(b, FR_OP_LT, s->loop->counter.phi, stop), again, done);
    fr_close_block(b->fn, &exit, done);
    b->block = again;
    fr_inst(b->fn, fr_jump(b, outer))->flags |=
        FR_SCALAR_LOOP | (s->loop->node->flags & FR_UNPOLLED);
    fr_terminator(b->fn, s->loop->latch)->flags |= FR_SCALAR_LOOP | FR_UNPOLLED;
}

static void split(const Splitter *s, FrBuilder *b)
{
    const FrCounted *loop = s->loop;
    FrRef buffers[MOST_BUFFERS];
    for (uint32_t i = 0; i < s->results.n; i++)
        buffers[i] = fr_stack(b, STRIP);
    FrOpenBlock entry = fr_open_entry(b, loop);
    FrRef stop = fr_binary(b, FR_OP_ADD, loop->first, fr_emit_trips(s->n, loop, loop, b));
    FrBlockId outer = fr_begin_strips(b, loop);
    FrRef start = fr_inst(b->fn, loop->counter.phi)->args[loop->entry];
    FrRef length = fr_binary_int(b, FR_OP_MIN, fr_binary(b, FR_OP_SUB, stop, start), STRIP);
    emit_first_stage(s, b, buffers, start, length);
    FrRef end = fr_exact(b, FR_OP_ADD, start, length);
    fr_close_block(b->fn, &entry, b->block);

    FrRefs *tests = &fr_block(b->fn, loop->node->header)->insts;
    FrInst test = {
        .op = FR_OP_LT, .type = fr_bool, .span = b->span, FR_ARGS(loop->counter.phi, end)};
    FrRef goes_on = fr_insert_before(b->fn, tests->at[tests->n - 1], test);
    fr_terminator(b->fn, loop->node->header)->args[0] = goes_on;
    take_from_buffers(s, buffers, start);
    end_strips(s, b, outer, stop);
}

/* A short loop is quicker as it is, but a function must round in one way whatever the length. The
 * copy includes the loop around, if it can, to be free of what the stages set up there. */
static void keep_fallback(const Splitter *s, FrBuilder *b)
{
    const FrNests *n = s->n;
    const FrCounted *tested = s->loop;
    if (fr_place_for_test(n, s->loop, &s->doubts) != s->loop &&
        fr_emit_most_trips(n, s->loop, s->loop->parent, NULL))
        tested = s->loop->parent;
    FrOpenBlock entry = fr_open_entry(b, tested);
    FrRef may_split = fr_emit_apart(n, tested, b, &s->doubts);
    if (!s->has_function) {
        FrRef trips = tested == s->loop ? fr_emit_trips(n, tested, tested, b)
                                        : fr_emit_most_trips(n, s->loop, tested, b);
        FrRef is_long = fr_binary(b, FR_OP_LE, fr_i64(b, FEWEST_TRIPS), trips);
        may_split = fr_binary(b, FR_OP_AND, may_split, is_long);
    }
    fr_keep_fallback(n, tested, b, &entry, may_split);
}

static bool split_if_it_pays(FrNests *n, const FrCounted *loop)
{
    Splitter s = {.n = n, .loop = loop};
    if (!should_split(&s))
        return false;
    FrBuilder b = {.fn = n->fn, .span = loop->node->span};
    if (s.doubts.n || !s.has_function)
        keep_fallback(&s, &b);
    split(&s, &b);
    return true;
}

void fr_split_stages(FrFunc *fn, FrArena *scratch)
{
    if (fr_change_loops(fn, scratch, split_if_it_pays))
        fr_remove_dead(fn, scratch);
}
