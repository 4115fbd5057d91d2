/* Python builds argument lists, defaults and starred tuples from lists and dicts, so a display
 * stays symbolic until its use is known. */
#include "frontend/machine.h"

typedef struct {
    const FrItem **at;
    uint32_t n;
} Items;

static Items in_order(FrMachine *m, const FrItem *last)
{
    Items items = {0};
    for (const FrItem *item = last; item; item = item->previous)
        items.n++;
    items.at = FR_NEW(&m->scratch, const FrItem *, items.n);
    for (uint32_t i = items.n; i-- > 0; last = last->previous)
        items.at[i] = last;
    return items;
}

static const FrItem *add_item(FrMachine *m, const FrItem *items, const FrOperand *operand,
                              bool is_spread)
{
    return fr_copy(&m->scratch, &(FrItem){items, operand, is_spread}, sizeof(FrItem));
}

const FrItem *fr_add_items(FrMachine *m, const FrItem *items, const FrOperand *const *operands,
                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        items = add_item(m, items, operands[i], false);
    return items;
}

static bool is_sequence_display(const FrOperand *operand)
{
    return operand->kind == FR_OPERAND_TUPLE || operand->kind == FR_OPERAND_LIST;
}

const FrOperand *fr_known_items(FrMachine *m, const FrOperand *sequence, FrOperands *known)
{
    if (sequence->kind == FR_OPERAND_CONSTANT && PyTuple_CheckExact(sequence->object)) {
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(sequence->object); i++) {
            PyObject *item = PyTuple_GET_ITEM(sequence->object, i);
            FR_PUSH(&m->scratch, *known, fr_constant_operand(m, item, NULL));
        }
        return NULL;
    }
    if (!is_sequence_display(sequence))
        return sequence;
    FrOperand rest = {.kind = sequence->kind, .span = sequence->span};
    Items items = in_order(m, sequence->items);
    FR_EACH (item, items) {
        if (rest.items || (*item)->is_spread)
            rest.items = add_item(m, rest.items, (*item)->operand, (*item)->is_spread);
        else
            FR_PUSH(&m->scratch, *known, (*item)->operand);
    }
    return rest.items ? fr_operand(m, rest) : NULL;
}

/* A spread iterable is copied where it stands, before later items can change it. Only now is it
 * known to what. */
static FrRef force_spread(FrMachine *m, const FrOperand *display, FrRef copy)
{
    if (display->kind == FR_OPERAND_LIST && copy)
        fr_inst(m->fn, copy)->imm.text = "builtins.list";
    return copy;
}

/* The sum of its runs of plain items and its spread iterables. */
static FrRef force_sequence(FrMachine *m, const FrOperand *display)
{
    Items items = in_order(m, display->items);
    FrRef *run = FR_NEW(&m->scratch, FrRef, items.n);
    FrOp op = display->kind == FR_OPERAND_LIST ? FR_OP_PY_LIST : FR_OP_PY_TUPLE;
    FrRef whole = 0;
    uint32_t i = 0;
    do {
        FrRef piece;
        if (i < items.n && items.at[i]->is_spread) {
            piece = force_spread(m, display, items.at[i++]->operand->ref);
        } else {
            uint32_t count = 0;
            while (i < items.n && !items.at[i]->is_spread)
                run[count++] = fr_force(m, items.at[i++]->operand);
            piece = fr_put(m, (FrInst){.op = op, .args = run, .nargs = count});
        }
        whole = whole ? FR_PUT(m, PY_BUILTIN, .imm.text = "operator.add",
                               .args = (FrRef[]){whole, piece}, .nargs = 2)
                      : piece;
    } while (i < items.n);
    return whole;
}

static FrRef force_dict(FrMachine *m, const FrOperand *display)
{
    Items items = in_order(m, display->items);
    FrRef *args = FR_NEW(&m->scratch, FrRef, items.n);
    for (uint32_t i = 0; i < items.n; i++)
        args[i] = fr_force(m, items.at[i]->operand);
    return FR_PUT(m, PY_BUILTIN, .imm.text = "dict.display", .args = args, .nargs = items.n);
}

static FrRef force_constant(FrMachine *m, const FrOperand *constant)
{
    if (!fr_is_running(m))
        return 0;
    /* `x in {1, 2}` and `for x in {1, 2}` leave a frozenset among the code's constants. */
    PyObject *object = constant->object;
    bool is_set_display = !constant->name && PyFrozenSet_CheckExact(object);
    object = fr_keep_object(m, is_set_display ? PySequence_Tuple(object) : Py_NewRef(object));
    return FR_PUT(m, PY_CONST, .imm.object = object, .name = constant->name);
}

static FrRef force(FrMachine *m, const FrOperand *operand)
{
    switch (operand->kind) {
    case FR_OPERAND_VALUE:
        return operand->ref;
    case FR_OPERAND_CONSTANT:
        return force_constant(m, operand);
    case FR_OPERAND_TUPLE:
    case FR_OPERAND_LIST:
        return force_sequence(m, operand);
    case FR_OPERAND_DICT:
        return force_dict(m, operand);
    case FR_OPERAND_GENERATOR:
        fr_put_refusal(m, "a generator expression is supported only as the argument of sum(), "
                          "list() and the like; use a list comprehension or a generator function");
        return 0;
    case FR_OPERAND_INNER:
        return fr_inner_as_value(m, operand->inner);
    default:
        fr_refuse_malformed(m);
        return 0;
    }
}

