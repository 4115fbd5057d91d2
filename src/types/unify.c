#include "types/unify.h"

#include "base/hold.h"
#include "base/vec.h"
#include <string.h>

static unsigned larger(unsigned a, unsigned b)
{
    return a > b ? a : b;
}

static const FrType *promote_integers(const FrType *a, const FrType *b)
{
    if (a->is_signed == b->is_signed)
        return fr_int_type(larger(a->bits, b->bits), a->is_signed);
    const FrType *with_sign = a->is_signed ? a : b, *without = a->is_signed ? b : a;
    if (without == fr_uint64 && with_sign->is_literal && with_sign->value >= 0)
        return fr_uint64;
    unsigned bits = larger(with_sign->bits, 2U * without->bits);
    return fr_int_type(bits > 64 ? 64 : bits, true);
}

static bool needs_double_precision(const FrType *number)
{
    return number->kind == FR_INT ? number->bits > 16 : number->parts[0] == fr_float64;
}

const FrType *fr_promote(const FrType *a, const FrType *b)
{
    if (!fr_is_number(a) || !fr_is_number(b))
        return NULL;
    if (a->kind == FR_BOOL)
        return b->plain;
    if (b->kind == FR_BOOL)
        return a->plain;
    if (a->kind == FR_INT && b->kind == FR_INT)
        return promote_integers(a, b);
    const FrType *real =
        needs_double_precision(a) || needs_double_precision(b) ? fr_float64 : fr_float32;
    return a->kind == FR_COMPLEX || b->kind == FR_COMPLEX ? fr_complex_type(real) : real;
}

static bool may_be_none(const FrType *type)
{
    return type->kind == FR_NONE || type->kind == FR_OPTIONAL;
}

static const FrType *when_present(const FrType *type)
{
    return type->kind == FR_OPTIONAL ? type->item : type;
}

static const FrType *unify_optionals(const FrType *a, const FrType *b)
{
    if (a->kind == FR_NONE || b->kind == FR_NONE)
        return fr_optional_type(a->kind == FR_NONE ? b : a);
    const FrType *item = fr_unify(when_present(a), when_present(b));
    return item ? fr_optional_type(item) : NULL;
}

static bool tuples_match(const FrType *a, const FrType *b)
{
    return a->count == b->count && a->object == b->object && a->fields == b->fields;
}

const FrType *fr_unify_items(const FrType *a, const FrType *b, FrUnifier *unify)
{
    if (!tuples_match(a, b))
        return NULL;
    const FrType *few[FR_MAX_RANK];
    FR_LOCAL_ARENA(scratch);
    const FrType **items =
        a->count <= FR_COUNT(few) ? few : FR_NEW(&scratch, const FrType *, a->count);

    bool unifies = true;
    for (uint32_t i = 0; unifies && i < a->count; i++) {
        items[i] = unify(a->items[i], b->items[i]);
        unifies = items[i] != NULL;
    }
    return unifies ? fr_tuple_like(a, items) : NULL;
}

static const FrType *unify_arrays(const FrType *a, const FrType *b)
{
    if (a->item != b->item || a->ndim != b->ndim)
        return NULL;
    return fr_array_type(a->item, a->ndim, a->layout == b->layout ? a->layout : FR_LAYOUT_ANY,
                         a->is_readonly || b->is_readonly, a->is_unaligned || b->is_unaligned);
}

/* "DictType[int64,undefined]" is of the family "DictType". */
static bool are_of_one_family(const FrType *a, const FrType *b)
{
    size_t size = strcspn(a->text, "[(<");
    return size == strcspn(b->text, "[(<") && strncmp(a->text, b->text, size) == 0;
}

bool fr_may_become(const FrType *a, const FrType *b)
{
    if (a == b || a->kind == FR_OPEN || b->kind == FR_OPEN)
        return true;
    if (!(a->is_open || b->is_open) || a->kind != b->kind || a->is_shared != b->is_shared)
        return false;
    if (a->kind != FR_TUPLE)
        return a->item && b->item && (a->kind != FR_DEFINED || are_of_one_family(a, b)) &&
               fr_may_become(a->item, b->item);
    bool may = tuples_match(a, b);
    for (uint32_t i = 0; may && i < a->count; i++)
        may = fr_may_become(a->items[i], b->items[i]);
    return may;
}

/* Containers are mutable, so their items never convert; only what is still open can give way. */
static const FrType *unify_containers(const FrType *a, const FrType *b)
{
    return !fr_may_become(a, b) ? NULL : b->is_open ? a : b;
}

const FrType *fr_functions_in(const FrType *known)
{
    return known->kind == FR_CHOICE ? known->item : fr_tuple_type(&known, 1);
}

uint32_t fr_position_among(const FrType *tuple, const FrType *item)
{
    uint32_t position = 0;
    while (position < tuple->count && tuple->items[position] != item)
        position++;
    return position;
}

/* The order is that of first appearance, so that it is the same in every process. */
static const FrType *unify_known_functions(const FrType *a, const FrType *b)
{
    const FrType *first = fr_functions_in(a), *second = fr_functions_in(b);
    FR_LOCAL_ARENA(scratch);
    FR_VEC(const FrType *) all = {0};
    for (uint32_t i = 0; i < first->count; i++)
        FR_PUSH(&scratch, all, first->items[i]);
    for (uint32_t i = 0; i < second->count; i++)
        if (fr_position_among(first, second->items[i]) == first->count)
            FR_PUSH(&scratch, all, second->items[i]);
    return fr_choice_type(fr_tuple_type(all.at, all.n));
}

