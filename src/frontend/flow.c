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

static FrPath this_path(FrMachine *m)
{
    const FrOperands *stack = &m->frame->stack;
    void *copy = fr_copy(&m->scratch, stack->at, stack->n * sizeof *stack->at);
    return (FrPath){m->block, {copy, stack->n, stack->n}, m->span};
}

static void suspend(FrMachine *m, FrPaths *paths)
{
    fr_end_guard(m);
    if (fr_is_running(m))
        FR_PUSH(&m->scratch, *paths, this_path(m));
    m->block = FR_NO_BLOCK;
}

static bool paths_agree(const FrPaths *paths, uint32_t slot)
{
    FR_EACH (path, *paths)
        if (path->stack.at[slot] != paths->at[0].stack.at[slot])
            return false;
    return true;
}

/* Gives each path a value wherever their stacks differ, and drops the paths that this refuses. */
static void force_differences(FrMachine *m, FrPaths *paths)
{
    uint32_t depth = paths->at[0].stack.n, kept = 0;
    bool *differs = FR_NEW(&m->scratch, bool, depth);
    bool is_level = true;
    FR_EACH (path, *paths)
        is_level &= path->stack.n == depth;
    for (uint32_t slot = 0; slot < depth && is_level; slot++)
        differs[slot] = !paths_agree(paths, slot);

    FR_EACH (path, *paths) {
        m->block = path->block;
        if (!is_level)
            fr_refuse_malformed(m);
        for (uint32_t slot = 0; slot < depth; slot++) {
            if (!differs[slot])
                continue;
            const FrOperand *operand = path->stack.at[slot];
            FrOperand value = {FR_OPERAND_VALUE, .ref = fr_force(m, operand),
                               .span = operand->span};
            path->stack.at[slot] = fr_operand(m, value);
        }
        if (fr_is_running(m))
            paths->at[kept++] = *path;
    }
    paths->n = kept;
}

/* From the first of two spans to the end of the second. */
static FrSpan span_over(FrSpan first, FrSpan last)
{
    if (first.line != last.line && first.end_column)
        first.end_column = UINT16_MAX;
    else if (first.end_column && last.end_column > first.end_column)
        first.end_column = last.end_column;
    return first;
}

static const FrOperand *merge_slot(FrMachine *m, const FrPaths *paths, uint32_t slot)
{
    FrRef *values = FR_NEW(&m->scratch, FrRef, paths->n);
    FrSpan span = paths->at[0].stack.at[slot]->span;
    for (uint32_t i = 0; i < paths->n; i++) {
        values[i] = paths->at[i].stack.at[slot]->ref;
        span = span_over(span, paths->at[i].stack.at[slot]->span);
    }
    FrRef merged = fr_ssa_merge(m->ssa, m->block, values, span);
    return fr_operand(m, (FrOperand){.kind = FR_OPERAND_VALUE, .ref = merged, .span = span});
}

static void resume(FrMachine *m, FrPaths *paths)
{
    fr_set_catcher(m, (FrCatcher){0});
    if (paths->n > 1)
        force_differences(m, paths);
    if (paths->n == 0 || m->failed)
        return;
    m->block = paths->at[0].block;
    m->frame->stack = paths->at[0].stack;
    if (paths->n == 1)
        return;
    FrBlockId join = fr_new_block(m->fn);
    FR_EACH (path, *paths) {
        m->block = path->block;
        m->span = path->span;
        fr_put_jump(m, join);
    }
    m->block = join;
    for (uint32_t slot = 0; slot < m->frame->stack.n; slot++)
        if (!paths_agree(paths, slot))
            m->frame->stack.at[slot] = merge_slot(m, paths, slot);
}

static void enter_loop(FrMachine *m, Label *label)
{
    FrBlockId header = fr_new_block(m->fn);
    fr_put_jump(m, header);
    m->block = header;
    FrPath path = this_path(m);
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
        suspend(m, &label->waiting);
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
    if (!ref || fr_ssa_is_stand_in(ref) || fr_inst(m->fn, ref)->op != FR_OP_PY_BUILTIN)
        return false;
    const char *name = fr_inst(m->fn, ref)->imm.text;
    return !strcmp(name, "operator.truth") || !strcmp(name, "operator.is_") ||
           !strcmp(name, "operator.is_not");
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

static void swap(FrMachine *m, uint32_t depth)
{
    const FrOperand **slots = fr_peek(m, depth), *deepest = slots[0];
    slots[0] = slots[depth - 1];
    slots[depth - 1] = deepest;
}

static void begin_loop(FrMachine *m, uint32_t nunused)
{
    swap(m, nunused + 1);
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
    suspend(m, &f->returns);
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
        FrOperands stack = this_path(m).stack;
        fr_push(m, none);
        leave(f);
        m->frame->stack = stack;
        m->block = otherwise;
    }
    fr_push(m, none);
}

