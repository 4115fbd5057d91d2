/* 'try' statements. Each run of operations that changes no variable gets a TRY of its own, so a
 * handler is an ordinary join of landings, and its variables are ordinary phis. */
#include "frontend/machine.h"

void fr_guard(FrMachine *m)
{
    const FrCatcher *catcher = &m->catcher;
    if (!catcher->paths || m->is_guarded || !fr_is_running(m))
        return;
    FrBlockId body = fr_new_block(m->fn), landing = fr_new_block(m->fn);
    fr_add_edge(m->fn, m->block, body);
    fr_add_edge(m->fn, m->block, landing);
    fr_append_inst(m->fn, m->block,
                   fr_new_inst(m->fn, &(FrInst){.op = FR_OP_TRY, .span = m->span}));

    m->block = landing;
    FrPath path = {.block = landing, .span = m->span};
    FR_EACH (operand, catcher->stack)
        FR_PUSH(&m->scratch, path.stack, *operand);
    FR_PUSH(&m->scratch, path.stack, fr_value_operand(m, FR_PUT(m, PY_CAUGHT)));
    FR_PUSH(&m->scratch, *catcher->paths, path);
    m->block = body;
    m->is_guarded = true;
}

void fr_guard_loop(FrMachine *m)
{
    fr_end_guard(m);
    FrBlockId block = m->block;
    fr_guard(m);
    if (m->is_guarded)
        fr_terminator(m->fn, block)->imm.i = true;
}

void fr_end_guard(FrMachine *m)
{
    if (m->is_guarded && fr_is_running(m))
        fr_append_inst(m->fn, m->block,
                       fr_new_inst(m->fn, &(FrInst){.op = FR_OP_END_TRY, .span = m->span}));
    m->is_guarded = false;
}

void fr_set_catcher(FrMachine *m, FrCatcher catcher)
{
    if (catcher.paths != m->catcher.paths)
        fr_end_guard(m);
    m->catcher = catcher;
}

static void push_handled(FrMachine *m)
{
    for (const FrFrame *frame = m->frame; frame; frame = frame->caller) {
        for (uint32_t i = frame->stack.n; i-- > 0;) {
            if (frame->stack.at[i]->kind == FR_OPERAND_HANDLED) {
                fr_push(m, fr_value_operand(m, frame->stack.at[i]->ref));
                return;
            }
        }
    }
    fr_put_refusal(m, "'raise' without an exception is supported only in an 'except' clause");
}

void fr_run_handling(FrMachine *m, const FrStep *step)
{
    if (step->op == FR_STEP_HANDLING) {
        push_handled(m);
        return;
    }
    const FrOperand *exception = fr_pop(m);
    fr_push(m, fr_operand(m, (FrOperand){.kind = FR_OPERAND_HANDLED, .ref = exception->ref}));
    fr_push(m, exception);
}
