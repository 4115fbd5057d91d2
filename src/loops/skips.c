/* Most iterations of a search, or of a running extreme, are *quiet*: they write nothing, change no
 * variable and do not leave. So a long loop of that kind stops now and then, tests the following
 * blocks of iterations in vectors with its variables as they are, and skips those that are all
 * quiet. Every other iteration runs in the loop itself, in order.
 *
 * A variable that the loop sets but never reads, as its own counter does for the code after it, may
 * change in a quiet iteration. The last iteration that is skipped runs after all, to set those.
 *
 * A block may reach past where the loop will leave, and so past its array. But its first iteration
 * is sure to run, and it reads only within the pages where that one does. */
#include "loops/passes.h"
#include "loops/slopes.h"
#include "opt/polls.h"
#include "runtime/abi.h"

enum { VECTORS = 4, BLOCK = VECTORS * FR_LANES, SMALLEST_PAGE = 4096 };
/* In iterations. The loop's run doubles each time that nothing can be skipped. */
enum { FIRST_RUN = 128, LONGEST_RUN = 4096 };
enum { MOST_STEPS = 64, MOST_TESTED = 24 };

/* Says whether an iteration is quiet. NULL if it is not. */
typedef struct Way {
    FrRef condition;
    const struct Way *if_true, *if_false;
} Way;

static const Way quiet = {0};

typedef struct {
    bool is_known;    /* a block can work it out */
    bool reads_state; /* it comes of a variable */
    bool is_tested;
    bool is_read; /* by the loop */
} Fact;

typedef struct {
    FrSlopes slopes; /* variables count as level */
    FrNests *n;
    const FrCounted *loop;
    FrMap facts;     /* by ref */
    FrMap came_from; /* by block, on the path being followed */
    FrRefs tested;   /* what differs among a block's iterations */
    uint32_t nvariables, nsteps;
    bool can_leave, compares_state, has_failed;
} Skipper;

/* What a block can work out */

static Fact *fact_of(Skipper *s, FrRef ref)
{
    void **fact = &fr_map_slot(s->n->scratch, &s->facts, &ref, sizeof ref)->pointer;
    if (!*fact)
        *fact = FR_NEW(s->n->scratch, Fact, 1);
    return *fact;
}

static bool is_known(Skipper *s, FrRef ref)
{
    return !fr_loop_defines(s->n, s->loop, ref) || fact_of(s, ref)->is_known;
}

static bool is_level(const Skipper *s, FrRef ref)
{
    return fr_slope(&s->slopes, ref) == FR_LEVEL;
}

static bool can_load_ahead(const Skipper *s, const FrInst *load)
{
    const FrInst *offset = fr_moving_offset(&s->slopes, load->args[1]);
    if (!fr_is_real(load->type) || !is_level(s, load->args[0]))
        return false;
    return offset ? fr_slope(&s->slopes, offset->args[1]) == FR_RISING &&
                        fr_equals_int(s->n->fn, offset->args[2], fr_size_of(load->type))
                  : is_level(s, load->args[1]);
}

/* `is_sure`: every iteration reaches it before anything is written. */
static void learn(Skipper *s, FrRef ref, bool is_sure)
{
    const FrInst *inst = fr_inst(s->n->fn, ref);
    Fact *fact = fact_of(s, ref);
    FrSlope slope = fr_derive_slope(&s->slopes, ref);
    for (uint32_t i = 0; i < inst->nargs; i++)
        fact_of(s, inst->args[i])->is_read = true;
    if (inst->op == FR_OP_PHI) {
        fact->is_known = inst->block == s->loop->node->header;
        fact->reads_state = fact->is_known && ref != s->loop->counter.phi;
        fr_set_slope(&s->slopes, ref, fact->reads_state ? FR_LEVEL : slope);
        return;
    }
    if (inst->op == FR_OP_LOAD) {
        fact->is_known = is_sure && can_load_ahead(s, inst);
        slope = is_level(s, inst->args[1]) ? FR_LEVEL : FR_IRREGULAR;
    } else {
        /* A function may round in another way in vectors. */
        fact->is_known = fr_is_harmless(s->n->fn, inst) && !fr_calls_math(inst) &&
                         !(inst->op == FR_OP_WRAP_INDEX && slope == FR_FALLING);
    }
    fr_set_slope(&s->slopes, ref, slope);
    for (uint32_t i = 0; i < inst->nargs; i++) {
        fact->is_known &= is_known(s, inst->args[i]);
        fact->reads_state |= fact_of(s, inst->args[i])->reads_state;
    }
}

