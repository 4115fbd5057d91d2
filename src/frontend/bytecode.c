/* Walks the bytecode, and decodes its jumps and what is refused. */
#include "frontend/bytecode.h"

#include "frontend/decoder.h"
#include "frontend/tables.h"

static void jump_if_none(Decoder *d, bool is_none, uint32_t target)
{
    add(d, FR_STEP_CONST, 0)->object = Py_None;
    builtin(d, is_none ? "operator.is_" : "operator.is_not", 2);
    add(d, FR_STEP_JUMP_IF, true)->target = target;
}

/* Targets are units until link_jumps. */
static bool decode_branch(Decoder *d, int opcode, uint32_t arg)
{
    uint32_t forward = d->next + arg;
    switch (opcode) {
#if SINCE(12)
    case POP_JUMP_IF_FALSE:
    case POP_JUMP_IF_TRUE:
        add(d, FR_STEP_JUMP_IF, opcode == POP_JUMP_IF_TRUE)->target = forward;
        return true;
    case POP_JUMP_IF_NONE:
    case POP_JUMP_IF_NOT_NONE:
        jump_if_none(d, opcode == POP_JUMP_IF_NONE, forward);
        return true;
#else
    case POP_JUMP_FORWARD_IF_FALSE:
    case POP_JUMP_FORWARD_IF_TRUE:
        add(d, FR_STEP_JUMP_IF, opcode == POP_JUMP_FORWARD_IF_TRUE)->target = forward;
        return true;
    case POP_JUMP_BACKWARD_IF_FALSE:
    case POP_JUMP_BACKWARD_IF_TRUE:
        add(d, FR_STEP_JUMP_IF, opcode == POP_JUMP_BACKWARD_IF_TRUE)->target = d->next - arg;
        return true;
    case POP_JUMP_FORWARD_IF_NONE:
    case POP_JUMP_FORWARD_IF_NOT_NONE:
        jump_if_none(d, opcode == POP_JUMP_FORWARD_IF_NONE, forward);
        return true;
    case POP_JUMP_BACKWARD_IF_NONE:
    case POP_JUMP_BACKWARD_IF_NOT_NONE:
        jump_if_none(d, opcode == POP_JUMP_BACKWARD_IF_NONE, d->next - arg);
        return true;
    case JUMP_IF_FALSE_OR_POP:
    case JUMP_IF_TRUE_OR_POP:
        add(d, FR_STEP_COPY, 1);
        add(d, FR_STEP_JUMP_IF, opcode == JUMP_IF_TRUE_OR_POP)->target = forward;
        add(d, FR_STEP_POP, 0);
        return true;
#endif
    default:
        return false;
    }
}

static bool decode_exception(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case RAISE_VARARGS:
        if (arg == 0)
            add(d, FR_STEP_HANDLING, 0);
        else if (arg == 2)
            builtin(d, "exception.with_cause", 2);
        add(d, FR_STEP_RAISE, 0);
        return true;
    case RERAISE:
        add(d, FR_STEP_RAISE, 0);
        return true;
    case PUSH_EXC_INFO:
        add(d, FR_STEP_HANDLE, 0);
        return true;
    case POP_EXCEPT:
        add(d, FR_STEP_POP, 0);
        return true;
    case CHECK_EXC_MATCH:
        add(d, FR_STEP_COPY, 2);
        add(d, FR_STEP_SWAP, 2);
        builtin(d, "builtins.isinstance", 2);
        return true;
    default:
        return false;
    }
}

