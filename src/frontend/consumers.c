/* A generator expression is inlined where a built-in consumes it, with that built-in's work in
 * place of the yield. So it sees the caller's variables, makes no object, and stops as early as
 * Python. */
#include "frontend/machine.h"

#include <string.h>

typedef enum { SUM, MIN, MAX, ANY, ALL, NEXT, LIST, THROUGH_LIST, FEED, UNKNOWN } Kind;

typedef struct FrConsumer {
    Kind kind;
    FrVariable result, has_result;
    FrRef method; /* that is fed; see lower/feeding.c */
} Consumer;

static const struct {
    const char *name;
    Kind kind;
    uint32_t most_arguments; /* with more, or with keywords, it is given a list */
} consumers[] = {
    {"sum", SUM, 2},           {"min", MIN, 1},
    {"max", MAX, 1},           {"any", ANY, 1},
    {"all", ALL, 1},           {"next", NEXT, 2},
    {"list", LIST, 1},         {"sorted", THROUGH_LIST, 0},
    {"set", THROUGH_LIST, 0},  {"dict", THROUGH_LIST, 0},
    {"fsum", THROUGH_LIST, 0}, {"prod", THROUGH_LIST, 0},
};

const FrOperand *fr_defer_generator(FrMachine *m, FrInner *inner, const FrArguments *arguments)
{
    if (arguments->positional.n != 1 ||
        PyUnicode_CompareWithASCIIString(inner->code->co_name, "<genexpr>") != 0)
        return NULL;
    FrRef iterable = fr_force(m, arguments->positional.at[0]);
    return fr_operand(m, (FrOperand){FR_OPERAND_GENERATOR, .ref = iterable, .inner = inner});
}

static bool takes_at_most(const FrArguments *arguments, uint32_t count)
{
    return arguments->positional.n <= count && !arguments->names.n && !arguments->spread;
}

/* Of lists, sets, dicts and strings. */
static Kind kind_of_method(const FrMachine *m, FrRef ref, const FrArguments *arguments)
{
    const FrInst *inst = ref && !fr_ssa_is_stand_in(ref) ? fr_inst(m->fn, ref) : NULL;
    const char *name = inst && inst->op == FR_OP_PY_GETATTR ? inst->imm.text : "";
    if (strcmp(name, "extend") == 0 || strcmp(name, "update") == 0)
        return takes_at_most(arguments, 1) ? FEED : THROUGH_LIST;
    return strcmp(name, "join") == 0 ? THROUGH_LIST : UNKNOWN;
}

/* NULL unless it is a function or a class that is written in C. */
static const char *name_of_builtin(PyObject *object)
{
    if (PyCFunction_Check(object))
        return ((PyCFunctionObject *)object)->m_ml->ml_name;
    bool is_static =
        PyType_Check(object) && !PyType_HasFeature((PyTypeObject *)object, Py_TPFLAGS_HEAPTYPE);
    return is_static ? ((PyTypeObject *)object)->tp_name : NULL;
}

static Kind kind_of(const FrMachine *m, const FrOperand *callee, const FrArguments *arguments)
{
    PyObject *object = fr_known_callee(m, callee);
    if (!object)
        return callee->kind == FR_OPERAND_VALUE ? kind_of_method(m, callee->ref, arguments)
                                                : UNKNOWN;
    const char *name = name_of_builtin(object);
    for (size_t i = 0; name && i < FR_COUNT(consumers); i++)
        if (strcmp(consumers[i].name, name) == 0)
            return takes_at_most(arguments, consumers[i].most_arguments) ? consumers[i].kind
                                                                         : THROUGH_LIST;
    return UNKNOWN;
}

static FrRef constant(FrMachine *m, PyObject *object)
{
    return fr_force(m, fr_constant_operand(m, object, NULL));
}

static FrRef apply(FrMachine *m, const char *name, FrRef first, FrRef second)
{
    return FR_PUT(m, PY_BUILTIN, .imm.text = name, .args = (FrRef[]){first, second},
                  .nargs = second ? 2 : 1);
}

static FrRef get(FrMachine *m, FrVariable *variable)
{
    return fr_is_running(m) ? fr_ssa_read(m->ssa, m->block, variable, m->span) : 0;
}

static void set(FrMachine *m, FrVariable *variable, FrRef value)
{
    if (fr_is_running(m))
        fr_ssa_write(m->ssa, m->block, variable, value);
}