static bool has_effect(const FrInst *inst)
{
    return !fr_is_pure(inst) && inst->op != FR_OP_PHI && inst->op != FR_OP_KEEP &&
           inst->op != FR_OP_JUMP && inst->op != FR_OP_BRANCH &&
           (inst->op != FR_OP_LOAD || inst->flags & FR_OWNED);
}

static bool survey(Skipper *s)
{
    const FrLoopNode *node = s->loop->node;
    const FrFunc *fn = s->n->fn;
    FrBlockIds blocks = {0};
    FR_EACH (id, node->stretch)
        if (fr_is_in_loop(node, *id))
            FR_PUSH(s->n->scratch, blocks, *id);
    if (!fr_is_light_pass(fn, &blocks))
        return false;
    FR_EACH (id, blocks) {
        bool is_sure = *id == fr_block(fn, node->header)->succs[0];
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            if (*id == node->header && has_effect(fr_inst(fn, *ref)))
                return false;
            is_sure &= !has_effect(fr_inst(fn, *ref));
            learn(s, *ref, is_sure);
        }
    }
    for (uint32_t i = 0, count = fr_count_phis(fn, node->header); i < count; i++) {
        const Fact *fact = fact_of(s, fr_block(fn, node->header)->insts.at[i]);
        s->nvariables += fact->reads_state && fact->is_read;
    }
    return true;
}

static bool take_into_test(Skipper *s, FrRef ref)
{
    const FrInst *inst = fr_inst(s->n->fn, ref);
    if (!is_known(s, ref) || !fr_is_real(inst->type))
        return false;
    if (is_level(s, ref) || fact_of(s, ref)->is_tested)
        return true;
    if (inst->op == FR_OP_WRAP_INDEX || inst->op == FR_OP_MUL_SATURATE ||
        inst->op == FR_OP_CONCEAL || fr_divides_integers(inst))
        return false;
    for (uint32_t i = 0; inst->op != FR_OP_LOAD && inst->op != FR_OP_PHI && i < inst->nargs; i++)
        if (!take_into_test(s, inst->args[i]))
            return false;
    fact_of(s, ref)->is_tested = true;
    FR_PUSH(s->n->scratch, s->tested, ref);
    return true;
}

/* Which iterations are quiet */

/* LLVM vectorises the extreme of integers, if it is all that the loop finds. */
static bool is_plain_extreme(Skipper *s, const FrInst *test)
{
    for (uint32_t i = 0; i < test->nargs && s->nvariables == 1; i++) {
        const FrInst *operand = fr_inst(s->n->fn, test->args[i]);
        if (operand->op == FR_OP_PHI && fact_of(s, test->args[i])->reads_state)
            return operand->type->kind == FR_INT;
    }
    return false;
}

static const Way *fork_at(Skipper *s, FrRef condition, const Way *if_true, const Way *if_false)
{
    if (if_true == if_false)
        return if_true;
    s->has_failed |= !take_into_test(s, condition);
    s->compares_state |= fact_of(s, condition)->reads_state && !is_level(s, condition) &&
                         !is_plain_extreme(s, fr_inst(s->n->fn, condition));
    return fr_copy(s->n->scratch, &(Way){condition, if_true, if_false}, sizeof(Way));
}

static bool take_step(Skipper *s)
{
    s->has_failed |= ++s->nsteps > MOST_STEPS;
    return !s->has_failed;
}

static const Way *keep_variables(Skipper *s, uint32_t position);

