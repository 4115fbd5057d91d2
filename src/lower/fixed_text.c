#include "lower/fixed_text.h"

#include "lower/array.h"

bool fr_fits_as_text(const FrType *from, const FrType *to)
{
    if (!fr_is_fixed_text(to))
        return false;
    return from->kind == FR_STRING ? to->decays : fr_is_fixed_text(from) && from->item == to->item;
}

FrValue fr_fit_text(FrLowering *l, FrValue text, const FrType *type)
{
    FrBuilder *b = &l->b;
    bool is_string = text.type->kind == FR_STRING;
    if (is_string)
        text = fr_cast(l, text, fr_string);
    FrRef room = fr_i64(b, fr_size_of(type));
    FrRef size = is_string ? fr_binary_int(b, FR_OP_MUL, text.parts[2], fr_size_of(type->item))
                           : fr_i64(b, fr_size_of(text.type));
    size = fr_select(b, fr_binary(b, FR_OP_LE, size, room), size, room);
    FrArray copy = fr_allocate(l, fr_array_type(type, 0, FR_LAYOUT_C, false, false), NULL,
                               size == room ? 0 : FR_ZEROED);
    FR_EMIT(b, CALL_C, fr_pointer, .imm.text = "memmove", FR_ARGS(copy.data, text.parts[1], size));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(text.parts[0]));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(copy.owner));
    return fr_value(l, type, (FrRef[]){copy.owner, copy.data});
}

FrValue fr_string_in(FrLowering *l, FrValue item)
{
    FrBuilder *b = &l->b;
    FrRef length = FR_EMIT(b, CALL_C, fr_int64, .imm.text = "fr_text_unpadded",
                           FR_ARGS(item.parts[1], fr_i64(b, fr_size_of(item.type)),
                                   fr_i64(b, fr_size_of(item.type->item))));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(item.parts[0]));
    l->unit->escapes |= FR_BORROWS_TEXT;
    return fr_value(l, fr_string, (FrRef[]){item.parts[0], item.parts[1], length});
}
