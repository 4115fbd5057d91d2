/* The constructors of types. */
#include "types/type.h"

#include <string.h>

#include "base/hold.h"
#include "types/derive.h"

const FrType *fr_tuple_like(const FrType *model, const FrType *const *items)
{
    FrType tuple = *model;
    tuple.items = items;
    return fr_intern_type(&tuple);
}

static const FrType *intern_with_text(FrType *definition, const char *text, size_t size)
{
    definition->text = size ? text : "";
    definition->text_size = (uint32_t)size;
    return fr_intern_type(definition);
}

static FrType literal_of(const FrType *plain, int64_t value)
{
    FrType literal = *plain;
    literal.is_literal = true;
    literal.value = value;
    return literal;
}

const FrType *fr_int_literal(int64_t value)
{
    FrType literal = literal_of(fr_int64, value);
    return fr_intern_type(&literal);
}

const FrType *fr_bool_literal(bool value)
{
    FrType literal = literal_of(fr_bool, value);
    return fr_intern_type(&literal);
}

const FrType *fr_string_literal(const char *utf8, size_t size)
{
    FrType literal = literal_of(fr_string, 0);
    return intern_with_text(&literal, utf8, size);
}

const FrType *fr_optional_type(const FrType *item)
{
    if (item->kind == FR_NONE || item->kind == FR_OPTIONAL)
        return item;
    return fr_intern_type(&(FrType){.kind = FR_OPTIONAL, .item = item->plain});
}

static bool has_items(const FrType *tuple, const FrType *const *items, uint32_t count)
{
    bool has = tuple && tuple->count == count;
    for (uint32_t i = 0; has && i < count; i++)
        has = tuple->items[i] == items[i];
    return has;
}

/* Calls type their tuple arguments each time, so the latest lasting ones skip the table. */
const FrType *fr_tuple_type(const FrType *const *items, uint32_t count)
{
    enum { BITS = 8 };
    static const FrType *recent[1U << BITS];
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++)
        hash = (hash ^ (uintptr_t)items[i]) * 0x9e3779b97f4a7c15U;
    const FrType **known = &recent[hash >> (64U - BITS)];
    if (has_items(*known, items, count))
        return *known;
    const FrType *tuple = fr_tuple_like(&(FrType){.kind = FR_TUPLE, .count = count}, items);
    if (!tuple->is_counted)
        *known = tuple;
    return tuple;
}

