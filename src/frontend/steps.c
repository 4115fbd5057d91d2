/* The steps that jump nowhere. */
#include "frontend/machine.h"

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

void fr_run_plain_step(FrMachine *m, const FrStep *step)
{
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
        fr_swap(m, step->arg);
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
    case FR_STEP_BEGIN_LOOP:
    case FR_STEP_NEXT:
    case FR_STEP_JUMP:
    case FR_STEP_JUMP_IF:
    case FR_STEP_WITH:
    case FR_STEP_RETURN:
    case FR_STEP_YIELD:
        break; /* flow.c runs these. Without a default, a new step must be given a place. */
    }
}
