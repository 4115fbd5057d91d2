/* Inner functions that have been passed on: the tuple of a holder of code, cells and defaults. */
#include <string.h>

#include "lower/foreign.h"
#include "types/tables.h"

enum { CELLS = 1 };

bool fr_is_closure(const FrType *type)
{
    return type->kind == FR_TUPLE && type->text && strcmp(type->text, "_Closure") == 0;
}

FrValue fr_call_closure(FrLowering *l, FrValue closure, const FrCall *call)
{
    if (call->nkeywords)
        return fr_refuse(l, "an inner function that was passed on takes no keyword arguments");
    const char *name = l->typed->fn->source->is_library ? "ferrule._intrinsics.call_operator"
                                                        : "ferrule._intrinsics.call_closure";
    return FR_BUILTIN(l, name, closure, fr_tuple(l, call->args, call->nargs));
}

static bool holds(const FrType *type, const FrType *closure)
{
    bool is_held = type == closure || (type->item && holds(type->item, closure));
    for (uint32_t i = 0; type->items && i < type->count; i++)
        is_held |= holds(type->items[i], closure);
    return is_held;
}

static bool holds_in_container(const FrType *type, const FrType *closure)
{
    if (type->kind == FR_LIST || fr_is_table(type))
        return holds(type, closure);
    bool is_held = type->item && holds_in_container(type->item, closure);
    for (uint32_t i = 0; type->items && i < type->count; i++)
        is_held |= holds_in_container(type->items[i], closure);
    return is_held;
}

static bool is_made_for_this_call(const FrLowering *l, const FrType *closure)
{
    const FrFunc *fn = l->typed->fn;
    const FrInst *call = fr_inst(fn, l->evaluating);
    for (uint32_t i = 0; i < call->nargs; i++)
        if (fr_is_builtin(fr_inst(fn, call->args[i]), "ferrule._intrinsics.closure") &&
            l->typed->types[call->args[i]] == closure)
            return true;
    return false;
}

/* However the callee stored it, a container of the caller's has come to have its type. */
static bool is_left_in_argument(const FrLowering *l, const FrCall *call, const FrType *closure)
{
    for (uint32_t i = 0; i < call->nargs; i++)
        if (holds_in_container(call->args[i].type, closure->plain))
            return is_made_for_this_call(l, closure);
    return false;
}

/* Its cells are copies, which a later assignment to the variables would leave stale. */
FrValue fr_unless_closure_escapes(FrLowering *l, const FrType *callee, const FrCall *call,
                                  FrValue result)
{
    bool stores =
        callee->kind == FR_METHOD && strcmp(callee->text, "sort") != 0 &&
        (callee->item->kind == FR_LIST || fr_is_table(callee->item) || callee->item->holds_shared);
    for (uint32_t i = 0; i < call->nargs && !l->typed->fn->source->is_library; i++) {
        const FrType *type = call->args[i].type;
        if (fr_is_closure(type) && type->items[CELLS]->count > 0 &&
            (stores || holds(result.type->plain, type->plain) ||
             is_left_in_argument(l, call, type)))
            return fr_refuse(l, "an inner function that uses outer variables cannot outlive the "
                                "call that it is passed to");
    }
    return result;
}