const FrType *fr_unituple_type(const FrType *item, uint32_t count)
{
    FR_LOCAL_ARENA(arena);
    const FrType *few[FR_MAX_RANK] = {0};
    const FrType **items = count <= FR_COUNT(few) ? few : FR_NEW(&arena, const FrType *, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = item;
    return fr_tuple_type(items, count);
}

const FrType *fr_namedtuple_type(const FrType *tuple_class, const FrType *const *items)
{
    FrType model = {
        .kind = FR_TUPLE,
        .object = tuple_class->object,
        .text = tuple_class->text,
        .text_size = tuple_class->text_size,
        .count = tuple_class->count,
        .fields = tuple_class->fields,
        .tuple_class = tuple_class,
    };
    return fr_tuple_like(&model, items);
}

const FrType *fr_array_type(const FrType *item, unsigned ndim, FrLayout layout, bool is_readonly,
                            bool is_unaligned)
{
    if (ndim == 0 || (ndim == 1 && layout == FR_LAYOUT_F))
        layout = FR_LAYOUT_C;
    if (item->kind == FR_RECORD)
        item = fr_record_with(item, false, false);
    return fr_intern_type(&(FrType){
        .kind = FR_ARRAY,
        .item = item->plain,
        .ndim = (uint8_t)ndim,
        .layout = layout,
        .is_readonly = is_readonly,
        .is_unaligned = is_unaligned,
    });
}

const FrType *fr_time_type(FrKind kind, const char *unit)
{
    return intern_with_text(&(FrType){.kind = kind, .bits = 64}, unit, strlen(unit));
}

const FrType *fr_record_type(void *dtype, const char *name, int64_t size, unsigned alignment)
{
    FrType type = {
        .kind = FR_RECORD, .object = dtype, .value = size, .bits = (uint8_t)(alignment * 8)};
    return intern_with_text(&type, name, strlen(name));
}

const FrType *fr_fixed_text_type(void *dtype, const char *name, int64_t size, bool is_unicode)
{
    FrType type = {.kind = FR_RECORD, .object = dtype, .value = size, .decays = is_unicode};
    type.item = is_unicode ? fr_uint32 : fr_uint8;
    type.bits = type.item->bits;
    return intern_with_text(&type, name, strlen(name));
}

const FrType *fr_record_with(const FrType *record, bool is_readonly, bool is_unaligned)
{
    if (fr_is_fixed_text(record))
        return record;
    FrType type = *record;
    type.is_readonly = is_readonly;
    type.is_unaligned = is_unaligned;
    return fr_intern_type(&type);
}

const FrType *fr_item_of(const FrType *array)
{
    if (array->item->kind != FR_RECORD)
        return array->item;
    return fr_record_with(array->item, array->is_readonly, array->is_unaligned);
}

const FrType *fr_slice_type(bool has_step)
{
    return fr_intern_type(&(FrType){.kind = FR_SLICE, .has_step = has_step});
}

const FrType *fr_range_type(const FrType *item, bool is_prange)
{
    return fr_intern_type(&(FrType){.kind = FR_RANGE, .item = item->plain, .is_prange = is_prange});
}

const FrType *fr_list_type(const FrType *item)
{
    return fr_intern_type(&(FrType){.kind = FR_LIST, .item = item->plain});
}

const FrType *fr_shared_list_type(const FrType *item)
{
    return fr_intern_type(&(FrType){.kind = FR_LIST, .item = item->plain, .is_shared = true});
}

const FrType *fr_table_type(FrKind kind, const FrType *item)
{
    return fr_intern_type(&(FrType){.kind = kind, .item = item->plain});
}

const FrType *fr_open_type(int64_t number)
{
    return fr_intern_type(&(FrType){.kind = FR_OPEN, .value = number});
}

const FrType *fr_dtype_type(const FrType *item)
{
    return fr_intern_type(&(FrType){.kind = FR_DTYPE, .item = item->plain});
}

const FrType *fr_number_class_type(const FrType *item)
{
    return fr_intern_type(&(FrType){.kind = FR_NUMBER_CLASS, .item = item->plain});
}

const FrType *fr_object_type(FrObjectKind kind, void *object, const char *name)
{
    FrType type = {.kind = FR_OBJECT, .object_kind = kind, .object = object};
    return intern_with_text(&type, name, strlen(name));
}

const FrType *fr_type_reference(void *object, const FrType *item)
{
    FrType type = {
        .kind = FR_OBJECT, .object_kind = FR_OBJECT_TYPE, .object = object, .item = item};
    return intern_with_text(&type, "type", strlen("type"));
}

const FrType *fr_defined_type(void *definition, const char *name, const FrType *fields, bool decays)
{
    FrType type = {
        .kind = FR_DEFINED, .object = definition, .item = fields->plain, .decays = decays};
    return intern_with_text(&type, name, strlen(name));
}

const FrType *fr_tuple_class_type(void *object, const char *name, const char *const *fields,
                                  uint32_t count)
{
    FrType type = {
        .kind = FR_OBJECT,
        .object_kind = FR_OBJECT_TUPLE_CLASS,
        .object = object,
        .count = count,
        .fields = fields,
    };
    return intern_with_text(&type, name, strlen(name));
}

const FrType *fr_address_type(const FrType *item, bool is_of_array)
{
    FrType type = {.kind = FR_ADDRESS, .item = item ? item->plain : NULL, .bits = 64};
    return is_of_array ? intern_with_text(&type, "ctypes", strlen("ctypes"))
                       : fr_intern_type(&type);
}

const FrType *fr_function_type(const FrType *result_and_params)
{
    return fr_intern_type(&(FrType){.kind = FR_FUNCTION, .item = result_and_params});
}

const FrType *fr_choice_type(const FrType *functions)
{
    return fr_intern_type(&(FrType){.kind = FR_CHOICE, .item = functions});
}

const FrType *fr_method_type(const FrType *receiver, const char *name)
{
    return intern_with_text(&(FrType){.kind = FR_METHOD, .item = receiver}, name, strlen(name));
}

const FrType *fr_iterator_type(const char *name, const FrType *sources)
{
    return intern_with_text(&(FrType){.kind = FR_ITERATOR, .item = sources}, name, strlen(name));
}

const FrType *fr_generator_type(const FrType *item)
{
    return fr_intern_type(&(FrType){.kind = FR_GENERATOR, .item = item->plain});
}

const FrType *fr_caught_type(void)
{
    return fr_intern_type(&(FrType){.kind = FR_CAUGHT});
}

const FrType *fr_exception_type(const FrType *exception_class, const FrType *arguments)
{
    return fr_intern_type(&(FrType){
        .kind = FR_EXCEPTION,
        .object = exception_class->object,
        .text = exception_class->text,
        .text_size = exception_class->text_size,
        .item = arguments,
    });
}
