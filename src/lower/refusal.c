/* Words for a call that nothing takes. */
#include "lower/call.h"

#include <string.h>

static const char *describe_arguments(FrLowering *l, const FrCall *call, uint32_t first)
{
    FrText text = {0};
    uint32_t npositional = call->nargs - call->nkeywords;
    fr_append(l->arena, &text, "%s", "");
    for (uint32_t i = first; i < call->nargs; i++) {
        fr_append(l->arena, &text, "%s", i > first ? ", " : "");
        if (i >= npositional)
            fr_append(l->arena, &text, "%s=", call->keywords[i - npositional]);
        fr_append(l->arena, &text, "%s", call->args[i].type->plain->name);
    }
    return text.at;
}

static const char *as_written(FrLowering *l, const char *name)
{
    if (strncmp(name, "builtins.", strlen("builtins.")) == 0)
        return name + strlen("builtins.");
    if (strncmp(name, "numpy.", strlen("numpy.")) == 0)
        return fr_format(l->arena, "np.%s", name + strlen("numpy."));
    return name;
}

static FrValue describe_refusal(FrLowering *l, const FrRequest *request, const FrCall *call)
{
    const char *name = request->name, *symbol = fr_operator_symbol(name);
    const char *first = call->nargs > 0 ? call->args[0].type->plain->name : "";
    const char *second = call->nargs > 1 ? call->args[1].type->plain->name : "";
    if (request->kind == FR_CALL_ATTRIBUTE)
        return fr_refuse(l, "%s has no attribute '%s' in compiled code", first, name);
    if (request->kind == FR_CALL_METHOD)
        return fr_refuse(l, ".%s(%s) is not supported on %s", name, describe_arguments(l, call, 1),
                         first);
    if (symbol && call->nargs == 2)
        return fr_refuse(l, "'%s' is not supported between %s and %s", symbol, first, second);
    if (symbol && call->nargs == 1)
        return fr_refuse(l, "'%s' is not supported on %s", symbol, first);
    if (strcmp(name, "operator.getitem") == 0)
        return fr_refuse(l, "%s cannot be indexed with %s", first, second);
    if (strcmp(name, "operator.setitem") == 0 && call->nargs == 3)
        return fr_refuse(l, "%s cannot be stored in %s at an index of type %s",
                         call->args[2].type->plain->name, first, second);
    if (strcmp(name, "builtins.setattr") == 0 && call->nargs == 3 && call->args[1].type->text)
        return fr_refuse(l, "the attribute '%s' of %s cannot be set to %s",
                         call->args[1].type->text, first, call->args[2].type->plain->name);
    if (strcmp(name, "operator.truth") == 0)
        return fr_refuse(l, "%s cannot be used as a condition", first);
    return fr_refuse(l, "%s(%s) is not supported", as_written(l, name),
                     describe_arguments(l, call, 0));
}

FrValue fr_refuse_call(FrLowering *l, const FrRequest *request, const FrCall *call)
{
    describe_refusal(l, request, call);
    const char *name = request->name;
    if (request->kind == FR_CALL_ATTRIBUTE || request->kind == FR_CALL_METHOD)
        l->error->missing = fr_format(l->error->arena, ".%s", name);
    else if (strcmp(name, "operator.getitem") == 0)
        fr_help(l->error, "index an array, a tuple or a list, with integers or slices");
    else if (strncmp(name, "operator.", strlen("operator.")) == 0)
        fr_help(l->error, "convert the operands to types that this operation takes");
    else if (strchr(name, '.'))
        l->error->missing = fr_strdup(l->error->arena, name);
    return FR_NO_VALUE;
}
