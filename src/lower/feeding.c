/* A generator expression as the argument of .extend() or .update(). A built-in container takes each
 * item as it comes, since the expression may look at the container, or fail half way. Any other
 * receiver is given a list of them at the end. */
#include "lower/call.h"
#include "lower/sequence.h"
#include "types/tables.h"

#include <string.h>

enum { METHOD, LIST, ITEM };

/* The container that is fed, or no value. */
static FrValue receiver_of(FrValue method)
{
    if (method.type->kind != FR_METHOD)
        return FR_NO_VALUE;
    const FrType *type = method.type->item;
    bool is_fed =
        strcmp(method.type->text, "extend") == 0 ? type->kind == FR_LIST : fr_is_table(type);
    return is_fed ? (FrValue){type, method.parts} : FR_NO_VALUE;
}

static FrValue add_item(FrLowering *l, FrValue container, FrValue item)
{
    if (container.type->kind != FR_DICT)
        return FR_BUILTIN(l, container.type->kind == FR_LIST ? "list.append" : "set.add", container,
                          item);
    FrValue pair = fr_unpack(l, item, 2);
    if (!pair.type)
        return FR_NO_VALUE;
    return FR_BUILTIN(l, "operator.setitem", container, fr_item(pair, 0), fr_item(pair, 1));
}

static FrValue feed(FrLowering *l, const FrCall *call)
{
    FrValue container = receiver_of(call->args[METHOD]);
    if (!container.type)
        return add_item(l, call->args[LIST], call->args[ITEM]);
    /* The list stays empty, but needs a type. */
    if (l->typing && !add_item(l, call->args[LIST], call->args[ITEM]).type)
        return FR_NO_VALUE;
    return add_item(l, container, call->args[ITEM]);
}

static FrValue finish(FrLowering *l, const FrCall *call)
{
    if (receiver_of(call->args[METHOD]).type)
        return fr_partless(fr_none);
    return fr_call(l, call->args[METHOD], (FrCall){.args = &call->args[LIST], .nargs = 1});
}

const FrRule fr_feeding_rules[] = {
    {"ferrule._intrinsics.feed", feed, 3, 3, 0, FR_TAKES_OPTIONALS},
    {"ferrule._intrinsics.end_feeding", finish, 2, 2, 0, 0},
    {0},
};
