/* The table of types, and their constructors. */
#include "types/type.h"

#include <string.h>

#include "base/map.h"
#include "base/vec.h"
#include "types/derive.h"

static FrArena store;
static FrMap types, sequences;

/* Texts and arrays are interned first, so their addresses stand for their contents. */
typedef struct {
    uint64_t traits;
    int64_t value;
    const void *object, *text, *members, *fields;
} Key;

/* The one lasting copy of these bytes, followed by NUL. */
static const void *intern_bytes(const void *data, size_t size)
{
    FrMapValue *slot = fr_map_slot(&store, &sequences, size ? data : "", size);
    if (!slot->pointer) {
        void *copy = fr_alloc(&store, size + 1);
        if (size)
            memcpy(copy, data, size);
        slot->pointer = copy;
    }
    return slot->pointer;
}

static Key key_of(const FrType *type)
{
    uint64_t flags = (unsigned)type->has_step | (unsigned)type->is_prange << 1U |
                     (unsigned)type->is_readonly << 2U | (unsigned)type->is_unaligned << 3U |
                     (unsigned)type->is_shared << 4U | (unsigned)type->decays << 5U;
    return (Key){
        .traits = (uint64_t)type->kind | (uint64_t)type->ndim << 8U |
                  (uint64_t)type->layout << 16U | (uint64_t)type->object_kind << 24U | flags << 32U,
        .value = type->value,
        .object = type->object,
        .text = type->text,
        .members = type->items ? (const void *)type->items : type->item,
        .fields = type->fields,
    };
}

static const FrType *intern(const FrType *definition);

/* Calls type their tuple arguments each time, so the latest tuples are found without the table. */
static const FrType **recent_tuple(const FrType *const *items, uint32_t count)
{
    enum { BITS = 8 };
    static const FrType *recent[1U << BITS];
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++)
        hash = (hash ^ (uintptr_t)items[i]) * 0x9e3779b97f4a7c15U;
    return &recent[hash >> (64U - BITS)];
}

static bool is_tuple_like(const FrType *tuple, const FrType *model, const FrType *const *items)
{
    bool is_same = tuple->count == model->count && tuple->object == model->object &&
                   tuple->text == model->text && tuple->fields == model->fields;
    for (uint32_t i = 0; is_same && i < tuple->count; i++)
        is_same = tuple->items[i] == items[i];
    return is_same;
}

const FrType *fr_tuple_like(const FrType *model, const FrType *const *items)
{
    const FrType **recent = recent_tuple(items, model->count);
    if (!*recent || !is_tuple_like(*recent, model, items)) {
        FrType tuple = *model;
        tuple.items = intern_bytes(items, model->count * sizeof(const FrType *));
        *recent = intern(&tuple);
    }
    return *recent;
}

static const FrType *plain_tuple(const FrType *tuple)
{
    bool has_literals = false;
    for (uint32_t i = 0; i < tuple->count; i++)
        has_literals |= tuple->items[i] != tuple->items[i]->plain;
    if (!has_literals)
        return tuple;

    const FrType **items = FR_NEW(&store, const FrType *, tuple->count);
    for (uint32_t i = 0; i < tuple->count; i++)
        items[i] = tuple->items[i]->plain;
    return fr_tuple_like(tuple, items);
}

static bool holds_shared(const FrType *type)
{
    bool holds = type->is_shared || type->kind == FR_DICT || type->kind == FR_GENERATOR ||
                 (type->item && type->item->holds_shared);
    for (uint32_t i = 0; type->items && i < type->count; i++)
        holds |= type->items[i]->holds_shared;
    return holds && type->kind != FR_OBJECT && type->kind != FR_FUNCTION;
}

/* They last as the type does, since a string may be stored where it outlives the code. */
static void decode_points(FrType *literal)
{
    uint32_t *points = FR_NEW(&store, uint32_t, literal->text_size + 1);
    for (uint32_t i = 0; i < literal->text_size; i++) {
        uint32_t byte = (unsigned char)literal->text[i];
        unsigned leading_ones = (unsigned)__builtin_clz(~(byte << 24));
        uint32_t bits = byte & (0xffU >> leading_ones);
        if (leading_ones == 1)
            points[literal->npoints - 1] = points[literal->npoints - 1] << 6 | bits;
        else
            points[literal->npoints++] = bits;
    }
    literal->points = points;
}

static bool is_open(const FrType *type)
{
    bool is_so = type->kind == FR_OPEN || (type->item && type->item->is_open);
    for (uint32_t i = 0; type->items && i < type->count; i++)
        is_so |= type->items[i]->is_open;
    return is_so;
}

static void measure(FrType *type)
{
    bool holds_item = type->item && type->kind != FR_ARRAY && type->kind != FR_OBJECT;
    uint32_t count = type->items ? type->count : holds_item;
    uint64_t nvalues = 0;
    type->depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        const FrType *item = type->items ? type->items[i] : type->item;
        nvalues += fr_values_in(item);
        type->depth = item->depth >= type->depth ? item->depth + 1 : type->depth;
    }
    type->nvalues = nvalues < UINT32_MAX ? (uint32_t)nvalues : UINT32_MAX;
}

