/* The types that exist before any is interned. */
#include "types/type.h"

static const bool no_extents[] = {false, false};
static const uint32_t slots_in_order[] = {0, 1, 2};

#define DEFINE(id, spelling, ...) \
    static const FrType id##_type = { \
        .name = spelling, .plain = &id##_type, .record_slots = slots_in_order, __VA_ARGS__}; \
    const FrType *const fr_##id = &id##_type

#define PARTS(...) \
    .parts = (const FrType *const[]){__VA_ARGS__}, \
    .nparts = FR_COUNT(((const FrType *const[]){__VA_ARGS__}))

#define MACHINE(id, spelling, ...) \
    DEFINE(id, spelling, .parts = &fr_##id, .nparts = 1, .is_extent = no_extents, __VA_ARGS__)

#define COMPLEX(id, width, real) \
    DEFINE(id, #id, .kind = FR_COMPLEX, .bits = (width), .item = (real), PARTS(real, real), \
           .is_extent = no_extents)

#define EMPTY(id, spelling, which) \
    DEFINE(id, spelling, .kind = (which), .parts = &fr_##id, .is_extent = no_extents)

/* <stdbool.h> makes `bool` a macro, which would expand on its way through MACHINE. */
DEFINE(bool, "bool", .kind = FR_BOOL, .bits = 8, .parts = &fr_bool, .nparts = 1,
       .is_extent = no_extents);
MACHINE(int8, "int8", .kind = FR_INT, .bits = 8, .is_signed = true);
MACHINE(int16, "int16", .kind = FR_INT, .bits = 16, .is_signed = true);
MACHINE(int32, "int32", .kind = FR_INT, .bits = 32, .is_signed = true);
MACHINE(int64, "int64", .kind = FR_INT, .bits = 64, .is_signed = true);
MACHINE(uint8, "uint8", .kind = FR_INT, .bits = 8);
MACHINE(uint16, "uint16", .kind = FR_INT, .bits = 16);
MACHINE(uint32, "uint32", .kind = FR_INT, .bits = 32);
MACHINE(uint64, "uint64", .kind = FR_INT, .bits = 64);
MACHINE(float32, "float32", .kind = FR_FLOAT, .bits = 32);
MACHINE(float64, "float64", .kind = FR_FLOAT, .bits = 64);
MACHINE(pointer, "pointer", .kind = FR_POINTER, .bits = 64);
MACHINE(owner, "owner", .kind = FR_OWNER, .bits = 64, .nowners = 1);
COMPLEX(complex64, 64, &float32_type);
COMPLEX(complex128, 128, &float64_type);
EMPTY(none, "none", FR_NONE);
EMPTY(ellipsis, "...", FR_ELLIPSIS);
EMPTY(void, "void", FR_VOID);
DEFINE(string, "unicode_type", .kind = FR_STRING, PARTS(&owner_type, &pointer_type, &int64_type),
       .nowners = 1, .is_extent = (const bool[]){false, false, true});
DEFINE(rng, "NumPyRandomGeneratorType", .kind = FR_RNG, PARTS(&owner_type, &pointer_type),
       .nowners = 1, .is_extent = no_extents);

#define WEAK(id, spelling, ...) \
    const FrType *const fr_weak_##id = &(const FrType) \
    { \
        .name = "weak(" spelling ")", .is_weak = true, .plain = &id##_type, \
        .record_slots = slots_in_order, .is_extent = no_extents, __VA_ARGS__ \
    }

WEAK(bool, "bool", .kind = FR_BOOL, .bits = 8, PARTS(&bool_type));
WEAK(int64, "int64", .kind = FR_INT, .bits = 64, .is_signed = true, PARTS(&int64_type));
WEAK(float64, "float64", .kind = FR_FLOAT, .bits = 64, PARTS(&float64_type));
WEAK(complex128, "complex128", .kind = FR_COMPLEX, .bits = 128, .item = &float64_type,
     PARTS(&float64_type, &float64_type));

const FrType *fr_int_type(unsigned bits, bool is_signed)
{
    switch (bits) {
    case 8:
        return is_signed ? fr_int8 : fr_uint8;
    case 16:
        return is_signed ? fr_int16 : fr_uint16;
    case 32:
        return is_signed ? fr_int32 : fr_uint32;
    default:
        return is_signed ? fr_int64 : fr_uint64;
    }
}

const FrType *fr_complex_type(const FrType *real)
{
    return real == fr_float32 ? fr_complex64 : fr_complex128;
}
