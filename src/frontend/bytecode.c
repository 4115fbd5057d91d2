/* Walks the bytecode, has each opcode decoded or refuses it, and links jumps and handlers. */
#include "frontend/bytecode.h"

#include "frontend/decoder.h"
#include "frontend/tables.h"

/* The instructions that are one step with the same argument, or no step. */
static bool decode_plain(Decoder *d, int opcode, uint32_t arg)
{
    static const struct {
        bool is_known, is_dropped;
        FrStepOp op;
    } table[256] = {
#define SAME(opcode, step) [opcode] = {true, false, FR_STEP_##step}
#define DROP(opcode) [opcode] = {.is_known = true, .is_dropped = true}
        DROP(NOP),
        DROP(RESUME),
        DROP(MAKE_CELL),
        DROP(COPY_FREE_VARS),
        SAME(PUSH_NULL, NULL),
        SAME(POP_TOP, POP),
        SAME(COPY, COPY),
        SAME(SWAP, SWAP),
        SAME(UNPACK_SEQUENCE, UNPACK),
        SAME(BUILD_TUPLE, TUPLE),
        SAME(BUILD_LIST, LIST),
#if !SINCE(12)
        DROP(PRECALL),
#elif !SINCE(13)
        SAME(END_FOR, POP),
#else
        DROP(END_FOR),
        SAME(CALL_KW, CALL_KEYWORDS),
        SAME(SET_FUNCTION_ATTRIBUTE, FUNCTION_PART),
#endif
#if SINCE(14)
        DROP(NOT_TAKEN),
#else
        SAME(BUILD_CONST_KEY_MAP, KEYED_DICT),
#endif
#undef SAME
#undef DROP
    };
    if (table[opcode].is_known && !table[opcode].is_dropped)
        add(d, table[opcode].op, arg);
    return table[opcode].is_known;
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

static void decode(Decoder *d, int opcode, uint32_t arg)
{
    if (!decode_plain(d, opcode, arg) && !fr_decode_name(d, opcode, arg) &&
        !fr_decode_operator(d, opcode, arg) && !fr_decode_call(d, opcode, arg) &&
        !fr_decode_display(d, opcode, arg) && !fr_decode_control(d, opcode, arg))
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
