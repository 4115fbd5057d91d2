/* Interned types: equal types are the same pointer. lifetime.h says how long they last.
 * Constructors need fr_guarded, and the GIL stands for a lock on the table.
 *
 * A value is a flat list of machine scalars, its parts. Each kind lists them below. */
#pragma once

#include "base/arena.h"

enum { FR_MAX_RANK = 32, FR_MAX_TUPLE_LENGTH = 1000, FR_MAX_TYPE_VALUES = 16384 };

typedef enum {
    FR_BOOL,
    FR_INT,
    FR_FLOAT,
    FR_COMPLEX,      /* real, imaginary; `item` is their type */
    FR_NONE,         /* no parts */
    FR_ELLIPSIS,     /* no parts */
    FR_OPTIONAL,     /* bool present, then the parts of `item`, zero when absent */
    FR_TUPLE,        /* the parts of each of `items`; a namedtuple has `object`, `text`, `fields` */
    FR_ARRAY,        /* owner, data pointer, int64 shape[ndim], int64 strides[ndim] in bytes */
    FR_SLICE,        /* int64 start, stop, step (1 if absent), bool has_start, has_stop */
    FR_RANGE,        /* int64 start, stop, step; yields `item` */
    FR_STRING,       /* owner, pointer to UCS-4, int64 length; a literal has no parts */
    FR_LIST,         /* owner, which is an FrList of `item` */
    FR_DICT,         /* owner, which is an FrTable; `item` is the tuple of a key and a value */
    FR_SET,          /* owner, which is an FrTable of `item` */
    FR_DTYPE,        /* np.dtype(item); no parts */
    FR_NUMBER_CLASS, /* np.float32, ferrule.int8 and so on, for `item`; no parts */
    FR_OBJECT,       /* a function, class or module, known at compile time; no parts */
    FR_METHOD,       /* `text` bound to a value of type `item`; that value's parts */
    FR_ITERATOR,     /* `text` ("enumerate", "zip") over the tuple `item`; that tuple's parts */
    FR_EXCEPTION,    /* the class `object` called with the tuple `item`; that tuple's parts */
    FR_CAUGHT,       /* an exception that was caught: owner, pointer to its FrFault */
    FR_GENERATOR,    /* owner, which is an FrGenerator that yields `item`; void until known */
    FR_DATETIME,     /* int64 ticks; `text` is the unit, as "ns" or "5s", or "" for none */
    FR_TIMEDELTA,
    /* Owner, pointer: it refers to its bytes. `object` is the dtype, `value` its size, and `bits`
     * its alignment. An item of an array of strings or of bytes is one too, and its `item` is the
     * type of a character. */
    FR_RECORD,
    FR_RNG, /* an np.random.Generator: owner, pointer to its bitgen_t */
    /* Defined in Python by `object` and named `text`: the parts of the tuple `item`. */
    FR_DEFINED,
    FR_OPEN, /* only during inference: the `value`th type that later use is to decide; no parts */
    /* Owner, which may be null, and pointer. `item` is NULL for void *. `text` is set for what an
     * array's `ctypes` gives. */
    FR_ADDRESS,
    /* A function that is known at run time; see FrCallablePart. `item` is the tuple of its result
     * and its parameters. */
    FR_FUNCTION,
    FR_CHOICE, /* one of the functions in the tuple `item`: int64 position */
    /* Only below the typed IR: */
    FR_VOID,
    FR_POINTER,
    FR_OWNER, /* a counted FrOwner *, or null */
} FrKind;

typedef enum { FR_LAYOUT_C = 'C', FR_LAYOUT_F = 'F', FR_LAYOUT_ANY = 'A' } FrLayout;

typedef enum {
    FR_OBJECT_FUNCTION, /* a dispatcher, a ufunc or any other callable */
    FR_OBJECT_MODULE,
    FR_OBJECT_CLASS,
    FR_OBJECT_EXCEPTION_CLASS,
    FR_OBJECT_TUPLE_CLASS, /* a namedtuple class; has `fields` */
    FR_OBJECT_DTYPE,       /* one whose items are not supported; it can still be passed along */
    FR_OBJECT_TYPE,        /* one of our type objects, for `item` */
} FrObjectKind;