FrRef fr_force(FrMachine *m, const FrOperand *operand)
{
    FrSpan outer = m->span;
    m->span = operand->span;
    FrRef ref = force(m, operand);
    m->span = outer;
    return ref;
}

FrRef *fr_force_all(FrMachine *m, const FrOperand *const *operands, uint32_t count)
{
    FrRef *refs = FR_NEW(&m->scratch, FrRef, count);
    for (uint32_t i = 0; i < count; i++)
        refs[i] = fr_force(m, operands[i]);
    return refs;
}

void fr_settle(FrMachine *m, uint32_t depth)
{
    const FrOperand **slot = fr_peek(m, depth);
    if (!is_sequence_display(*slot) && (*slot)->kind != FR_OPERAND_DICT)
        return;
    FrOperand value = {.kind = FR_OPERAND_VALUE, .ref = fr_force(m, *slot), .span = (*slot)->span};
    *slot = fr_operand(m, value);
}

/* The display on top of the stack is replaced by one that the caller may change. */
static FrOperand *reopen(FrMachine *m)
{
    FrOperand *display = fr_copy(&m->scratch, fr_pop(m), sizeof *display);
    if (!is_sequence_display(display) && display->kind != FR_OPERAND_DICT) {
        fr_refuse_malformed(m);
        display->items = NULL;
    }
    fr_push(m, display);
    return display;
}

static void spread(FrMachine *m)
{
    FrOperands known = {0};
    const FrOperand *rest = fr_known_items(m, fr_pop(m), &known);
    FrOperand *display = reopen(m);
    display->items = fr_add_items(m, display->items, known.at, known.n);
    if (!rest)
        return;
    FrRef iterable = fr_force(m, rest);
    FrRef copy = FR_PUT(m, PY_BUILTIN, .imm.text = "builtins.tuple", .args = &iterable, .nargs = 1,
                        .span = rest->span);
    display->items = add_item(m, display->items, fr_value_operand(m, copy), true);
}

static void add_to_display(FrMachine *m, uint32_t count)
{
    const FrOperand **operands = fr_pop_many(m, count);
    FrOperand *display = reopen(m);
    display->items = fr_add_items(m, display->items, operands, count);
}

/* A long display comes in pieces. `**other` makes a new dict, whose types suit both sides. */
static void merge(FrMachine *m)
{
    const FrOperand **sides = fr_peek(m, 2);
    if (sides[0]->kind == FR_OPERAND_DICT && sides[1]->kind == FR_OPERAND_DICT) {
        Items items = in_order(m, fr_pop(m)->items);
        FrOperand *display = reopen(m);
        FR_EACH (item, items)
            display->items = add_item(m, display->items, (*item)->operand, false);
        return;
    }
    bool is_first = sides[0]->kind == FR_OPERAND_DICT && !sides[0]->items;
    FrRef *args = fr_force_all(m, fr_pop_many(m, 2) + is_first, 2 - is_first);
    FrRef merged = FR_PUT(m, PY_BUILTIN, .imm.text = is_first ? "builtins.dict" : "operator.or_",
                          .args = args, .nargs = 2 - is_first);
    fr_push(m, fr_value_operand(m, merged));
}

static void build_keyed_dict(FrMachine *m, uint32_t count)
{
    FrOperands keys = {0};
    fr_known_items(m, fr_pop(m), &keys);
    const FrOperand **values = fr_pop_many(m, count);
    FrOperand dict = {.kind = FR_OPERAND_DICT};
    for (uint32_t i = 0; i < count && i < keys.n; i++)
        dict.items = add_item(m, add_item(m, dict.items, keys.at[i], false), values[i], false);
    fr_push(m, fr_operand(m, dict));
}

static void build(FrMachine *m, FrOperand display, uint32_t count)
{
    display.items = fr_add_items(m, NULL, fr_pop_many(m, count), count);
    fr_push(m, fr_operand(m, display));
}

void fr_run_display(FrMachine *m, const FrStep *step)
{
    switch (step->op) {
    case FR_STEP_TUPLE:
        build(m, (FrOperand){.kind = FR_OPERAND_TUPLE}, step->arg);
        break;
    case FR_STEP_LIST:
        build(m, (FrOperand){.kind = FR_OPERAND_LIST}, step->arg);
        break;
    case FR_STEP_DICT:
        build(m, (FrOperand){.kind = FR_OPERAND_DICT}, step->arg);
        break;
    case FR_STEP_KEYED_DICT:
        build_keyed_dict(m, step->arg);
        break;
    case FR_STEP_ADD_ITEMS:
        add_to_display(m, step->arg);
        break;
    case FR_STEP_MERGE:
        merge(m);
        break;
    case FR_STEP_SPREAD:
        spread(m);
        break;
    default:
        reopen(m)->kind = FR_OPERAND_TUPLE;
        break;
    }
}
