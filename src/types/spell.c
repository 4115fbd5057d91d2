/* Types' names, as Numba prints them but without addresses. */
#include <inttypes.h>
#include <string.h>

#include "base/vec.h"
#include "types/derive.h"

static const char *short_name(const char *canonical)
{
    static const char prefix[] = "builtins.";
    size_t size = sizeof prefix - 1;
    return strncmp(canonical, prefix, size) == 0 ? canonical + size : canonical;
}

static const char *join_items(FrArena *arena, const FrType *tuple)
{
    FrText text = {0};
    for (uint32_t i = 0; i < tuple->count; i++)
        fr_append(arena, &text, "%s%s", i ? ", " : "", tuple->items[i]->name);
    return text.at ? text.at : "";
}

static const char *spell_tuple(FrArena *arena, const FrType *tuple)
{
    bool is_uniform = tuple->count > 0;
    for (uint32_t i = 1; i < tuple->count; i++)
        is_uniform &= tuple->items[i] == tuple->items[0];
    if (is_uniform)
        return fr_format(arena, "%s(%s x %" PRIu32 ")", tuple->text ? tuple->text : "UniTuple",
                         tuple->items[0]->name, tuple->count);
    return fr_format(arena, "%s(%s)", tuple->text ? tuple->text : "Tuple",
                     join_items(arena, tuple));
}

static const char *spell_array(FrArena *arena, const FrType *array)
{
    return fr_format(arena, "%s%sarray(%s, %dd, %c)", array->is_unaligned ? "unaligned " : "",
                     array->is_readonly ? "readonly " : "", array->item->name, array->ndim,
                     (char)array->layout);
}

static const char *spell_object(FrArena *arena, const FrType *object)
{
    const char *name = short_name(object->text);
    switch (object->object_kind) {
    case FR_OBJECT_FUNCTION:
        return fr_format(arena, "function(%s)", name);
    case FR_OBJECT_DTYPE:
        return fr_format(arena, "dtype(%s)", name);
    case FR_OBJECT_MODULE:
        return fr_format(arena, "module(%s)", name);
    case FR_OBJECT_TYPE:
        return fr_format(arena, "typeref[%s]", object->item->name);
    case FR_OBJECT_EXCEPTION_CLASS:
        return name;
    default:
        return fr_format(arena, "class(%s)", name);
    }
}

static const char *spell_function(FrArena *arena, const FrType *signature)
{
    FrType params = {.items = signature->items + 1, .count = signature->count - 1};
    return fr_format(arena, "FunctionType[%s(%s)]", signature->items[0]->name,
                     join_items(arena, &params));
}

static const char *spell_dict(FrArena *arena, const FrType *pair)
{
    return fr_format(arena, "DictType[%s,%s]", pair->items[0]->name, pair->items[1]->name);
}

const char *fr_spell_type(FrArena *arena, const FrType *type)
{
    const char *item = type->item ? type->item->name : "undefined";
    switch (type->kind) {
    case FR_BOOL:
        return type->value ? "Literal[bool](True)" : "Literal[bool](False)";
    case FR_INT:
        return fr_format(arena, "Literal[int](%" PRId64 ")", type->value);
    case FR_STRING:
        return fr_format(arena, "Literal[str](%s)", type->text);
    case FR_OPTIONAL:
        return fr_format(arena, "OptionalType(%s)", item);
    case FR_TUPLE:
        return spell_tuple(arena, type);
    case FR_ARRAY:
        return spell_array(arena, type);
    case FR_DATETIME:
        return fr_format(arena, "datetime64[%s]", type->text);
    case FR_TIMEDELTA:
        return fr_format(arena, "timedelta64[%s]", type->text);
    case FR_RECORD:
        return fr_format(arena, "%s%s%s", type->is_unaligned ? "unaligned " : "",
                         type->is_readonly ? "readonly " : "", type->text);
    case FR_SLICE:
        return type->has_step ? "slice<a:b:c>" : "slice<a:b>";
    case FR_RANGE:
        return fr_format(arena, "range_state_%s", item);
    case FR_LIST:
        return fr_format(arena, type->is_shared ? "ListType[%s]" : "list(%s)", item);
    case FR_DICT:
        return spell_dict(arena, type->item);
    case FR_SET:
        return fr_format(arena, "set(%s)", item);
    case FR_OPEN:
        return "undefined";
    case FR_DEFINED:
        return type->text;
    case FR_DTYPE:
        return fr_format(arena, "dtype(%s)", item);
    case FR_NUMBER_CLASS:
        return fr_format(arena, "class(%s)", item);
    case FR_OBJECT:
        return spell_object(arena, type);
    case FR_ADDRESS:
        if (type->text)
            return fr_format(arena, "ArrayCTypes(%s)", item);
        return fr_format(arena, "%s*", type->item ? item : "void");
    case FR_FUNCTION:
        return spell_function(arena, type->item);
    case FR_CHOICE:
        return fr_format(arena, "one of (%s)", join_items(arena, type->item));
    case FR_METHOD:
        return fr_format(arena, "method(%s of %s)", type->text, item);
    case FR_ITERATOR:
        return fr_format(arena, "%s(%s)", type->text, join_items(arena, type->item));
    case FR_GENERATOR:
        return fr_format(arena, "generator(%s)", item);
    case FR_CAUGHT:
        return "caught exception";
    case FR_EXCEPTION:
        return fr_format(arena, "%s(...)", short_name(type->text));
    default:
        return type->name;
    }
}
