#include "types/vocabulary.h"

#include "types/tables.h"

#include "base/spelling.h"

enum { MOST_ALIASES = 7 };

/* C's names have their sizes on 64-bit Linux. */
static const struct {
    FrFixedType *type;
    const char *names[MOST_ALIASES + 1];
} named_types[] = {
    {&fr_float64, {"float64", "f8", "double"}},
    {&fr_float32, {"float32", "f4"}},
    {&fr_int64, {"int64", "i8", "intp", "int_", "long_", "longlong", "ssize_t"}},
    {&fr_int32, {"int32", "i4", "intc"}},
    {&fr_int16, {"int16", "i2", "short"}},
    {&fr_int8, {"int8", "i1", "char"}},
    {&fr_uint64, {"uint64", "u8", "uintp", "uint", "ulong", "ulonglong", "size_t"}},
    {&fr_uint32, {"uint32", "u4", "uintc"}},
    {&fr_uint16, {"uint16", "u2", "ushort"}},
    {&fr_uint8, {"uint8", "u1", "byte", "uchar"}},
    {&fr_complex128, {"complex128", "c16"}},
    {&fr_complex64, {"complex64", "c8"}},
    {&fr_bool, {"boolean", "b1", "bool_", "bool"}},
    {&fr_none, {"void", "none", "None"}},
    {&fr_string, {"unicode_type", "string"}},
    {&fr_ellipsis, {"ellipsis"}},
    {&fr_rng, {"npy_rng"}},
};

const FrType *fr_named_type(FrWord name)
{
    for (size_t i = 0; i < FR_COUNT(named_types); i++)
        for (const char *const *alias = named_types[i].names; *alias; alias++)
            if (fr_word_is(name, *alias))
                return *named_types[i].type;

    if (fr_word_is(name, "voidptr"))
        return fr_address_type(NULL, false);
    if (fr_word_is(name, "slice2_type") || fr_word_is(name, "slice3_type"))
        return fr_slice_type(fr_word_is(name, "slice3_type"));
    if (fr_word_is(name, "range_state32_type"))
        return fr_range_type(fr_int32, false);
    if (fr_word_is(name, "range_state64_type"))
        return fr_range_type(fr_int64, false);
    return NULL;
}

const char *fr_array_problem(const FrType *item, uint32_t ndim)
{
    if (!fr_is_number(item))
        return "an array's items must be numbers or booleans";
    _Static_assert(FR_MAX_RANK == 32, "the message states the limit");
    return ndim > FR_MAX_RANK ? "an array has at most 32 dimensions" : NULL;
}

bool fr_named_layout(FrWord name, FrLayout *layout)
{
    if (!fr_word_is(name, "C") && !fr_word_is(name, "F") && !fr_word_is(name, "A"))
        return false;
    *layout = (FrLayout)name.start[0];
    return true;
}

static const FrType *complain(FrComplaint *complaint, const FrArgument *about, const char *message)
{
    *complaint = (FrComplaint){message, about->text};
    return NULL;
}

/* Short text can describe vast nested tuples, so their size is checked before they are made. */
_Static_assert(FR_MAX_SIGNATURE_VALUES == 4096, "the message states the limit");
static const char too_many_values[] = "a tuple holds at most 4096 values, nested ones included";

static uint64_t count_values(const FrType *type)
{
    if (type->kind == FR_OPTIONAL || type->kind == FR_LIST || fr_is_table(type))
        return count_values(type->item);
    uint64_t count = 0;
    for (uint32_t i = 0; i < type->count; i++)
        count += count_values(type->items[i]);
    return count ? count : 1;
}

static const FrType *build_unituple(const FrArgument *arguments, FrComplaint *complaint)
{
    const FrArgument *item = &arguments[0], *count = &arguments[1];
    if (count_values(item->type) * count->number > FR_MAX_SIGNATURE_VALUES)
        return complain(complaint, count, too_many_values);
    return fr_unituple_type(item->type, count->number);
}

static const FrType *build_tuple(const FrArgument *items, FrComplaint *complaint)
{
    uint64_t count = 0;
    FR_EACH (item, items->types)
        count += count_values(*item);
    if (count > FR_MAX_SIGNATURE_VALUES)
        return complain(complaint, items, too_many_values);
    return fr_tuple_type(items->types.at, items->types.n);
}

static const FrType *build_array(const FrArgument *arguments, FrComplaint *complaint)
{
    const FrArgument *item = &arguments[0], *ndim = &arguments[1], *order = &arguments[2],
                     *readonly = &arguments[3], *aligned = &arguments[5];
    const char *problem = fr_array_problem(item->type, ndim->number);
    if (problem)
        return complain(complaint, fr_is_number(item->type) ? ndim : item, problem);
    FrLayout layout;
    if (!fr_named_layout((FrWord){order->text.start + 1, order->text.size - 2}, &layout))
        return complain(complaint, order, "the layout must be 'C', 'F' or 'A'");
    return fr_array_type(item->type, ndim->number, layout, readonly->number,
                         aligned->text.size && !aligned->number);
}

