#include "lower/stream.h"

FrFlags fr_threading(const FrLowering *l)
{
    if (l->device)
        return FR_NO_RUNTIME;
    return l->is_threaded && !l->in_task ? FR_THREADED : 0;
}

FrRef fr_view_of(FrLowering *l, const FrArray *array)
{
    FrValue value = fr_array_value(l, array);
    return FR_EMIT(&l->b, VIEW, array->type->item, .imm.type = array->type,
                   .args = (FrRef *)value.parts, .nargs = array->type->nparts);
}

FrOpenBody fr_begin_body(FrLowering *l)
{
    FrOpenBody body = {.outer = l->b, .was_in_task = l->in_task};
    l->b.fn = fr_new_func(body.outer.fn->arena, "body", body.outer.fn->source);
    l->b.block = fr_new_block(l->b.fn);
    l->in_task = true;
    return body;
}

FrFunc *fr_end_body(FrLowering *l, const FrOpenBody *body, FrValue result)
{
    FrFunc *fn = l->b.fn;
    if (result.type)
        FR_EMIT(&l->b, RETURN, fr_void, .args = (FrRef *)result.parts,
                .nargs = result.type->nparts);
    l->b = body->outer;
    l->in_task = body->was_in_task;
    return fn;
}

FrValue fr_take_stream(FrLowering *l, FrOpenBody *body, FrRef stream)
{
    FR_PUSH(l->arena, body->operands, stream);
    return fr_parameter(l, fr_type_of(body->outer.fn, stream));
}

static void note_arrays(FrFunc *fn, const FrType *type, uint32_t first)
{
    if (type->kind == FR_ARRAY)
        FR_PUSH(fn->arena, fn->arrays, (FrWholeArray){type, first});
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count;
         first += type->items[i++]->nparts)
        note_arrays(fn, type->items[i], first);
}

FrValue fr_take_whole(FrLowering *l, FrOpenBody *body, FrValue value)
{
    note_arrays(l->b.fn, value.type, body->operands.n);
    for (uint32_t i = 0; i < value.type->nparts; i++)
        FR_PUSH(l->arena, body->operands, value.parts[i]);
    return fr_parameter(l, value.type);
}

FrRef fr_end_map(FrLowering *l, const FrOpenBody *body, FrValue item)
{
    FrFunc *fn = fr_end_body(l, body, item);
    if (!item.type)
        return 0;
    return FR_EMIT(&l->b, MAP, item.type, .imm.func = fn, .args = body->operands.at,
                   .nargs = body->operands.n);
}
