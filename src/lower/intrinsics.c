/* The operations that the prelude is written in; _intrinsics.py describes each. */
#include "lower/array.h"
#include "lower/call.h"
#include "types/unify.h"

#include <string.h>

static const char *literal_text(FrValue value)
{
    return value.type->kind == FR_STRING && value.type->is_literal ? value.type->text : NULL;
}

static FrValue cast(FrLowering *l, const FrCall *call)
{
    FrValue x = call->args[0];
    const FrType *type = fr_named_number(call->args[1].type);
    if (!type || !fr_is_item(x.type))
        return FR_NO_VALUE;
    if (x.type->kind == FR_RECORD && x.type->object == type->object)
        return x;
    if (x.type->kind == FR_COMPLEX && type->kind != FR_COMPLEX && type != fr_bool)
        x = fr_scalar(l, x.parts[0]);
    return fr_cast(l, x, type);
}

static FrValue bitcast(FrLowering *l, const FrCall *call)
{
    const FrType *from = call->args[0].type, *to = fr_named_number(call->args[1].type);
    if (to && ((fr_is_time(from) && to == fr_int64) || (from->plain == fr_int64 && fr_is_time(to))))
        return (FrValue){to, call->args[0].parts};
    if (!to || !fr_is_real(from) || !fr_is_real(to) || from->bits != to->bits)
        return FR_NO_VALUE;
    if (fr_is_integral(from) && fr_is_integral(to))
        return fr_cast(l, call->args[0], to);
    return fr_scalar(l, FR_EMIT(&l->b, BITCAST, to, FR_ARGS(call->args[0].parts[0])));
}

static FrValue choose(FrLowering *l, const FrCall *call)
{
    const FrValue *args = call->args;
    const FrType *type = fr_unify(args[1].type, args[2].type);
    if (!type || !fr_is_real(args[0].type))
        return FR_NO_VALUE;
    FrValue if_true = fr_cast(l, args[1], type), if_false = fr_cast(l, args[2], type);
    FrValue chosen = fr_select_value(l, fr_as(l, args[0], fr_bool), if_true, if_false);
    if (type == fr_int64 && fr_inst(l->b.fn, chosen.parts[0])->op == FR_OP_SELECT)
        fr_inst(l->b.fn, chosen.parts[0])->flags |= FR_BRANCHLESS;
    return chosen;
}

static FrValue math(FrLowering *l, const FrCall *call)
{
    const char *name = literal_text(call->args[0]);
    const FrType *type = call->args[1].type->plain;
    FrRef operands[3];
    uint32_t count = call->nargs - 1;
    for (uint32_t i = 0; i < count; i++) {
        if (call->args[i + 1].type->plain != type)
            return FR_NO_VALUE;
        operands[i] = call->args[i + 1].parts[0];
    }
    for (int id = 0; name && id < FR_MATH_COUNT; id++)
        if (strcmp(fr_math_info[id].text, name) == 0 && fr_math_info[id].nargs == (int)count &&
            type->kind == (id >= FR_MATH_POPCOUNT ? FR_INT : FR_FLOAT))
            return fr_scalar(
                l, FR_EMIT(&l->b, MATH, type, .imm.i = id, .args = operands, .nargs = count));
    return FR_NO_VALUE;
}

static FrValue call_c(FrLowering *l, const FrCall *call)
{
    const char *symbol = literal_text(call->args[0]);
    const FrType *declared = call->args[1].type;
    const FrType *result = declared == fr_none ? fr_void : fr_named_number(declared);
    if (!symbol || !result || result->kind == FR_COMPLEX)
        return FR_NO_VALUE;
    FrRefs args = {0};
    for (uint32_t i = 2; i < call->nargs; i++) {
        FrValue arg = call->args[i];
        if (arg.type->kind == FR_TUPLE) {
            FrRef slots = fr_stack(&l->b, arg.type->nparts);
            fr_store_value(l, arg, fr_zero(l->b.fn, fr_owner), slots, NULL);
            FR_PUSH(l->arena, args, slots);
        } else if (arg.type->kind == FR_DICT || arg.type->kind == FR_SET) {
            FR_PUSH(l->arena, args, arg.parts[0]);
        } else if (arg.type->kind == FR_ARRAY || arg.type == fr_rng || fr_is_real(arg.type)) {
            FR_PUSH(l->arena, args, arg.parts[!fr_is_real(arg.type)]);
        } else {
            return FR_NO_VALUE;
        }
    }
    FrRef outcome =
        FR_EMIT(&l->b, CALL_C, result, .imm.text = symbol, .args = args.at, .nargs = args.n);
    for (uint32_t i = 2; i < call->nargs; i++)
        fr_for_owners(l, FR_OP_KEEP, call->args[i]);
    return result == fr_void ? fr_partless(fr_none) : fr_scalar(l, outcome);
}

