/* Paths wait where they jump to, and are joined there with a phi for each operand that differs. */
#include "frontend/machine.h"

FrPath fr_this_path(FrMachine *m)
{
    const FrOperands *stack = &m->frame->stack;
    void *copy = fr_copy(&m->scratch, stack->at, stack->n * sizeof *stack->at);
    return (FrPath){m->block, {copy, stack->n, stack->n}, m->span};
}

void fr_park_path(FrMachine *m, FrPaths *paths)
{
    fr_end_guard(m);
    if (fr_is_running(m))
        FR_PUSH(&m->scratch, *paths, fr_this_path(m));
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

void fr_join_paths(FrMachine *m, FrPaths *paths)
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