typedef enum {
    FR_FUNCTION_OWNER,
    FR_FUNCTION_OBJECT,  /* the host's */
    FR_FUNCTION_ENTRY,   /* code under the internal convention, which may fail; or null */
    FR_FUNCTION_C_ENTRY, /* code under C's convention, for when there is no other */
} FrCallablePart;

typedef struct FrType FrType;
struct FrType {
    FrKind kind;
    uint8_t bits; /* numbers; 8 for bool, 64 for pointers */
    bool is_signed;
    bool is_literal; /* bool and int64 hold `value`; a string holds `text` */
    bool is_weak;    /* see weak.h */
    bool has_step;   /* slices */
    bool is_prange;
    bool decays;    /* it is taken for its fr_decayed type where it does not fit */
    bool is_shared; /* a list that Python gets by reference, not as a copy */
    bool is_readonly, is_unaligned;
    uint8_t ndim;
    FrLayout layout; /* C for rank 0, and never F for rank 1 */
    FrObjectKind object_kind;
    int64_t value;
    /* The host's handle. It is not kept alive here: whoever stores the type keeps the object. */
    void *object;
    /* UTF-8. For an FR_OBJECT, a canonical name such as "numpy.sum", "builtins.len", "math.sin",
     * "operator.add", "ferrule.prange" or "ferrule._intrinsics.view". Anything that is not from
     * those modules has a name without a dot. */
    const char *text;
    uint32_t text_size;
    uint32_t count; /* of items and of fields */
    const FrType *item;
    const FrType *const *items;
    const char *const *fields;
    const FrType *tuple_class; /* a namedtuple's */

    /* Derived when interned. */
    const char *name;       /* as Numba prints it: "array(float32, 1d, A)", "Literal[int](0)" */
    const FrType *plain;    /* without literals or weakness, in tuples too */
    bool holds_shared;      /* so what is stored in such a value may outlive a call */
    const uint32_t *points; /* a string literal's, and then a zero */
    uint32_t npoints;
    bool is_counted;  /* see lifetime.h */
    bool is_open;     /* it is, or has inside it, an FR_OPEN */
    uint32_t depth;   /* of tuples and containers; 0 for a number or an array */
    uint32_t nvalues; /* in its tuples and containers' items, at any depth; it saturates */
    uint32_t nparts, nowners;
    const FrType *const *parts;
    const bool *is_extent; /* for each part: an array's dimension or a string's length */
    /* In a list's record, part i is in slot record_slots[i]: owners come first. */
    const uint32_t *record_slots;
};

typedef const FrType *const FrFixedType;
extern FrFixedType fr_bool, fr_int8, fr_int16, fr_int32, fr_int64, fr_uint8, fr_uint16, fr_uint32,
    fr_uint64, fr_float32, fr_float64, fr_complex64, fr_complex128, fr_none, fr_ellipsis, fr_string,
    fr_rng, fr_void, fr_pointer, fr_owner;
extern FrFixedType fr_weak_bool, fr_weak_int64, fr_weak_float64, fr_weak_complex128;

const FrType *fr_int_type(unsigned bits, bool is_signed);
const FrType *fr_complex_type(const FrType *real);
const FrType *fr_int_literal(int64_t value);
const FrType *fr_bool_literal(bool value);
const FrType *fr_string_literal(const char *utf8, size_t size);
const FrType *fr_optional_type(const FrType *item); /* none and optionals stay as they are */
const FrType *fr_tuple_type(const FrType *const *items, uint32_t count);
const FrType *fr_unituple_type(const FrType *item, uint32_t count);
const FrType *fr_namedtuple_type(const FrType *tuple_class, const FrType *const *items);
/* A tuple of the same length and class as `model`, with other items. */
const FrType *fr_tuple_like(const FrType *model, const FrType *const *items);
const FrType *fr_array_type(const FrType *item, unsigned ndim, FrLayout layout, bool is_readonly,
                            bool is_unaligned);
