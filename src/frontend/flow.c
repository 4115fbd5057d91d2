/* Runs the steps in order, so every forward jump to a step is known on reaching it. Loops leave
 * the stack as they found it, so back edges carry only variables. */
#include <string.h>

#include "frontend/machine.h"

typedef struct {
    FrPaths waiting;
    const FrPath *loop; /* its header, once entered */
    bool is_unrolled;   /* a jump back waits for the next copy of the body */
} Label;

typedef struct {
    FrMachine *m;
    uint32_t position;
    Label *labels; /* by step */
    FrPaths returns;
    FrCatcher outer; /* the caller's */
    bool has_unguarded_loop;
} Flow;

static void enter_loop(FrMachine *m, Label *label)
{
    FrBlockId header = fr_new_block(m->fn);
    fr_put_jump(m, header);
    m->block = header;
    FrPath path = fr_this_path(m);
    label->loop = fr_copy(&m->scratch, &path, sizeof path);
}

static bool stacks_equal(const FrOperands *a, const FrOperands *b)
{
    return a->n == b->n && (a->n == 0 || memcmp(a->at, b->at, a->n * sizeof *a->at) == 0);
}

static void jump(Flow *f, uint32_t target)
{
    FrMachine *m = f->m;
    Label *label = &f->labels[target];
    if (target > f->position || label->is_unrolled)
        fr_park_path(m, &label->waiting);
    else if (label->loop && stacks_equal(&label->loop->stack, &m->frame->stack))
        fr_put_jump(m, label->loop->block);
    else
        fr_refuse_malformed(m);
}

/* Jumps if the condition equals `sense`, after popping `count` operands. */
static void branch(Flow *f, FrRef condition, bool sense, uint32_t target, uint32_t count)
{
    FrMachine *m = f->m;
    if (!fr_is_running(m))
        return;
    FrBlockId if_false = fr_put_branch(m, condition), if_true = m->block;
    m->block = sense ? if_true : if_false;
    m->frame->stack.n -= count;
    jump(f, target);
    m->frame->stack.n += count;
    m->block = sense ? if_false : if_true;
}

static bool is_condition(const FrMachine *m, FrRef ref)
{
    if (!ref || fr_ssa_is_stand_in(ref))
        return false;
    const FrInst *inst = fr_inst(m->fn, ref);
    return fr_is_builtin(inst, "operator.truth") || fr_is_builtin(inst, "operator.is_") ||
           fr_is_builtin(inst, "operator.is_not");
}

static void jump_if(Flow *f, const FrStep *step)
{
    FrMachine *m = f->m;
    const FrOperand *operand = fr_pop(m);
    m->span = operand->span;
    FrRef value = fr_force(m, operand);
    if (!is_condition(m, value))
        value = FR_PUT(m, PY_BUILTIN, .imm.text = "operator.truth", .args = &value, .nargs = 1);
    branch(f, value, step->arg, step->target, 0);
}

static bool is_prange(FrMachine *m, FrRef ref)
{
    return fr_call_of_ours(m, ref, "prange") || fr_call_of_ours(m, ref, "pndindex");
}

static void begin_loop(FrMachine *m, uint32_t nunused)
{
    fr_swap(m, nunused + 1);
    const FrOperand *iterable = fr_pop(m);
    m->span = iterable->span;
    FrRef value = fr_force(m, iterable);
    /* A comprehension's result lies just beneath. */
    if (m->frame->stack.n > nunused)
        fr_settle(m, nunused + 1);
    FrOperand iterator = {.kind = FR_OPERAND_VALUE, .cursor = FR_NEW(&m->scratch, FrVariable, 1)};
    iterator.never_fails = m->catcher.paths && is_prange(m, value);
    iterator.unrolled = fr_call_of_ours(m, value, "literal_unroll") ? value : 0;
    iterator.ref = FR_PUT(m, PY_ITER, .args = &value, .nargs = 1);
    FrRef start = FR_PUT(m, PY_START, .args = &iterator.ref, .nargs = 1);
    if (fr_is_running(m))
        fr_ssa_write(m->ssa, m->block, iterator.cursor, start);
    fr_push(m, fr_operand(m, iterator));
}

