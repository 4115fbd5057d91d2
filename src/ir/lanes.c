#include "ir/lanes.h"

#define LANES(id, which, width, sign) \
    {.kind = (which), .bits = (width), .is_signed = (sign), .count = FR_LANES, .name = id " lanes"}

static const FrType lanes_types[] = {
    LANES("bool", FR_BOOL, 8, false),      LANES("int8", FR_INT, 8, true),
    LANES("int16", FR_INT, 16, true),      LANES("int32", FR_INT, 32, true),
    LANES("int64", FR_INT, 64, true),      LANES("uint8", FR_INT, 8, false),
    LANES("uint16", FR_INT, 16, false),    LANES("uint32", FR_INT, 32, false),
    LANES("uint64", FR_INT, 64, false),    LANES("float32", FR_FLOAT, 32, false),
    LANES("float64", FR_FLOAT, 64, false),
};

const FrType *fr_lanes_type(const FrType *item)
{
    const FrType *type = lanes_types;
    while (type->kind != item->kind || type->bits != item->bits ||
           type->is_signed != item->is_signed)
        type++;
    return type;
}

const FrType *fr_lane_type(const FrType *type)
{
    if (!fr_has_lanes(type))
        return type;
    if (type->kind == FR_INT)
        return fr_int_type(type->bits, type->is_signed);
    return type->kind == FR_BOOL ? fr_bool : type->bits == 32 ? fr_float32 : fr_float64;
}
