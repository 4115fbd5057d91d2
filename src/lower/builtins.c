/* Built-in functions that belong to no one type. */
#include "lower/call.h"
#include "lower/device.h"

#include <string.h>

static FrValue is_instance(FrLowering *l, const FrCall *call)
{
    FrValue value = call->args[0];
    bool is_optional = value.type->kind == FR_OPTIONAL, answer = false, answer_for_none = false;
    const FrType *type = is_optional ? value.type->item : value.type, *classes = call->args[1].type;
    const FrHost *host = l->typed->host;
    if (!host->is_instance(l->typed, type, classes, &answer, &l->error) ||
        (is_optional &&
         !host->is_instance(l->typed, fr_none, classes, &answer_for_none, &l->error)))
        return FR_NO_VALUE;
    if (!is_optional || answer == answer_for_none)
        return fr_literal(l, fr_bool_literal(answer));
    return fr_scalar(l, answer ? value.parts[0] : fr_not(&l->b, value.parts[0]));
}

static FrValue type_of_number(FrLowering *l, const FrCall *call)
{
    (void)l;
    const FrType *type = call->args[0].type;
    return fr_is_number(type) ? fr_partless(fr_number_class_type(type->plain)) : FR_NO_VALUE;
}

/* The symbol takes a site that has the `described` types, the values, and any room for results. */
static void call_host(FrLowering *l, const char *symbol, const FrType *described, FrValue values,
                      FrRef results)
{
    FrRef slots = fr_stack(&l->b, values.type->nparts);
    fr_store_value(l, values, fr_zero(l->b.fn, fr_owner), slots, NULL);
    FrRef args[] = {fr_link(l->unit, l->b.fn, fr_new_site(l, described)), slots, results};
    FrRef fault = FR_EMIT(&l->b, CALL_C, fr_pointer, .imm.text = symbol, .args = args,
                          .nargs = results ? 3 : 2);
    fr_for_owners(l, FR_OP_KEEP, values);
    FR_EMIT(&l->b, PROPAGATE, fr_void, FR_ARGS(fault));
}

static FrValue print(FrLowering *l, const FrCall *call)
{
    uint32_t count = call->nargs - call->nkeywords;
    FrValue *items = FR_NEW(l->arena, FrValue, count + 2);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = call->args[i];
        if (!fr_can_box(items[i].type))
            return fr_refuse(l, "%s cannot be printed", items[i].type->plain->name);
    }
    items[count] = fr_partless(fr_string_literal(" ", 1));
    items[count + 1] = fr_partless(fr_string_literal("\n", 1));
    for (uint32_t i = 0; i < call->nkeywords; i++) {
        const char *keyword = call->keywords[i];
        FrValue value = call->args[count + i];
        bool is_end = strcmp(keyword, "end") == 0;
        if (!is_end && strcmp(keyword, "sep") != 0)
            return fr_refuse(l, "print() takes only 'sep' and 'end' in compiled code, not '%s'",
                             keyword);
        if (value.type->kind == FR_STRING)
            items[count + is_end] = value;
        else if (value.type != fr_none)
            return fr_refuse(l, "'%s' must be a string, not %s", keyword, value.type->plain->name);
    }

    FrValue all = fr_tuple(l, items, count + 2);
    if (l->device)
        return fr_print_on_device(l, all);
    call_host(l, "fr_host_print", all.type, all, 0);
    return fr_partless(fr_none);
}

static FrValue call_python(FrLowering *l, const FrCall *call)
{
    const FrType *function = call->args[0].type, *result = call->args[1].type->item;
    if (function->kind != FR_OBJECT || !result)
        return FR_NO_VALUE;
    if (l->device)
        return fr_refuse(l, "a kernel cannot call into Python");
    FrValue arguments = fr_tuple(l, call->args + 2, call->nargs - 2);
    for (uint32_t i = 2; i < call->nargs; i++)
        if (!fr_can_box(call->args[i].type))
            return fr_refuse(l, "%s cannot be passed to Python", call->args[i].type->plain->name);
    FrRef results = fr_stack(&l->b, result->nparts);
    const FrType *described[] = {function, result, arguments.type};
    call_host(l, "fr_host_call", fr_tuple_type(described, FR_COUNT(described)), arguments, results);
    return fr_load_value(l, result, fr_zero(l->b.fn, fr_owner), results, NULL, FR_OWNED);
}

static FrValue join_literals(FrLowering *l, const FrCall *call)
{
    const FrType *x = call->args[0].type, *y = call->args[1].type;
    if (x->kind != FR_STRING || y->kind != FR_STRING || !x->is_literal || !y->is_literal)
        return FR_NO_VALUE;
    size_t size = (size_t)x->text_size + y->text_size;
    char *text = fr_alloc(l->arena, size + 1);
    memcpy(text, x->text, x->text_size);
    memcpy(text + x->text_size, y->text, y->text_size);
    return fr_partless(fr_string_literal(text, size));
}

static FrValue ask_pool(FrLowering *l, const FrCall *call)
{
    const char *symbol = call->variant ? "fr_rt_thread_id" : "fr_rt_num_threads";
    return fr_scalar(l, FR_EMIT(&l->b, CALL_C, fr_int64, .flags = FR_EXTENT, .imm.text = symbol));
}

static FrValue set_num_threads(FrLowering *l, const FrCall *call)
{
    if (call->args[0].type->kind != FR_INT)
        return FR_NO_VALUE;
    FrRef accepted = FR_EMIT(&l->b, CALL_C, fr_int64, .imm.text = "fr_rt_set_num_threads",
                             FR_ARGS(fr_as(l, call->args[0], fr_int64)));
    fr_require(l, fr_convert(&l->b, accepted, fr_bool), "ValueError",
               "the number of threads must be between 1 and config.NUM_THREADS");
    return fr_partless(fr_none);
}

const FrRule fr_builtin_rules[] = {
    {"builtins.isinstance", is_instance, 2, 2, 0, FR_TAKES_OPTIONALS},
    {"builtins.type", type_of_number, 1, 1, 0, 0},
    {"builtins.print", print, 0, FR_ANY_COUNT, 0, FR_TAKES_OPTIONALS | FR_TAKES_KEYWORDS},
    {"ferrule._intrinsics.call_python", call_python, 2, FR_ANY_COUNT, 0, FR_TAKES_OPTIONALS},
    {"operator.add", join_literals, 2, 2, 0, 0},
    {"ferrule.get_thread_id", ask_pool, 0, 0, true, 0},
    {"ferrule.get_num_threads", ask_pool, 0, 0, false, 0},
    {"ferrule.set_num_threads", set_num_threads, 1, 1, 0, 0},
    {0},
};