static void next_item(Flow *f, const FrStep *step)
{
    FrMachine *m = f->m;
    const FrOperand *iterator = *fr_peek(m, 1);
    m->span = iterator->span;
    /* A loop that threads share needs its test in its header. */
    if (iterator->never_fails)
        fr_set_catcher(m, (FrCatcher){0});
    FrRef state[] = {iterator->ref, fr_ssa_read(m->ssa, m->block, iterator->cursor, m->span)};
    branch(f, FR_PUT(m, PY_MORE, .args = state, .nargs = 2), false, step->target, step->arg);
    fr_push(m, fr_value_operand(m, FR_PUT(m, PY_NEXT, .args = state, .nargs = 2)));
    FrRef cursor = FR_PUT(m, PY_ADVANCE, .args = state, .nargs = 2);
    fr_ssa_write(m->ssa, m->block, iterator->cursor, cursor);
}

static void leave(Flow *f)
{
    FrMachine *m = f->m;
    const FrOperand *result = fr_pop(m);
    FrOperand value = {.kind = FR_OPERAND_VALUE, .ref = fr_force(m, result), .span = result->span};
    if (!m->frame->caller) {
        FR_PUT(m, RETURN, .args = &value.ref, .nargs = 1);
        return;
    }
    m->frame->stack.n = 0;
    fr_push(m, fr_operand(m, value));
    fr_park_path(m, &f->returns);
}

static void yield(Flow *f)
{
    FrMachine *m = f->m;
    FrRef item = fr_force(m, fr_pop(m));
    if (!m->frame->consumer) {
        fr_end_guard(m);
        FR_PUT(m, PY_YIELD, .args = &item, .nargs = 1);
        fr_push(m, fr_value_operand(m, FR_PUT(m, PY_RESUMED)));
        return;
    }
    FrRef is_done = fr_feed_consumer(m, m->frame->consumer, item);
    const FrOperand *none = fr_constant_operand(m, Py_None, NULL);
    if (is_done && fr_is_running(m)) {
        FrBlockId otherwise = fr_put_branch(m, is_done);
        FrOperands stack = fr_this_path(m).stack;
        fr_push(m, none);
        leave(f);
        m->frame->stack = stack;
        m->block = otherwise;
    }
    fr_push(m, none);
}

static void run_step(Flow *f, const FrStep *step)
{
    FrMachine *m = f->m;
    switch (step->op) {
    case FR_STEP_BEGIN_LOOP:
        begin_loop(m, step->arg);
        break;
    case FR_STEP_NEXT:
        next_item(f, step);
        break;
    case FR_STEP_JUMP:
        jump(f, step->target);
        break;
    case FR_STEP_JUMP_IF:
        jump_if(f, step);
        break;
    case FR_STEP_WITH:
        if (fr_run_objmode(m, step) && fr_is_running(m))
            jump(f, step->target);
        break;
    case FR_STEP_RETURN:
        leave(f);
        break;
    case FR_STEP_YIELD:
        yield(f);
        break;
    default:
        fr_run_plain_step(m, step);
    }
}

static FrCatcher catcher_of(const Flow *f, const FrStep *step)
{
    FrMachine *m = f->m;
    uint32_t depth = step->handler.depth;
    if (!step->handler.start)
        return f->outer;
    if (step->handler.start <= f->position || depth > m->frame->stack.n) {
        fr_refuse_malformed(m);
        return f->outer;
    }
    FrOperands stack = fr_this_path(m).stack;
    stack.n = depth;
    return (FrCatcher){&f->labels[step->handler.start].waiting, stack};
}

/* A step whose handler is the one around the loop that starts here. A 'while' loop may begin with a
 * 'try' of its own, but it leaves that to jump back. Some versions give no handler to the jump that
 * follows a test. */
static const FrStep *step_around_loop(const Flow *f, const FrSteps *steps)
{
    const FrStep *first = &steps->at[f->position];
    if (first->op == FR_STEP_NEXT || !first->handler.start)
        return first;
    for (const FrStep *step = first + 1; step < steps->at + steps->n; step++)
        if ((step->op == FR_STEP_JUMP || step->op == FR_STEP_JUMP_IF) &&
            step->target == f->position)
            return !step->handler.start && step[-1].op == FR_STEP_JUMP_IF ? step - 1 : step;
    return first;
}