static void keep_better(FrMachine *m, Consumer *c, FrRef item)
{
    FrBlockId is_first = fr_put_branch(m, get(m, &c->has_result)), join = fr_new_block(m->fn);
    const char *name = c->kind == MIN ? "builtins.min" : "builtins.max";
    set(m, &c->result, apply(m, name, get(m, &c->result), item));
    fr_put_jump(m, join);
    m->block = is_first;
    set(m, &c->result, item);
    fr_put_jump(m, join);
    m->block = join;
}

FrRef fr_feed_consumer(FrMachine *m, Consumer *c, FrRef item)
{
    if (!fr_is_running(m))
        return 0;
    switch (c->kind) {
    case SUM:
        set(m, &c->result, apply(m, "operator.add", get(m, &c->result), item));
        return 0;
    case MIN:
    case MAX:
        keep_better(m, c, item);
        set(m, &c->has_result, constant(m, Py_True));
        return 0;
    case ANY:
    case ALL:
        item = apply(m, "operator.truth", item, 0);
        set(m, &c->result, item);
        return c->kind == ANY ? item : apply(m, "operator.not_", item, 0);
    case NEXT:
        set(m, &c->result, item);
        set(m, &c->has_result, constant(m, Py_True));
        return get(m, &c->has_result);
    case FEED:
        FR_PUT(m, PY_BUILTIN, .imm.text = "ferrule._intrinsics.feed",
               .args = (FrRef[]){c->method, get(m, &c->result), item}, .nargs = 3);
        return 0;
    default:
        apply(m, "list.append", get(m, &c->result), item);
        return 0;
    }
}

/* 0 if there is no result without an item. */
static FrRef initial_result(FrMachine *m, Kind kind, const FrOperands *arguments)
{
    if (kind == LIST || kind == THROUGH_LIST || kind == FEED)
        return FR_PUT(m, PY_LIST);
    if (arguments->n == 2)
        return fr_force(m, arguments->at[1]);
    if (kind == SUM)
        return constant(m, fr_keep_object(m, PyLong_FromLong(0)));
    return kind == ANY || kind == ALL ? constant(m, kind == ALL ? Py_True : Py_False) : 0;
}

static void require_result(FrMachine *m, Consumer *c)
{
    FrBlockId is_empty = fr_put_branch(m, get(m, &c->has_result)), found = m->block;
    m->block = is_empty;
    FrRef error = constant(m, c->kind == NEXT ? PyExc_StopIteration : PyExc_ValueError);
    if (c->kind != NEXT) {
        PyObject *message =
            PyUnicode_FromFormat("%s() arg is an empty sequence", consumers[c->kind].name);
        FrRef call[] = {error, constant(m, fr_keep_object(m, message))};
        error = FR_PUT(m, PY_CALL, .args = call, .nargs = 2);
    }
    FR_PUT(m, PY_RAISE, .args = &error, .nargs = 1);
    if (!m->failed)
        m->block = found;
}

const FrOperand *fr_consume_generator(FrMachine *m, const FrOperand *callee, FrArguments *arguments)
{
    const FrOperand **first = arguments->positional.at;
    if (!arguments->positional.n || (*first)->kind != FR_OPERAND_GENERATOR || !fr_is_running(m))
        return NULL;
    Consumer *c = FR_NEW(&m->scratch, Consumer, 1);
    c->kind = kind_of(m, callee, arguments);
    if (c->kind == UNKNOWN)
        return NULL;
    c->method = c->kind == FEED ? callee->ref : 0;
    FrRef initial = initial_result(m, c->kind, &arguments->positional);
    if (initial)
        set(m, &c->result, initial);
    else if (fr_is_running(m))
        fr_ssa_unset(m->ssa, m->block, &c->result);
    set(m, &c->has_result, constant(m, Py_False));

    const FrOperand *iterable = fr_value_operand(m, (*first)->ref);
    FrFrame *frame =
        fr_enter_inner(m, (*first)->inner, &(FrArguments){.positional = {&iterable, 1, 1}});
    frame->consumer = c;
    fr_run_frame(m, frame);
    if (!initial && fr_is_running(m))
        require_result(m, c);
    if (c->kind == FEED)
        return fr_value_operand(
            m, apply(m, "ferrule._intrinsics.end_feeding", c->method, get(m, &c->result)));
    *first = fr_value_operand(m, get(m, &c->result));
    return c->kind == THROUGH_LIST ? NULL : *first;
}