static bool decode_control(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case JUMP_FORWARD:
        add(d, FR_STEP_JUMP, 0)->target = d->next + arg;
        return true;
    case JUMP_BACKWARD:
    case JUMP_BACKWARD_NO_INTERRUPT:
        add(d, FR_STEP_JUMP, 0)->target = d->next - arg;
        return true;
    case FOR_ITER:
        add(d, FR_STEP_BEGIN_LOOP, SINCE(15) ? 1 : 0);
        add(d, FR_STEP_NEXT, SINCE(12) ? 0 : 1)->target = d->next + arg;
        return true;
#ifdef RETURN_CONST
    case RETURN_CONST:
        fr_decode_expression(d, LOAD_CONST, arg);
        add(d, FR_STEP_RETURN, 0);
        return true;
#endif
    case RETURN_VALUE:
        add(d, FR_STEP_RETURN, 0);
        return true;
    default:
        return decode_branch(d, opcode, arg) || decode_exception(d, opcode, arg);
    }
}

static const char *reason_to_refuse(int opcode)
{
    switch (opcode) {
#if SINCE(14)
    case BUILD_INTERPOLATION:
    case BUILD_TEMPLATE:
        return "template strings are not supported";
#endif
#if SINCE(12)
    case LOAD_SUPER_ATTR:
        return "super() is not supported";
#endif
    case CHECK_EG_MATCH:
        return "'except*' is not supported";
    case DICT_MERGE:
        return "'**' arguments are not supported";
    case IMPORT_NAME:
        return "'import' inside a compiled function is not supported";
    case LOAD_BUILD_CLASS:
        return "'class' statements are not supported";
    case STORE_GLOBAL:
    case DELETE_GLOBAL:
        return "changing a global variable is not supported";
    case DELETE_ATTR:
        return "deleting an attribute is not supported";
    case MATCH_CLASS:
    case MATCH_MAPPING:
    case MATCH_SEQUENCE:
        return "class, mapping and sequence patterns in 'match' are not supported";
    default:
        return "this kind of statement or expression is not supported";
    }
}

/* Nothing can be sent, so `yield from` is a loop. The iterable is beneath a None, its result. */
static void yield_from(Decoder *d, uint32_t end)
{
    add(d, FR_STEP_SWAP, 2);
    d->step_of_unit[d->unit] = d->steps.n;
    add(d, FR_STEP_BEGIN_LOOP, 0);
    add(d, FR_STEP_NEXT, 1)->target = end;
    add(d, FR_STEP_YIELD, 0);
    add(d, FR_STEP_POP, 0);
    add(d, FR_STEP_JUMP, 0)->target = d->unit;
    d->next = end;
}

static bool decode_generator(Decoder *d, int opcode, uint32_t arg)
{
    switch (opcode) {
    case RETURN_GENERATOR:
        if (d->code->co_flags & CO_GENERATOR)
            add(d, FR_STEP_CONST, 0)->object = Py_None;
        else
            refuse(d, "'async' functions are not supported");
        return true;
    case YIELD_VALUE:
        add(d, FR_STEP_YIELD, 0);
        return true;
    case SEND:
        yield_from(d, d->next + arg);
        return true;
#if !SINCE(15)
    case GET_YIELD_FROM_ITER:
#endif
#if SINCE(12)
    case END_SEND:
#endif
        return true;
    default:
        return false;
    }
}

static void decode(Decoder *d, int opcode, uint32_t arg)
{
    if (!fr_decode_expression(d, opcode, arg) && !decode_control(d, opcode, arg) &&
        !decode_generator(d, opcode, arg))
        refuse(d, reason_to_refuse(opcode));
}

/* The 'except' or 'finally' that a fault reaches. Any other handler only tidies up and raises
 * again: it restores a comprehension's variables, ends an 'except' clause or leaves np.errstate. */
static FrHandler users_handler(const Decoder *d, const FrHandler *handlers, FrHandler handler)
{
    for (uint32_t tries = 0; handler.start && tries < d->nunits; tries++) {
        uint32_t unit = handler.start;
        if (d->units[unit].opcode == PUSH_EXC_INFO &&
            d->units[unit + 1].opcode != WITH_EXCEPT_START)
            return handler;
        while (unit + 1 < d->nunits && d->units[unit].opcode != RERAISE)
            unit++;
        handler = handlers[unit];
    }
    return (FrHandler){0};
}

