/* A generator's body is an ordinary function with SUSPENDs, which opt/frames.c cuts last of all. */
#include "lower/generators.h"

#include "lower/body.h"
#include "lower/call.h"
#include "lower/sequence.h"

#include <string.h>

enum { FRAME, OUT }; /* the parameters of an FrResume */

static FrRef slots_from(FrLowering *l, FrRef slots, int64_t first)
{
    return fr_offset_bytes(&l->b, slots, first * (int64_t)sizeof(FrSlot));
}

static FrRef is_open(FrLowering *l)
{
    return fr_not(&l->b, fr_load_slot(&l->b, l->b.fn->params.at[FRAME], FR_CLOSING, fr_bool, 0));
}

FrValue fr_resumed(FrLowering *l)
{
    if (!l->typing)
        fr_require(l, is_open(l), "GeneratorExit", NULL);
    return fr_partless(fr_none);
}

void fr_yield(FrLowering *l, FrValue item)
{
    FrBuilder *b = &l->b;
    item = fr_cast(l, item, l->typed->result->item);
    if (!item.type)
        return;
    fr_require(l, is_open(l), "RuntimeError", "generator ignored GeneratorExit");
    FrRef out = b->fn->params.at[OUT];
    fr_store_slot(b, out, 0, fr_int(b->fn, fr_bool, true));
    fr_for_owners(l, FR_OP_RETAIN, item);
    fr_store_value(l, item, fr_zero(b->fn, fr_owner), slots_from(l, out, 1), NULL);
    FR_EMIT(b, SUSPEND, fr_void);
}

static void lower_resume(FrLowering *l, FrTyped *typed)
{
    FrFunc *fn = l->b.fn;
    const FrType *params = fr_tuple_type(typed->params, typed->fn->params.n);
    FR_PUSH(fn->arena, fn->frame, fr_int64);
    FR_PUSH(fn->arena, fn->frame, fr_bool);
    for (uint32_t i = 0; i < params->nparts; i++)
        FR_PUSH(fn->arena, fn->frame, params->parts[i]);
    FrRef saved = slots_from(l, fr_add_param(fn, fr_pointer), FR_FRAME_HEAD);
    fr_add_param(fn, fr_pointer);
    FrValue args = fr_load_value(l, params, fr_zero(fn, fr_owner), saved, NULL, FR_OWNED);
    fr_resumed(l);
    if (fr_lower_statements(l, typed, fr_items(l, args)).type)
        fr_return_success(&l->b);
}

static FrFunc *resume_of(FrLowering *l, FrTyped *typed)
{
    FrUnit *unit = l->unit;
    FrMapValue *known = fr_map_slot(unit->arena, &unit->generators, &typed, sizeof(FrTyped *));
    if (known->pointer)
        return known->pointer;
    const FrSource *source = typed->fn->source;
    const char *name =
        fr_format(unit->lasting, "%s.resume%u.%s", unit->name, unit->funcs.n, source->function);
    FrFunc *fn = known->pointer = fr_new_func(unit->arena, name, source);
    fn->is_generator = true;
    FR_PUSH(unit->arena, unit->funcs, fn);

    FrLowering inner = *l;
    inner.typed = typed;
    inner.is_alone = inner.in_task = inner.is_threaded = false;
    inner.b = (FrBuilder){fn, fr_new_block(fn), {source, source->first_line, 0, 0}, 0};
    lower_resume(&inner, typed);
    l->error = inner.error;
    return fn;
}

FrValue fr_new_generator(FrLowering *l, FrTyped *typed, const FrValue *args)
{
    FrBuilder *b = &l->b;
    if (l->device || l->is_offloaded)
        return fr_refuse(l, "generators are not supported in kernels or offloaded functions");
    FrRef resume = FR_EMIT(b, FUNCTION, fr_pointer, .imm.func = resume_of(l, typed));
    if (l->error)
        return FR_NO_VALUE;
    /* The size of the frame is filled in once it is known. */
    FrRef generator = FR_EMIT(b, CALL_C, fr_owner, .flags = FR_OWNED,
                              .imm.text = "fr_rt_new_generator", FR_ARGS(resume, fr_i64(b, 0)));
    fr_require(l, fr_binary_int(b, FR_OP_NE, generator, 0), "MemoryError", NULL);
    FrValue items[] = {fr_scalar(l, fr_i64(b, FR_UNSTARTED)), fr_zeros(l, fr_bool),
                       fr_tuple(l, args, typed->fn->params.n)};
    FrValue frame = fr_tuple(l, items, FR_COUNT(items));
    fr_for_owners(l, FR_OP_RETAIN, frame);
    fr_store_value(l, frame, generator, fr_offset_bytes(b, generator, offsetof(FrGenerator, frame)),
                   NULL);
    return fr_value(l, typed->result, &generator);
}

/* Taking items */

bool fr_is_lazy(const FrType *iterable)
{
    if (iterable->kind != FR_ITERATOR ||
        (strcmp(iterable->text, "zip") != 0 && strcmp(iterable->text, "enumerate") != 0))
        return iterable->kind == FR_GENERATOR;
    for (uint32_t i = 0; i < iterable->item->count; i++)
        if (fr_is_lazy(iterable->item->items[i]))
            return true;
    return false;
}