static const FrType *intern(const FrType *definition)
{
    Key key = key_of(definition);
    const FrType *known = fr_map_get(&types, &key, sizeof key).constant;
    if (known)
        return known;

    /* It enters the table last, so running out of memory leaves nothing half made there. */
    FrType *type = fr_copy(&store, definition, sizeof *type);
    if (!type->is_literal)
        type->plain = type->kind == FR_TUPLE ? plain_tuple(type) : type;
    type->name = fr_spell_type(&store, type);
    if (type->kind == FR_STRING)
        decode_points(type);
    type->holds_shared = holds_shared(type);
    type->is_open = is_open(type);
    measure(type);
    fr_lay_out_parts(&store, type);
    fr_map_slot(&store, &types, &key, sizeof key)->constant = type;
    return type;
}

static const FrType *intern_with_text(FrType *definition, const char *text, size_t size)
{
    definition->text = intern_bytes(text, size);
    definition->text_size = (uint32_t)size;
    return intern(definition);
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
    return intern(&literal);
}

const FrType *fr_bool_literal(bool value)
{
    FrType literal = literal_of(fr_bool, value);
    return intern(&literal);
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
    return intern(&(FrType){.kind = FR_OPTIONAL, .item = item->plain});
}

const FrType *fr_tuple_type(const FrType *const *items, uint32_t count)
{
    return fr_tuple_like(&(FrType){.kind = FR_TUPLE, .count = count}, items);
}

const FrType *fr_unituple_type(const FrType *item, uint32_t count)
{
    /* Remembered apart, so that the items are spelled out only once. */
    static FrMap unituples;
    const uint64_t key[] = {(uintptr_t)item, count};
    FrMapValue *slot = fr_map_slot(&store, &unituples, key, sizeof key);
    if (!slot->constant) {
        const FrType **items = FR_NEW(&store, const FrType *, count);
        for (uint32_t i = 0; i < count; i++)
            items[i] = item;
        slot->constant = fr_tuple_type(items, count);
    }
    return slot->constant;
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
    return intern(&(FrType){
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
    return intern(&type);
}

const FrType *fr_item_of(const FrType *array)
{
    if (array->item->kind != FR_RECORD)
        return array->item;
    return fr_record_with(array->item, array->is_readonly, array->is_unaligned);
}

const FrType *fr_slice_type(bool has_step)
{
    return intern(&(FrType){.kind = FR_SLICE, .has_step = has_step});
}

const FrType *fr_range_type(const FrType *item, bool is_prange)
{
    return intern(&(FrType){.kind = FR_RANGE, .item = item->plain, .is_prange = is_prange});
}

const FrType *fr_list_type(const FrType *item)
{
    return intern(&(FrType){.kind = FR_LIST, .item = item->plain});
}

const FrType *fr_shared_list_type(const FrType *item)
{
    return intern(&(FrType){.kind = FR_LIST, .item = item->plain, .is_shared = true});
}

const FrType *fr_table_type(FrKind kind, const FrType *item)
{
    return intern(&(FrType){.kind = kind, .item = item->plain});
}

const FrType *fr_open_type(int64_t number)
{
    return intern(&(FrType){.kind = FR_OPEN, .value = number});
}

const FrType *fr_dtype_type(const FrType *item)
{
    return intern(&(FrType){.kind = FR_DTYPE, .item = item->plain});
}

const FrType *fr_number_class_type(const FrType *item)
{
    return intern(&(FrType){.kind = FR_NUMBER_CLASS, .item = item->plain});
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

/* Interns the names one at a time, and then the array of them. */
static const char *const *intern_fields(const char *const *fields, uint32_t count)
{
    /* Kept between calls, since the store never gives memory back. */
    static FR_VEC(const char *) names;
    names.n = 0;
    for (uint32_t i = 0; i < count; i++)
        FR_PUSH(&store, names, intern_bytes(fields[i], strlen(fields[i])));
    return intern_bytes(names.at, count * sizeof(const char *));
}

const FrType *fr_tuple_class_type(void *object, const char *name, const char *const *fields,
                                  uint32_t count)
{
    FrType type = {
        .kind = FR_OBJECT,
        .object_kind = FR_OBJECT_TUPLE_CLASS,
        .object = object,
        .count = count,
        .fields = intern_fields(fields, count),
    };
    return intern_with_text(&type, name, strlen(name));
}

const FrType *fr_address_type(const FrType *item, bool is_of_array)
{
    FrType type = {.kind = FR_ADDRESS, .item = item ? item->plain : NULL, .bits = 64};
    return is_of_array ? intern_with_text(&type, "ctypes", strlen("ctypes")) : intern(&type);
}

const FrType *fr_function_type(const FrType *result_and_params)
{
    return intern(&(FrType){.kind = FR_FUNCTION, .item = result_and_params});
}

const FrType *fr_choice_type(const FrType *functions)
{
    return intern(&(FrType){.kind = FR_CHOICE, .item = functions});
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
    return intern(&(FrType){.kind = FR_GENERATOR, .item = item->plain});
}

const FrType *fr_caught_type(void)
{
    return intern(&(FrType){.kind = FR_CAUGHT});
}

const FrType *fr_exception_type(const FrType *exception_class, const FrType *arguments)
{
    return intern(&(FrType){
        .kind = FR_EXCEPTION,
        .object = exception_class->object,
        .text = exception_class->text,
        .text_size = exception_class->text_size,
        .item = arguments,
    });
}