/* The operands come from the stack. */
static FrRef apply(FrMachine *m, FrOp op, uint32_t count, FrImm imm)
{
    FrRef *args = fr_force_all(m, fr_pop_many(m, count), count);
    return fr_put(m, (FrInst){.op = op, .args = args, .nargs = count, .imm = imm});
}

static void unpack(FrMachine *m, uint32_t count)
{
    FrSpan source = (*fr_peek(m, 1))->span;
    FrRef tuple = apply(m, FR_OP_PY_UNPACK, 1, (FrImm){.i = count});
    m->span = source;
    for (uint32_t i = count; i-- > 0;)
        fr_push(m, fr_value_operand(m, FR_PUT(m, PY_ITEM, .args = &tuple, .nargs = 1, .imm.i = i)));
}

static void append(FrMachine *m, uint32_t depth)
{
    const FrOperand *item = fr_pop(m);
    fr_push(m, *fr_peek(m, depth));
    fr_push(m, item);
    apply(m, FR_OP_PY_BUILTIN, 2, (FrImm){.text = "list.append"});
}

static void run_step(Flow *f, const FrStep *step)
{
    FrMachine *m = f->m;
    switch (step->op) {
    case FR_STEP_CONST:
        fr_push(m, fr_constant_operand(m, step->object, NULL));
        break;
    case FR_STEP_NULL:
        fr_push(m, fr_operand(m, (FrOperand){.kind = FR_OPERAND_NULL}));
        break;
    case FR_STEP_GLOBAL:
        fr_load_global(m, step->object);
        break;
    case FR_STEP_POP:
        fr_pop(m);
        break;
    case FR_STEP_COPY:
        fr_settle(m, step->arg);
        fr_push(m, *fr_peek(m, step->arg));
        break;
    case FR_STEP_SWAP:
        swap(m, step->arg);
        break;
    case FR_STEP_LOAD:
    case FR_STEP_STORE:
    case FR_STEP_UNSET:
    case FR_STEP_CAPTURE:
    case FR_STEP_SHADOW:
        fr_run_variable(m, step);
        break;
    case FR_STEP_BUILTIN:
        fr_push(m, fr_value_operand(
                       m, apply(m, FR_OP_PY_BUILTIN, step->arg, (FrImm){.text = step->text})));
        break;
    case FR_STEP_GETATTR: {
        FrImm name = {.text = fr_text_of(m, step->object)};
        fr_push(m, fr_value_operand(m, apply(m, FR_OP_PY_GETATTR, 1, name)));
        break;
    }
    case FR_STEP_UNPACK:
        unpack(m, step->arg);
        break;
    case FR_STEP_TUPLE:
    case FR_STEP_LIST:
    case FR_STEP_DICT:
    case FR_STEP_KEYED_DICT:
    case FR_STEP_ADD_ITEMS:
    case FR_STEP_SPREAD:
    case FR_STEP_MERGE:
    case FR_STEP_TO_TUPLE:
        fr_run_display(m, step);
        break;
    case FR_STEP_APPEND:
        append(m, step->arg);
        break;
    case FR_STEP_CALL:
    case FR_STEP_CALL_KEYWORDS:
    case FR_STEP_CALL_SPREAD:
        fr_run_call(m, step);
        break;
    case FR_STEP_FUNCTION:
    case FR_STEP_FUNCTION_PART:
        fr_run_definition(m, step);
        break;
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
    case FR_STEP_RAISE:
        apply(m, FR_OP_PY_RAISE, 1, (FrImm){0});
        break;
    case FR_STEP_HANDLE:
    case FR_STEP_HANDLING:
        fr_run_handling(m, step);
        break;
    case FR_STEP_REFUSE:
        fr_put_refusal(m, "%s", step->text);
        break;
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
    FrOperands stack = this_path(m).stack;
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
        suspend(m, &f->labels[step->target].waiting);
        resume(m, &f->labels[head].waiting);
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
            suspend(m, &label->waiting);
            resume(m, &label->waiting);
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
    resume(m, &f.returns);
    FrRef result = fr_is_running(m) ? fr_pop(m)->ref : 0;
    fr_set_catcher(m, f.outer);
    m->frame = frame->caller;
    m->span = call;
    return fr_value_operand(m, result);
}