static FrValue run_gufunc(FrLowering *l, const FrCall *call)
{
    const FrType *ufunc = call->args[0].type;
    if (ufunc->kind != FR_OBJECT || !fr_is_integral(call->args[1].type))
        return FR_NO_VALUE;
    FR_VEC(FrValue) items = {0};
    for (uint32_t i = 2; i < call->nargs; i++) {
        FrValue array = call->args[i];
        if (array.type->kind != FR_ARRAY)
            return FR_NO_VALUE;
        FR_PUSH(l->arena, items, fr_literal(l, fr_int_literal(array.type->ndim)));
        FR_PUSH(l->arena, items, array);
    }
    FrValue operands = fr_tuple(l, items.at, items.n);
    FrRef slots = fr_stack(&l->b, operands.type->nparts);
    fr_store_value(l, operands, fr_zero(l->b.fn, fr_owner), slots, NULL);
    FrRef outcome = FR_EMIT(&l->b, CALL_C, fr_int64, .imm.text = "fr_host_run_gufunc",
                            FR_ARGS(fr_link(l->unit, l->b.fn, ufunc->object),
                                    fr_as(l, call->args[1], fr_int64), slots));
    fr_for_owners(l, FR_OP_KEEP, operands);
    return fr_scalar(l, fr_convert(&l->b, outcome, fr_bool));
}

static FrValue require(FrLowering *l, const FrCall *call)
{
    const FrType *exception = call->args[1].type;
    const char *format = literal_text(call->args[2]);
    if (!fr_is_real(call->args[0].type) || !format || exception->kind != FR_OBJECT ||
        exception->object_kind != FR_OBJECT_EXCEPTION_CLASS)
        return FR_NO_VALUE;
    FrValue values = fr_tuple(l, call->args + 3, call->nargs - 3);
    FrFault *site = fr_new_site(l, values.type);
    site->exception_class = exception->object;
    site->format = format;
    fr_check(l, fr_as(l, call->args[0], fr_bool), site, values);
    return fr_partless(fr_none);
}

/* False unless it is a tuple of integers that an array could have. */
static bool read_integers(FrLowering *l, FrValue tuple, FrRef *integers)
{
    if (tuple.type->kind != FR_TUPLE)
        return false;
    if (tuple.type->count > FR_MAX_RANK) {
        fr_refuse(l, "an array may have at most %d dimensions", FR_MAX_RANK);
        return false;
    }
    for (uint32_t i = 0; i < tuple.type->count; i++) {
        if (!fr_is_integral(tuple.type->items[i]))
            return false;
        integers[i] = fr_as(l, fr_item(tuple, i), fr_int64);
    }
    return true;
}

static FrRef as_extent(FrLowering *l, FrRef dimension)
{
    if (fr_inst(l->b.fn, dimension)->flags & FR_EXTENT)
        return dimension;
    return fr_bounded(&l->b, dimension, fr_i64(&l->b, 0), fr_i64(&l->b, FR_MAX_EXTENT));
}

static FrValue allocate(FrLowering *l, const FrCall *call)
{
    FrBuilder *b = &l->b;
    FrRef shape[FR_MAX_RANK];
    const FrType *item = fr_named_number(call->args[1].type), *zeroed = call->args[3].type;
    const char *layout = literal_text(call->args[2]);
    if (!item || !layout || !zeroed->is_literal || !read_integers(l, call->args[0], shape))
        return FR_NO_VALUE;
    unsigned ndim = call->args[0].type->count;
    for (unsigned axis = 0; axis < ndim; axis++) {
        if (!(fr_inst(b->fn, shape[axis])->flags & FR_EXTENT))
            fr_require(
                l, fr_binary_int(b, FR_OP_LE, fr_convert(b, shape[axis], fr_uint64), FR_MAX_EXTENT),
                "ValueError", "negative dimensions are not allowed, nor any above 2**56");
        shape[axis] = as_extent(l, shape[axis]);
    }
    const FrType *type =
        fr_array_type(item, ndim, *layout == 'F' ? FR_LAYOUT_F : FR_LAYOUT_C, false, false);
    FrArray array = fr_allocate(l, type, shape, zeroed->value ? FR_ZEROED : 0);
    return fr_array_value(l, &array);
}