/* `next` is what the header's phi at that position takes on this path. */
static const Way *keep_variable(Skipper *s, uint32_t position, FrRef next)
{
    const FrFunc *fn = s->n->fn;
    FrBlockId header = s->loop->node->header;
    const FrInst *inst = fr_inst(fn, next);
    if (next == fr_block(fn, header)->insts.at[position])
        return keep_variables(s, position + 1);
    if (!fr_loop_defines(s->n, s->loop, next) || inst->block == header || !take_step(s))
        return NULL;
    if (inst->op == FR_OP_PHI) {
        FrBlockId from = (FrBlockId)fr_map_get(&s->came_from, &inst->block, sizeof from).number;
        return keep_variable(s, position, inst->args[fr_pred_index(fn, inst->block, from)]);
    }
    if (inst->op != FR_OP_SELECT)
        return NULL;
    const Way *if_true = keep_variable(s, position, inst->args[1]);
    return fork_at(s, inst->args[0], if_true, keep_variable(s, position, inst->args[2]));
}

static const Way *keep_variables(Skipper *s, uint32_t position)
{
    FrRef ref = fr_block(s->n->fn, s->loop->node->header)->insts.at[position];
    const FrInst *phi = fr_inst(s->n->fn, ref);
    if (phi->op != FR_OP_PHI)
        return &quiet;
    return ref == s->loop->counter.phi || !fact_of(s, ref)->is_read
               ? keep_variables(s, position + 1)
               : keep_variable(s, position, phi->args[!s->loop->entry]);
}

static const Way *follow_edge(Skipper *s, FrBlockId from, uint32_t side);

static const Way *follow(Skipper *s, FrBlockId id, uint32_t position)
{
    const FrInst *inst = fr_inst(s->n->fn, fr_block(s->n->fn, id)->insts.at[position]);
    if (inst->op == FR_OP_CHECK) {
        s->can_leave |= inst->imm.fault->exception_class != NULL;
        return fork_at(s, inst->args[0], follow(s, id, position + 1), NULL);
    }
    if (has_effect(inst))
        return NULL;
    if (inst->op == FR_OP_JUMP)
        return follow_edge(s, id, 0);
    if (inst->op != FR_OP_BRANCH)
        return follow(s, id, position + 1);
    const Way *if_true = follow_edge(s, id, 0);
    return fork_at(s, inst->args[0], if_true, follow_edge(s, id, 1));
}

static const Way *follow_edge(Skipper *s, FrBlockId from, uint32_t side)
{
    FrBlockId to = fr_block(s->n->fn, from)->succs[side];
    if (to == s->loop->node->header)
        return keep_variables(s, 0);
    s->can_leave |= !fr_is_in_loop(s->loop->node, to);
    if (!fr_is_in_loop(s->loop->node, to) || !take_step(s))
        return NULL;
    fr_map_slot(s->n->scratch, &s->came_from, &to, sizeof to)->number = from;
    return follow(s, to, 0);
}

/* NULL if skipping is impossible, or unlikely to pay. */
static const Way *find_ways(Skipper *s)
{
    const FrCounted *loop = s->loop;
    if (loop->inner || loop->node->flags & (FR_SHORT_LOOP | FR_UNROLLED) ||
        fr_most_trips(s->n->fn, loop->node, &loop->counter) < FIRST_RUN + BLOCK || !survey(s))
        return NULL;
    const Way *way = follow_edge(s, loop->node->header, 0);
    bool reads_items = false;
    FR_EACH (ref, s->tested)
        reads_items |= fr_inst(s->n->fn, *ref)->op == FR_OP_LOAD;
    return reads_items && (s->can_leave || s->compares_state) && !s->has_failed &&
                   s->tested.n <= MOST_TESTED
               ? way
               : NULL;
}

/* Testing a block */

typedef struct {
    const Skipper *s;
    FrBuilder *b;
    FrRef *first; /* by ref: its value in the block's first iteration */
    FrRef *lanes; /* by ref, for the vector at hand */
} Tester;

