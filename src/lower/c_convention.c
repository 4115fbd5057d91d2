/* Calls to and from C. */
#include "lower/foreign.h"

bool fr_suits_c(const FrType *signature)
{
    for (uint32_t i = 0; i < signature->count; i++) {
        const FrType *type = signature->items[i];
        if (!fr_is_real(type) && type->kind != FR_ADDRESS && !(i == 0 && type == fr_none))
            return false;
    }
    return true;
}

static const FrType *c_type_of(const FrType *type)
{
    return type == fr_none ? fr_void : type->parts[type->nparts - 1];
}

static FrValue from_c(FrLowering *l, const FrType *type, FrRef scalar)
{
    FrRef parts[] = {fr_zero(l->b.fn, fr_owner), scalar};
    return fr_value(l, type, parts + (type->kind != FR_ADDRESS));
}

FrValue fr_call_as_c(FrLowering *l, FrRef address, const FrType *signature, FrValue arguments)
{
    FrRefs operands = {0};
    FR_PUSH(l->arena, operands, address);
    for (uint32_t i = 0; i < arguments.type->nparts; i++)
        if (arguments.type->parts[i] != fr_owner)
            FR_PUSH(l->arena, operands, arguments.parts[i]);
    const FrType *result = signature->items[0];
    return from_c(l, result,
                  FR_EMIT(&l->b, CALL_C, c_type_of(result), .imm.text = FR_INDIRECT,
                          .args = operands.at, .nargs = operands.n));
}

static void return_to_c(FrLowering *l, FrValue result)
{
    FrRef scalar = result.type->nparts ? result.parts[result.type->nparts - 1] : 0;
    FR_EMIT(&l->b, RETURN, fr_void, .args = &scalar, .nargs = scalar != 0);
}

static void fill_wrapper(FrLowering *l, FrFunc *adapter, const FrType *signature, void *object)
{
    FrBuilder *b = &l->b;
    const FrType *result = signature->items[0];
    FrRefs operands = {0};
    FR_PUSH(l->arena, operands, fr_stack(b, result->nparts));
    for (uint32_t i = 1; i < signature->count; i++) {
        const FrType *type = signature->items[i];
        FrValue argument = from_c(l, type, fr_add_param(b->fn, c_type_of(type)));
        for (uint32_t j = 0; j < type->nparts; j++)
            FR_PUSH(l->arena, operands, argument.parts[j]);
    }
    FrRef fault =
        FR_EMIT(b, CALL, fr_pointer, .args = operands.at, .nargs = operands.n, .imm.func = adapter);
    FrBlockId failed =
        fr_begin_if(b, fr_binary_int(b, FR_OP_EQ, fr_convert(b, fault, fr_int64), 0));
    return_to_c(l,
                fr_load_value(l, result, fr_zero(b->fn, fr_owner), operands.at[0], NULL, FR_OWNED));
    b->block = failed;
    FR_EMIT(b, CALL_C, fr_void, .imm.text = "fr_host_report_unraisable",
            FR_ARGS(fault, fr_link(l->unit, b->fn, object)));
    return_to_c(l, fr_zeros(l, result));
}

FrRef fr_wrap_for_c(FrLowering *l, FrFunc *adapter, const FrType *signature, void *object)
{
    FrUnit *unit = l->unit;
    const char *name = fr_format(unit->lasting, "%s.%u.for_c", unit->name, unit->funcs.n);
    FrFunc *fn = fr_new_func(unit->arena, name, adapter->source);
    fn->c_result = c_type_of(signature->items[0]);
    FR_PUSH(unit->arena, unit->funcs, fn);
    FrLowering inside = *l;
    inside.b = (FrBuilder){.fn = fn, .block = fr_new_block(fn), .span = l->b.span};
    fill_wrapper(&inside, adapter, signature, object);
    return fr_new_inst(l->b.fn,
                       &(FrInst){.op = FR_OP_FUNCTION, .type = fr_pointer, .imm.func = fn});
}