/* The handler of a 'with' ends by going on after the statement, as if the block had been skipped.
 */
static void add_way_around_block(Decoder *d, const FrHandler *handlers, uint32_t with)
{
    enum { POPS_AFTER_HANDLING = SINCE(14) ? 3 : 2 };
    uint32_t body = with;
    while (body + 1 < d->nunits && handlers[body].start == handlers[with].start)
        body++;
    uint32_t unit = handlers[body].start;
    while (unit + 1 < d->nunits &&
           (d->units[unit].opcode != POP_TOP || d->units[unit + 1].opcode != POP_EXCEPT))
        unit++;
    unit += 2 + POPS_AFTER_HANDLING;
    if (unit >= d->nunits)
        return;
    FrStep *step = add(d, FR_STEP_WITH, 0);
    step->target = unit;
    step->offsets[0] = with * sizeof(Unit);
    step->offsets[1] = unit * sizeof(Unit);
}

static bool begins_with(const Decoder *d, uint32_t unit)
{
#if SINCE(14)
    return d->units[unit].opcode == COPY && d->next < d->nunits &&
           d->units[d->next].opcode == LOAD_SPECIAL;
#else
    return d->units[unit].opcode == BEFORE_WITH;
#endif
}

static void link_jumps(Decoder *d)
{
    const uint32_t *step_of_unit = d->step_of_unit;
    bool has_handlers = false;
    for (uint32_t i = 0; i < d->steps.n; i++) {
        FrStep *step = &d->steps.at[i];
        step->handler.start = step_of_unit[step->handler.start];
        has_handlers |= step->handler.start > 0 || step->op == FR_STEP_WITH;
        step->target = step_of_unit[step->target];
        if (fr_has_target(step) && step->target <= i &&
            d->steps.at[step->target].op == FR_STEP_BEGIN_LOOP)
            step->target++;
    }
    if (has_handlers)
        d->steps = fr_order_steps(d->arena, &d->steps);
    for (uint32_t i = 0; i < d->steps.n; i++) {
        FrStep *step = &d->steps.at[i];
        step->starts_loop |= step->op == FR_STEP_NEXT;
        if (fr_has_target(step) && step->target <= i)
            d->steps.at[step->target].starts_loop = true;
    }
}

static void decode_all(Decoder *d)
{
    const FrHandler *handlers = fr_unit_handlers(d->arena, d->code, d->nunits);
    d->step_of_unit = FR_NEW(d->arena, uint32_t, d->nunits);
    uint32_t arg = 0;
    for (uint32_t unit = 0; unit < d->nunits; unit = d->next) {
        int opcode = d->units[unit].opcode;
        arg |= d->units[unit].arg;
        d->unit = unit;
        d->step_of_unit[unit] = d->steps.n;
        d->span = d->spans[unit];
        d->next = unit + 1;
        while (d->next < d->nunits && d->units[d->next].opcode == CACHE)
            d->next++;
        d->handler = users_handler(d, handlers, handlers[unit]);
        if (begins_with(d, unit))
            add_way_around_block(d, handlers, unit);
        if (opcode != EXTENDED_ARG)
            decode(d, opcode, arg);
        arg = opcode == EXTENDED_ARG ? arg << 8 : 0;
    }
    link_jumps(d);
}

bool fr_decode(FrArena *arena, PyCodeObject *code, const FrSource *source, FrSteps *steps)
{
    PyObject *bytes = PyCode_GetCode(code);
    if (!bytes)
        return false;
    size_t size = (size_t)PyBytes_GET_SIZE(bytes);
    Decoder d = {
        .arena = arena,
        .code = code,
        .units = fr_copy(arena, PyBytes_AS_STRING(bytes), size),
        .nunits = (uint32_t)(size / sizeof(Unit)),
    };
    Py_DECREF(bytes);
    d.spans = fr_unit_spans(arena, code, source, d.nunits);
    decode_all(&d);
    *steps = d.steps;
    return true;
}