static const FrType *build_optional(const FrArgument *item, FrComplaint *complaint)
{
    (void)complaint;
    return fr_optional_type(item->type);
}

static const FrType *build_list(const FrArgument *arguments, FrComplaint *complaint)
{
    (void)complaint;
    return fr_list_type(arguments[0].type);
}

static const FrType *build_set(const FrArgument *key, FrComplaint *complaint)
{
    return fr_unhashable_part(key->type) ? complain(complaint, key, "this type cannot be hashed")
                                         : fr_table_type(FR_SET, key->type);
}

static const FrType *build_dict(const FrArgument *arguments, FrComplaint *complaint)
{
    return build_set(arguments, complaint) ? fr_dict_type(arguments[0].type, arguments[1].type)
                                           : NULL;
}

static const FrType *build_shared_list(const FrArgument *item, FrComplaint *complaint)
{
    (void)complaint;
    return fr_shared_list_type(item->type);
}

static const FrType *build_dtype(const FrArgument *item, FrComplaint *complaint)
{
    return fr_is_number(item->type) ? fr_dtype_type(item->type)
                                    : complain(complaint, item, "expected a number type");
}

static const FrType *build_number_class(const FrArgument *item, FrComplaint *complaint)
{
    return build_dtype(item, complaint) ? fr_number_class_type(item->type) : NULL;
}

static const FrType *build_pointer(const FrArgument *item, FrComplaint *complaint)
{
    if (!fr_is_item(item->type) && item->type->kind != FR_ADDRESS)
        return complain(complaint, item, "expected a number or a pointer");
    return fr_address_type(item->type, false);
}

static const FrType *build_function(const FrArgument *signature, FrComplaint *complaint)
{
    const FrType *result_and_params = build_tuple(signature, complaint);
    return result_and_params ? fr_function_type(result_and_params) : NULL;
}

static const FrType *build_omitted(const FrArgument *value, FrComplaint *complaint)
{
    (void)complaint;
    return value->type;
}

static const FrConstructor constructors[] = {
    {"Array",
     "Array(float64, 2, 'C', readonly=True)",
     build_array,
     3,
     {{"dtype", FR_A_TYPE},
      {"ndim", FR_A_NUMBER},
      {"layout", FR_A_STRING},
      {"readonly", FR_A_TRUTH},
      {"name", FR_A_STRING},
      {"aligned", FR_A_TRUTH}}},
    {"UniTuple",
     "UniTuple(int64, 2)",
     build_unituple,
     2,
     {{"dtype", FR_A_TYPE}, {"count", FR_A_NUMBER}}},
    {"Tuple", "Tuple((int64, float64))", build_tuple, 1, {{"types", FR_A_TYPE_LIST}}},
    {"optional", "optional(float64)", build_optional, 1, {{"typ", FR_A_TYPE}}},
    {"Optional", "Optional(float64)", build_optional, 1, {{"typ", FR_A_TYPE}}},
    {"List", "List(int64)", build_list, 1, {{"dtype", FR_A_TYPE}, {"reflected", FR_A_TRUTH}}},
    {"CPointer", "CPointer(float64)", build_pointer, 1, {{"dtype", FR_A_TYPE}}},
    {"Set", "Set(int64)", build_set, 1, {{"dtype", FR_A_TYPE}, {"reflected", FR_A_TRUTH}}},
    {"DictType",
     "DictType(int64, float64)",
     build_dict,
     2,
     {{"keyty", FR_A_TYPE}, {"valty", FR_A_TYPE}}},
    {"ListType", "ListType(int64)", build_shared_list, 1, {{"itemty", FR_A_TYPE}}},
    {"FunctionType",
     "FunctionType(float64(float64))",
     build_function,
     1,
     {{"signature", FR_A_SIGNATURE}}},
    {"Omitted", "Omitted(None)", build_omitted, 1, {{"value", FR_A_CONSTANT}}},
    {"DType", "DType(float64)", build_dtype, 1, {{"dtype", FR_A_TYPE}}},
    {"NumberClass", "NumberClass(float64)", build_number_class, 1, {{"instance_type", FR_A_TYPE}}},
};

const FrConstructor *fr_named_constructor(FrWord name)
{
    for (size_t i = 0; i < FR_COUNT(constructors); i++)
        if (fr_word_is(name, constructors[i].name))
            return &constructors[i];
    return NULL;
}

const char *fr_nearest_type_name(FrWord name)
{
    static const char *const python_names[][2] = {
        {"int", "int64"}, {"float", "float64"}, {"complex", "complex128"}, {"str", "unicode_type"}};
    for (size_t i = 0; i < FR_COUNT(python_names); i++)
        if (fr_word_is(name, python_names[i][0]))
            return python_names[i][1];

    FrSuggestion suggestion = {.typo = name.start, .size = name.size};
    for (size_t i = 0; i < FR_COUNT(named_types); i++)
        for (const char *const *alias = named_types[i].names; *alias; alias++)
            fr_consider_name(&suggestion, *alias);
    for (size_t i = 0; i < FR_COUNT(constructors); i++)
        fr_consider_name(&suggestion, constructors[i].name);
    return suggestion.best;
}