/* A loop whose test must be in its header gets its guard at the next step. */
static void guard_loop(Flow *f, const FrSteps *steps)
{
    const FrStep *step = &steps->at[f->position];
    bool is_due = step->starts_loop || f->has_unguarded_loop;
    f->has_unguarded_loop = is_due && step->op == FR_STEP_NEXT && (*fr_peek(f->m, 1))->never_fails;
    if (!is_due || f->has_unguarded_loop)
        return;
    fr_set_catcher(f->m, catcher_of(f, step->starts_loop ? step_around_loop(f, steps) : step));
    fr_guard_loop(f->m);
}

static void run_steps(Flow *f, const FrSteps *steps, uint32_t end);

/* A literal, once the tuple's type is known. */
static FrRef has_item(FrMachine *m, FrRef tuple, FrRef index)
{
    FrRef length = FR_PUT(m, PY_BUILTIN, .imm.text = "builtins.len", .args = &tuple, .nargs = 1);
    return FR_PUT(m, PY_BUILTIN, .imm.text = "operator.lt", .args = (FrRef[]){index, length},
                  .nargs = 2);
}

/* Makes a copy of the body for each item that the tuple could have. Inference prunes the spare. */
static void run_unrolled(Flow *f, const FrSteps *steps, FrRef tuple)
{
    FrMachine *m = f->m;
    uint32_t head = f->position, copies = fr_most_items(m, tuple);
    const FrStep *step = &steps->at[head];
    for (uint32_t i = 0; fr_is_running(m); i++) {
        memset(&f->labels[head], 0, (step->target - head) * sizeof *f->labels);
        f->labels[head].is_unrolled = true;
        f->position = head;
        m->span = (*fr_peek(m, 1))->span;
        FrRef index =
            fr_force(m, fr_constant_operand(m, fr_keep_object(m, PyLong_FromLong(i)), NULL));
        branch(f, has_item(m, tuple, index), false, step->target, step->arg);
        if (i == copies)
            fr_put_refusal(m, "this loop can be unrolled only over a tuple of up to %u items", i);
        fr_push(m, fr_value_operand(m, FR_PUT(m, PY_BUILTIN, .imm.text = "operator.getitem",
                                              .args = (FrRef[]){tuple, index}, .nargs = 2)));
        f->position++;
        run_steps(f, steps, step->target);
        fr_park_path(m, &f->labels[step->target].waiting);
        fr_join_paths(m, &f->labels[head].waiting);
    }
    f->position = step->target - 1;
}

static void run_steps(Flow *f, const FrSteps *steps, uint32_t end)
{
    FrMachine *m = f->m;
    for (; f->position < end && !m->failed; f->position++) {
        const FrStep *step = &steps->at[f->position];
        Label *label = &f->labels[f->position];
        if (label->waiting.n) {
            fr_park_path(m, &label->waiting);
            fr_join_paths(m, &label->waiting);
        }
        if (!fr_is_running(m))
            continue;
        if (step->op == FR_STEP_NEXT && (*fr_peek(m, 1))->unrolled) {
            run_unrolled(f, steps, (*fr_peek(m, 1))->unrolled);
            continue;
        }
        if (step->starts_loop)
            enter_loop(m, label);
        m->span = step->span;
        if (m->fn->insts.n > FR_MAX_INSTRUCTIONS)
            fr_put_refusal(m,
                           "a function, with its inner functions and unrolled loops, may have at "
                           "most %d operations",
                           FR_MAX_INSTRUCTIONS);
        guard_loop(f, steps);
        fr_set_catcher(m, catcher_of(f, step));
        if (fr_is_running(m))
            run_step(f, step);
    }
}

const FrOperand *fr_run_frame(FrMachine *m, FrFrame *frame)
{
    FrSpan call = m->span;
    Flow f = {.m = m, .outer = m->catcher};
    FrSteps steps = {0};
    if (frame->code->co_flags & CO_VARKEYWORDS)
        fr_put_refusal(m, "a '**' parameter is not supported");
    if (fr_is_running(m) && !fr_decode(&m->scratch, frame->code, m->fn->source, &steps))
        fr_give_up(m);

    m->frame = frame;
    f.labels = FR_NEW(&m->scratch, Label, steps.n + 1);
    run_steps(&f, &steps, steps.n);
    fr_refuse_malformed(m);
    fr_join_paths(m, &f.returns);
    FrRef result = fr_is_running(m) ? fr_pop(m)->ref : 0;
    fr_set_catcher(m, f.outer);
    m->frame = frame->caller;
    m->span = call;
    return fr_value_operand(m, result);
}