static FrPulled resume(FrLowering *l, FrValue generator)
{
    FrBuilder *b = &l->b;
    if (generator.type->item == fr_void)
        return (FrPulled){.item =
                              fr_refuse(l, "what this recursive generator yields is not known")};
    const FrType *type = fr_tuple_type((const FrType *[]){fr_bool, generator.type->item}, 2);
    FrRef out = fr_stack(b, type->nparts), nobody = fr_zero(b->fn, fr_owner);
    fr_store_value(l, fr_zeros(l, type), nobody, out, NULL);
    FrRef fault = FR_EMIT(b, CALL_C, fr_pointer, .imm.text = "fr_rt_resume",
                          FR_ARGS(generator.parts[0], out));
    FR_EMIT(b, PROPAGATE, fr_void, FR_ARGS(fault));
    FrValue answer = fr_load_value(l, type, nobody, out, NULL, FR_OWNED);
    return (FrPulled){answer.parts[0], fr_item(answer, 1)};
}

static void leave_unless(FrBuilder *b, FrRef condition, FrBlockId exit)
{
    FrBlockId next = fr_new_block(b->fn);
    fr_branch(b, condition, next, exit);
    b->block = next;
}

static FrValue pull_or_leave(FrLowering *l, FrValue source, FrRef position, FrBlockId exit)
{
    if (fr_is_lazy(source.type)) {
        FrPulled pulled = fr_pull(l, source, position);
        if (pulled.item.type)
            leave_unless(&l->b, pulled.is_there, exit);
        return pulled.item;
    }
    leave_unless(&l->b, fr_has_more(l, fr_iterate(l, source), position), exit);
    return fr_item_at(l, source, position);
}

/* As in Python, nothing is taken from the sources after one that has run out. */
static FrPulled pull_each(FrLowering *l, FrValue sources, FrRef position)
{
    FrBuilder *b = &l->b;
    FrBlockId exit = fr_new_block(b->fn);
    FrValue *items = fr_items(l, sources);
    for (uint32_t i = 0; i < sources.type->count; i++) {
        items[i] = pull_or_leave(l, items[i], position, exit);
        if (!items[i].type)
            return (FrPulled){0};
    }
    FrValue found[] = {fr_scalar(l, fr_int(b->fn, fr_bool, true)),
                       fr_tuple(l, items, sources.type->count)};
    FrValue last = fr_tuple(l, found, 2), answer = fr_phi(l, exit, last.type->plain);
    for (uint32_t i = 0; i < sources.type->count; i++)
        fr_add_incoming(l, answer, fr_zeros(l, answer.type));
    fr_add_incoming(l, answer, fr_cast(l, last, answer.type));
    fr_jump(b, exit);
    b->block = exit;
    return (FrPulled){answer.parts[0], fr_item(answer, 1)};
}

FrPulled fr_pull(FrLowering *l, FrValue iterable, FrRef position)
{
    if (iterable.type->kind == FR_GENERATOR)
        return resume(l, iterable);
    FrValue sources = {iterable.type->item, iterable.parts};
    if (strcmp(iterable.type->text, "zip") == 0)
        return pull_each(l, sources, position);
    FrPulled pulled = fr_pull(l, fr_item(sources, 0), position);
    FrRef number = fr_binary(&l->b, FR_OP_ADD, fr_item(sources, 1).parts[0], position);
    if (pulled.item.type)
        pulled.item = fr_tuple(l, (FrValue[]){fr_scalar(l, number), pulled.item}, 2);
    return pulled;
}

FrValue fr_unpack_lazily(FrLowering *l, FrValue iterable, uint32_t count)
{
    FrValue *items = FR_NEW(l->arena, FrValue, count + 1);
    for (uint32_t i = 0; i <= count; i++) {
        FrPulled pulled = fr_pull(l, iterable, fr_i64(&l->b, i));
        if (!(items[i] = pulled.item).type)
            return FR_NO_VALUE;
        fr_require(l, i < count ? pulled.is_there : fr_not(&l->b, pulled.is_there), "ValueError",
                   fr_format(l->arena, "%s values to unpack (expected %u)",
                             i < count ? "not enough" : "too many", count));
    }
    return fr_tuple(l, items, count);
}

static FrValue next(FrLowering *l, const FrCall *call)
{
    FrValue generator = fr_unwrap(l, call->args[0]);
    if (generator.type->kind != FR_GENERATOR)
        return FR_NO_VALUE;
    FrPulled pulled = resume(l, generator);
    if (!pulled.item.type)
        return FR_NO_VALUE;
    if (call->nargs == 2)
        return FR_BUILTIN(l, "ferrule._intrinsics.select", fr_scalar(l, pulled.is_there),
                          pulled.item, call->args[1]);
    fr_require(l, pulled.is_there, "StopIteration", NULL);
    return pulled.item;
}

const FrRule fr_generator_rules[] = {{"builtins.next", next, 1, 2, 0, FR_TAKES_OPTIONALS}, {0}};