/* A phi or a choice may yet fold to one of its operands. */
static void mark_reshaped(FrFunc *fn, FrRef owner)
{
    FrInst *inst = fr_inst(fn, owner);
    bool is_copy = inst->op == FR_OP_PHI || inst->op == FR_OP_SELECT;
    if ((inst->flags & FR_RESHAPED) || inst->type != fr_owner ||
        !(is_copy || inst->op == FR_OP_ALLOCATE))
        return;
    inst->flags |= FR_RESHAPED;
    for (uint32_t i = 0; is_copy && i < inst->nargs; i++)
        mark_reshaped(fn, inst->args[i]);
}

static FrValue view(FrLowering *l, const FrCall *call)
{
    const FrValue *args = call->args;
    const FrType *base = args[0].type, *item = fr_named_number(args[4].type);
    const char *layout = literal_text(args[5]);
    bool is_dense = args[3].type == fr_none;
    FrArray array = {0};
    if (base->kind != FR_ARRAY || !item || !layout || !fr_is_integral(args[1].type) ||
        !read_integers(l, args[2], array.shape) ||
        (!is_dense &&
         (!read_integers(l, args[3], array.strides) || args[3].type->count != args[2].type->count)))
        return FR_NO_VALUE;
    /* Wider items than the base's need not be on their own boundary. */
    bool is_unaligned = base->is_unaligned || fr_alignment_of(item) > fr_alignment_of(base->item);
    array.type = fr_array_type(item, args[2].type->count, (FrLayout)*layout, base->is_readonly,
                               is_unaligned);
    array.owner = args[0].parts[0];
    mark_reshaped(l->b.fn, array.owner);
    array.data = fr_offset(&l->b, args[0].parts[1], fr_as(l, args[1], fr_int64), fr_i64(&l->b, 1));
    for (unsigned axis = 0; axis < array.type->ndim; axis++)
        array.shape[axis] = as_extent(l, array.shape[axis]);
    if (is_dense)
        fr_make_dense(l, &array);
    return fr_array_value(l, &array);
}

static FrValue read_only(FrLowering *l, const FrCall *call)
{
    (void)l;
    const FrType *type = call->args[0].type;
    if (type->kind != FR_ARRAY)
        return FR_NO_VALUE;
    return (FrValue){fr_array_type(type->item, type->ndim, type->layout, true, type->is_unaligned),
                     call->args[0].parts};
}

static FrValue array_of_record(FrLowering *l, const FrCall *call)
{
    const FrType *record = call->args[0].type;
    if (record->kind != FR_RECORD)
        return FR_NO_VALUE;
    return fr_value(
        l, fr_array_type(record, 0, FR_LAYOUT_C, record->is_readonly, record->is_unaligned),
        call->args[0].parts);
}

static FrValue code_points(FrLowering *l, const FrCall *call)
{
    if (call->args[0].type->kind != FR_STRING)
        return FR_NO_VALUE;
    const FrRef *text = fr_cast(l, call->args[0], fr_string).parts;
    FrRef parts[] = {text[0], text[1], text[2], fr_i64(&l->b, sizeof(uint32_t))};
    return fr_value(l, fr_array_type(fr_uint32, 1, FR_LAYOUT_C, true, false), parts);
}

static FrValue string_of(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type;
    if (type->kind != FR_ARRAY || type->item != fr_uint32 || type->ndim != 1 ||
        type->layout != FR_LAYOUT_C)
        return FR_NO_VALUE;
    return fr_value(l, fr_string, call->args[0].parts);
}

const FrRule fr_intrinsic_rules[] = {
    {"ferrule._intrinsics.cast", cast, 2, 2, 0, 0},
    {"ferrule._intrinsics.bitcast", bitcast, 2, 2, 0, 0},
    {"ferrule._intrinsics.select", choose, 3, 3, 0, FR_TAKES_OPTIONALS},
    {"ferrule._intrinsics.math", math, 2, 4, 0, 0},
    {"ferrule._intrinsics.call_c", call_c, 2, FR_ANY_COUNT, 0, 0},
    {"ferrule._intrinsics.run_gufunc", run_gufunc, 3, FR_ANY_COUNT, 0, 0},
    {"ferrule._intrinsics.require", require, 3, FR_ANY_COUNT, 0, 0},
    {"ferrule._intrinsics.allocate", allocate, 4, 4, 0, 0},
    {"ferrule._intrinsics.view", view, 6, 6, 0, 0},
    {"ferrule._intrinsics.read_only", read_only, 1, 1, 0, 0},
    {"ferrule._intrinsics.array_of_record", array_of_record, 1, 1, 0, 0},
    {"ferrule._intrinsics.code_points", code_points, 1, 1, 0, 0},
    {"ferrule._intrinsics.string_of", string_of, 1, 1, 0, 0},
    {0},
};