static FrRef first_value(const Tester *t, FrRef ref)
{
    return fr_copy_value(t->s->n, t->s->loop, t->b, t->first, ref);
}

static FrRef lanes_of(const Tester *t, FrRef ref)
{
    return is_level(t->s, ref) ? fr_splat(t->b, first_value(t, ref)) : t->lanes[ref];
}

/* An index below zero might reach zero within the block, and jump. */
static FrRef never_wraps(const Tester *t, FrRef ref)
{
    const FrInst *inst = fr_inst(t->b->fn, ref);
    FrRef holds = fr_int(t->b->fn, fr_bool, true);
    if (is_level(t->s, ref) || inst->op == FR_OP_PHI)
        return holds;
    if (inst->op == FR_OP_WRAP_INDEX)
        holds = fr_binary(t->b, FR_OP_LE, fr_i64(t->b, 0), first_value(t, inst->args[0]));
    for (uint32_t i = 0; i < inst->nargs; i++)
        holds = fr_binary(t->b, FR_OP_AND, holds, never_wraps(t, inst->args[i]));
    return holds;
}

static FrRef can_read_block(const Tester *t)
{
    FrBuilder *b = t->b;
    FrRef holds = fr_int(b->fn, fr_bool, true);
    FR_EACH (ref, t->s->tested) {
        const FrInst *load = fr_inst(b->fn, *ref);
        if (load->op != FR_OP_LOAD)
            continue;
        FrRef address = fr_convert(b, first_value(t, load->args[1]), fr_int64);
        FrRef place = fr_binary_int(b, FR_OP_AND, address, SMALLEST_PAGE - 1);
        FrRef fits =
            fr_binary_int(b, FR_OP_LE, place, SMALLEST_PAGE - BLOCK * fr_size_of(load->type));
        holds = fr_binary(b, FR_OP_AND, holds,
                          fr_binary(b, FR_OP_AND, fits, never_wraps(t, load->args[1])));
    }
    return holds;
}

/* No flag of the original is kept, since the loop might not have done this arithmetic. */
static FrRef emit_lanes(const Tester *t, FrRef ref, int64_t skipped)
{
    FrBuilder *b = t->b;
    const FrInst *inst = fr_inst(b->fn, ref);
    const FrType *type = fr_lanes_type(inst->type);
    FrRef args[FR_LANES];
    if (inst->op == FR_OP_LOAD) {
        FrRef address =
            fr_offset_bytes(b, first_value(t, inst->args[1]), skipped * fr_size_of(inst->type));
        return FR_EMIT(b, LOAD, type, .flags = inst->flags & FR_UNALIGNED, .imm = inst->imm,
                       FR_ARGS(first_value(t, inst->args[0]), address));
    }
    if (inst->op == FR_OP_PHI) {
        for (int lane = 0; lane < FR_LANES; lane++)
            args[lane] = fr_i64(b, skipped + lane);
        return fr_binary(b, FR_OP_ADD, fr_splat(b, first_value(t, ref)),
                         FR_EMIT(b, PACK, type, .args = args, .nargs = FR_LANES));
    }
    for (uint32_t i = 0; i < inst->nargs; i++)
        args[i] = lanes_of(t, inst->args[i]);
    return fr_emit(
        b, (FrInst){inst->op, .type = type, .imm = inst->imm, .args = args, .nargs = inst->nargs});
}

static FrRef is_loud(const Tester *t, const Way *way)
{
    if (!way || way == &quiet)
        return fr_int(t->b->fn, fr_lanes_type(fr_bool), !way);
    FrRef if_true = is_loud(t, way->if_true), if_false = is_loud(t, way->if_false);
    return fr_select(t->b, lanes_of(t, way->condition), if_true, if_false);
}

static FrRef is_all_quiet(const Tester *t, const Way *way)
{
    FrBuilder *b = t->b;
    FrRef any = fr_zero(b->fn, fr_lanes_type(fr_bool));
    for (int64_t skipped = 0; skipped < BLOCK; skipped += FR_LANES) {
        FR_EACH (ref, t->s->tested)
            t->lanes[*ref] = emit_lanes(t, *ref, skipped);
        any = fr_binary(b, FR_OP_OR, any, is_loud(t, way));
    }
    return fr_binary_int(b, FR_OP_EQ, FR_EMIT(b, LANE_BITS, fr_uint8, FR_ARGS(any)), 0);
}