const FrType *fr_time_type(FrKind kind, const char *unit);
const FrType *fr_record_type(void *dtype, const char *name, int64_t size, unsigned alignment);
const FrType *fr_fixed_text_type(void *dtype, const char *name, int64_t size, bool is_unicode);
/* What indexing the array gives: a record is read-only or unaligned if its array is. */
const FrType *fr_item_of(const FrType *array);
const FrType *fr_record_with(const FrType *record, bool is_readonly, bool is_unaligned);
const FrType *fr_slice_type(bool has_step);
const FrType *fr_range_type(const FrType *item, bool is_prange);
const FrType *fr_list_type(const FrType *item);
const FrType *fr_shared_list_type(const FrType *item);
const FrType *fr_table_type(FrKind kind, const FrType *item);
enum { FR_OF_EMPTY_ARGUMENT = -1 }; /* the number of the item type of any empty Python list */
const FrType *fr_open_type(int64_t number);
const FrType *fr_dtype_type(const FrType *item);
const FrType *fr_number_class_type(const FrType *item);
const FrType *fr_object_type(FrObjectKind kind, void *object, const char *name);
const FrType *fr_type_reference(void *object, const FrType *item);
const FrType *fr_defined_type(void *definition, const char *name, const FrType *fields,
                              bool decays);
const FrType *fr_tuple_class_type(void *object, const char *name, const char *const *fields,
                                  uint32_t count);
const FrType *fr_address_type(const FrType *item, bool is_of_array);
const FrType *fr_function_type(const FrType *result_and_params);
const FrType *fr_choice_type(const FrType *functions);
const FrType *fr_method_type(const FrType *receiver, const char *name);
const FrType *fr_iterator_type(const char *name, const FrType *sources);
const FrType *fr_caught_type(void);
const FrType *fr_generator_type(const FrType *item);
const FrType *fr_exception_type(const FrType *exception_class, const FrType *arguments);

/* What it adds to the `nvalues` of a tuple that holds it. */
static inline uint32_t fr_values_in(const FrType *item)
{
    return item->nvalues ? item->nvalues : 1;
}

static inline bool fr_is_integral(const FrType *type)
{
    return type->kind == FR_BOOL || type->kind == FR_INT;
}

static inline bool fr_is_real(const FrType *type)
{
    return fr_is_integral(type) || type->kind == FR_FLOAT;
}

static inline bool fr_is_number(const FrType *type)
{
    return fr_is_real(type) || type->kind == FR_COMPLEX;
}

/* A function that is known at compile time, or a choice among such. */
static inline bool fr_is_known_function(const FrType *type)
{
    return type->kind == FR_CHOICE ||
           (type->kind == FR_OBJECT && type->object_kind == FR_OBJECT_FUNCTION);
}

static inline bool fr_is_time(const FrType *type)
{
    return type->kind == FR_DATETIME || type->kind == FR_TIMEDELTA;
}

static inline bool fr_is_fixed_text(const FrType *type)
{
    return type->kind == FR_RECORD && type->item;
}

/* A defined type's only field, or the string that an array's item holds. */
static inline const FrType *fr_decayed(const FrType *type)
{
    return !type->decays ? type : fr_is_fixed_text(type) ? fr_string : type->item->items[0];
}

/* Can an array hold it? */
static inline bool fr_is_item(const FrType *type)
{
    return fr_is_number(type) || fr_is_time(type) || type->kind == FR_RECORD;
}

/* Bytes in memory of an array's item or a pointer. */
static inline int64_t fr_size_of(const FrType *type)
{
    return type->kind == FR_RECORD ? type->value : type->bits / 8;
}

static inline int64_t fr_alignment_of(const FrType *item)
{
    return (item->kind == FR_COMPLEX ? item->item : item)->bits / 8;
}