static const FrType *unify_functions(const FrType *known, const FrType *other)
{
    if (fr_is_known_function(other))
        return unify_known_functions(known, other);
    return other->kind == FR_FUNCTION ? other : NULL;
}

const FrType *fr_unify(const FrType *a, const FrType *b)
{
    if (a == b)
        return a;
    if (may_be_none(a) || may_be_none(b))
        return unify_optionals(a, b);
    if (a->decays || b->decays)
        return fr_unify(fr_decayed(a), fr_decayed(b));
    if (fr_is_known_function(a) || fr_is_known_function(b))
        return fr_is_known_function(a) ? unify_functions(a, b) : unify_functions(b, a);
    if (a->kind != b->kind || fr_is_number(a))
        return fr_promote(a, b);

    switch (a->kind) {
    case FR_TUPLE:
        return fr_unify_items(a, b, fr_unify);
    case FR_ARRAY:
        return unify_arrays(a, b);
    case FR_LIST:
    case FR_DICT:
    case FR_SET:
    case FR_DEFINED:
        return unify_containers(a, b);
    case FR_DATETIME:
    case FR_TIMEDELTA:
        return !*a->text ? b : !*b->text ? a : NULL;
    case FR_RECORD:
        if (fr_is_fixed_text(a) && fr_is_fixed_text(b))
            return fr_size_of(a) > fr_size_of(b) ? a : b;
        if (a->object != b->object)
            return NULL;
        return fr_record_with(a, a->is_readonly || b->is_readonly,
                              a->is_unaligned || b->is_unaligned);
    case FR_ADDRESS:
        return a->item == b->item ? fr_address_type(a->item, false) : NULL;
    case FR_STRING:
        return fr_string;
    case FR_SLICE:
        return fr_slice_type(true);
    case FR_RANGE:
        return fr_range_type(fr_promote(a->item, b->item), a->is_prange && b->is_prange);
    default:
        return NULL;
    }
}

static FrConversion worse(FrConversion a, FrConversion b)
{
    return a > b ? a : b;
}

/* These ranks choose among declared signatures, so they are Numba's to the letter. */
static FrConversion number_conversion(const FrType *from, const FrType *to)
{
    if (from->kind == FR_COMPLEX && to->kind != FR_COMPLEX)
        return FR_NO_CONVERSION;
    if (fr_promote(from, to) != to)
        return FR_UNSAFE;
    if (from->kind == to->kind && from->is_signed == to->is_signed)
        return FR_PROMOTES;
    if (from == fr_uint64 && to == fr_int64)
        return FR_UNSAFE;
    return from == fr_uint16 && to->parts[0] == fr_float32 ? FR_UNSAFE : FR_SAFE;
}

static FrConversion optional_conversion(const FrType *from, const FrType *to)
{
    if (to->kind != FR_OPTIONAL)
        return worse(FR_SAFE, fr_conversion(from->item, to));
    if (from->kind == FR_NONE)
        return FR_PROMOTES;
    return worse(FR_PROMOTES, fr_conversion(when_present(from), to->item));
}

static FrConversion tuple_conversion(const FrType *from, const FrType *to)
{
    if (!tuples_match(from, to))
        return FR_NO_CONVERSION;
    FrConversion worst = FR_EXACT;
    for (uint32_t i = 0; i < from->count; i++)
        worst = worse(worst, fr_conversion(from->items[i], to->items[i]));
    return worst;
}

/* Anything that holds an address serves as void *, and None is the null pointer. */
static FrConversion address_conversion(const FrType *from, const FrType *to)
{
    if (to->text)
        return FR_NO_CONVERSION;
    if (from->kind == FR_ADDRESS && from->item == to->item)
        return FR_PROMOTES;
    bool is_untyped = from->kind == FR_ADDRESS || (from->kind == FR_INT && from->bits == 64);
    return from->kind == FR_NONE || (is_untyped && !to->item) ? FR_SAFE : FR_NO_CONVERSION;
}

FrConversion fr_conversion(const FrType *from, const FrType *to)
{
    if (from == to)
        return FR_EXACT;
    if (from->kind == FR_OPTIONAL || to->kind == FR_OPTIONAL)
        return optional_conversion(from, to);
    if (from->decays)
        return worse(FR_SAFE, fr_conversion(fr_decayed(from), to));
    if (from->is_weak || to->is_weak)
        return fr_conversion(from->plain, to->plain);
    if (to->is_literal)
        return FR_NO_CONVERSION;
    if (from->is_literal)
        return worse(FR_PROMOTES, fr_conversion(from->plain, to));
    if (fr_is_number(from) && fr_is_number(to))
        return number_conversion(from, to);
    if (from == fr_string && fr_is_fixed_text(to) && to->decays)
        return FR_UNSAFE;
    if (to->kind == FR_ADDRESS)
        return address_conversion(from, to);
    if (fr_is_known_function(from))
        return fr_unify(to, from) == to ? FR_SAFE : FR_NO_CONVERSION;
    if (from->kind == FR_TUPLE && to->kind == FR_TUPLE)
        return tuple_conversion(from, to);
    return from->kind == to->kind && fr_unify(from, to) == to ? FR_SAFE : FR_NO_CONVERSION;
}

bool fr_loses_kind(const FrType *from, const FrType *to)
{
    from = when_present(from);
    to = when_present(to);
    if (from->kind != FR_TUPLE || to->kind != FR_TUPLE)
        return fr_is_number(from) && fr_is_number(to) && from->kind > to->kind;
    for (uint32_t i = 0; from->count == to->count && i < from->count; i++)
        if (fr_loses_kind(from->items[i], to->items[i]))
            return true;
    return false;
}