/* Gives the counter's phi after the blocks that are quiet. */
static FrRef skip_blocks(const Skipper *s, FrBuilder *b, const Way *way, FrRef from, FrRef last)
{
    FrFunc *fn = b->fn;
    Tester t = {s, b, FR_NEW(s->n->scratch, FrRef, fn->insts.n),
                FR_NEW(s->n->scratch, FrRef, fn->insts.n)};
    FrBlockId own = s->loop->node->header, header = fr_new_block(fn), done = fr_new_block(fn);
    for (uint32_t i = 0, count = fr_count_phis(fn, own); i < count; i++)
        t.first[fr_block(fn, own)->insts.at[i]] = fr_block(fn, own)->insts.at[i];
    fr_end_if(b, header);
    FrRef count = t.first[s->loop->counter.phi] = fr_add_phi(fn, header, fr_int64);
    fr_add_operand(fn, count, from);
    fr_go_on_if(b, fr_binary(b, FR_OP_LE, fr_i64(b, BLOCK), fr_binary(b, FR_OP_SUB, last, count)),
                done);
    fr_go_on_if(b, can_read_block(&t), done);
    fr_go_on_if(b, is_all_quiet(&t, way), done);
    fr_add_operand(fn, count, fr_binary_int(b, FR_OP_ADD, count, BLOCK));
    fr_inst(fn, fr_jump(b, header))->flags |= FR_SCALAR_LOOP | FR_UNPOLLED;
    b->block = done;
    return count;
}

static bool skip_if_it_pays(FrNests *n, const FrCounted *loop)
{
    Skipper s = {.slopes = {.n = n, .loop = loop}, .n = n, .loop = loop};
    const Way *way = find_ways(&s);
    if (!way)
        return false;
    /* A variable may move the index back, so that the loop reads the same items for ever. */
    bool is_one_pass = fr_is_bounded_by_memory(n->fn, &n->cfg, loop->node, &loop->counter);
    FrBuilder b = {.fn = n->fn, .span = loop->node->span};
    FrOpenBlock entry = fr_open_entry(&b, loop);
    FrRef last = fr_emit_last_count(n, loop, &b);
    FrBlockId outer = fr_begin_strips(&b, loop);
    FrRef start = fr_inst(n->fn, loop->counter.phi)->args[loop->entry];
    FrRef run = fr_add_phi(n->fn, outer, fr_int64);
    fr_add_operand(n->fn, run, fr_i64(&b, FIRST_RUN));
    FrRef length = fr_binary(&b, FR_OP_MIN, fr_binary(&b, FR_OP_SUB, last, start), run);
    FrRef end = fr_binary(&b, FR_OP_ADD, start, length);
    fr_close_block(n->fn, &entry, outer);

    fr_end_strip(&b, loop, end, last);
    FrRef next = skip_blocks(&s, &b, way, end, last), is_stuck = fr_binary(&b, FR_OP_EQ, next, end);
    fr_inst(n->fn, start)->args[1] =
        fr_select(&b, is_stuck, end, fr_binary_int(&b, FR_OP_SUB, next, 1));
    fr_terminator(n->fn, loop->latch)->flags |= FR_SKIPS;
    FrRef longer = fr_binary_int(&b, FR_OP_MIN, fr_binary(&b, FR_OP_ADD, run, run), LONGEST_RUN);
    fr_add_operand(n->fn, run, fr_select(&b, is_stuck, longer, fr_i64(&b, BLOCK)));
    fr_repeat_strips(&b, outer, is_one_pass ? FR_UNPOLLED : 0);
    return true;
}

void fr_skip_quiet_blocks(FrFunc *fn, FrArena *scratch)
{
    fr_change_counted_loops(fn, scratch, skip_if_it_pays);
}
