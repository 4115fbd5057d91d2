/* Calling a function that the host has chosen. */
#include "lower/body.h"
#include "lower/call.h"
#include "lower/open.h"
#include "lower/promotion.h"

#include <string.h>

/* In Python's operations. Larger functions are compiled once and called. */
enum { INLINE_LIMIT = 160 };

bool fr_is_inlined(const FrTyped *callee)
{
    if (callee->is_recursive || callee->options.inlining == FR_INLINE_NEVER)
        return false;
    return callee->options.inlining != FR_INLINE_IF_SMALL || callee->size <= INLINE_LIMIT;
}

const char *fr_existing_code(const FrUnit *unit, const FrTyped *callee)
{
    return unit->is_self_contained ? NULL : callee->symbol;
}

static FrFunc *function_of(FrLowering *l, FrTyped *callee)
{
    FR_EACH (known, *l->callees)
        if (known->typed == callee)
            return known->fn;
    const char *symbol = fr_existing_code(l->unit, callee), *name = symbol;
    if (!name)
        name = fr_format(l->unit->lasting, "%s.%u.%s", l->unit->name, l->callees->n,
                         callee->fn->source->function);
    FrFunc *fn = fr_new_func(l->unit->arena, name, callee->fn->source);
    if (symbol) {
        fr_add_param(fn, fr_pointer);
        for (uint32_t i = 0; i < callee->fn->params.n; i++)
            for (uint32_t j = 0; j < callee->params[i]->nparts; j++)
                fr_add_param(fn, callee->params[i]->parts[j]);
        l->unit->uses_threads |= callee->uses_threads;
        l->unit->escapes |= callee->escapes;
    }
    FR_PUSH(l->unit->arena, *l->callees, (FrCallee){callee, fn});
    return fn;
}

FrValue fr_call_out_of_line(FrLowering *l, FrTyped *callee, const FrValue *args)
{
    FrRef results = fr_stack(&l->b, callee->result->nparts);
    FrRefs operands = {0};
    FR_PUSH(l->arena, operands, results);
    for (uint32_t i = 0; i < callee->fn->params.n; i++)
        for (uint32_t j = 0; j < args[i].type->nparts; j++)
            FR_PUSH(l->arena, operands, args[i].parts[j]);
    FrRef fault = FR_EMIT(&l->b, CALL, fr_pointer, .args = operands.at, .nargs = operands.n,
                          .imm.func = function_of(l, callee));
    FR_EMIT(&l->b, PROPAGATE, fr_void, FR_ARGS(fault));
    return fr_load_value(l, callee->result, fr_zero(l->b.fn, fr_owner), results, NULL, FR_OWNED);
}

static bool ensure_typed(FrLowering *l, FrTyped *callee)
{
    if (callee->state != FR_TYPED && !l->inferrer.infer(l->inferrer.context, callee))
        l->error = fr_diag_at_call(&l->typed->arena, callee->error, l->b.span);
    return callee->state == FR_TYPED;
}

/* Inlines or calls a typed function; the arguments have its parameters' types. */
static FrValue call_typed(FrLowering *l, FrTyped *callee, const FrValue *args)
{
    if (l->typing) {
        const FrType *result = l->typing->result_of(l, callee);
        l->is_pending = !result && !l->error;
        return result ? fr_placeholder(l, result) : FR_NO_VALUE;
    }
    if (!ensure_typed(l, callee))
        return FR_NO_VALUE;
    if (l->device || l->is_offloaded ? !callee->is_recursive : fr_is_inlined(callee))
        return fr_lower_body(l, callee, args);
    return fr_call_out_of_line(l, callee, args);
}

static void add_bytes(FrArena *arena, FrText *key, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        FR_PUSH(arena, *key, 0);
    if (size > 0)
        memcpy(key->at + key->n - size, bytes, size);
}

static FrText key_of(FrArena *arena, const FrRequest *request)
{
    FrText key = {0};
    uint64_t head[] = {request->kind, (uintptr_t)request->callee, request->nargs};
    add_bytes(arena, &key, head, sizeof head);
    add_bytes(arena, &key, (const void *)request->args, request->nargs * sizeof(FrType *));
    add_bytes(arena, &key, request->name, strlen(request->name) + 1);
    for (uint32_t i = 0; i < request->nkeywords; i++)
        add_bytes(arena, &key, request->keywords[i], strlen(request->keywords[i]) + 1);
    return key;
}

/* Remembers the answer, so that lowering calls what inference typed. */
static const FrTarget *resolve(FrLowering *l, const FrRequest *request)
{
    FrTyped *asker = l->typed;
    FrText key = key_of(l->arena, request);
    const FrTarget *known = fr_map_get(&asker->targets, key.at, key.n).constant;
    if (known)
        return known;
    FrTarget target = {0};
    if (!asker->host->resolve(asker, request, &target, &l->error) && l->error)
        return NULL;
    /* The key has their addresses, and they may be a caller's. */
    fr_add_type(&asker->held, request->callee);
    for (uint32_t i = 0; i < request->nargs; i++)
        fr_add_type(&asker->held, request->args[i]);
    known = fr_copy(&asker->arena, &target, sizeof target);
    fr_map_slot(&asker->arena, &asker->targets, key.at, key.n)->constant = known;
    return known;
}

FrRef fr_adapter_of(FrLowering *l, const FrType *function, const FrType *type)
{
    const FrTarget *target = resolve(
        l, &(FrRequest){FR_CALL_ADAPTER, function, function->text, .args = &type, .nargs = 1});
    if (!target || !target->callee)
        return 0;
    if (l->typing)
        return l->typing->result_of(l, target->callee) ? fr_zero(l->b.fn, fr_pointer) : 0;
    if (!ensure_typed(l, target->callee))
        return 0;
    FrFunc *fn = function_of(l, target->callee);
    return fr_new_inst(l->b.fn,
                       &(FrInst){.op = FR_OP_FUNCTION, .type = fr_pointer, .imm.func = fn});
}

static FrValue bind(FrLowering *l, const FrBinding *binding, const FrCall *call)
{
    uint32_t npositional = call->nargs - call->nkeywords;
    switch (binding->from) {
    case FR_FROM_ARGUMENT:
        return call->args[binding->index];
    case FR_FROM_DEFAULT:
        return fr_constant(l, binding->constant);
    default:
        if (binding->index >= npositional)
            return fr_tuple(l, NULL, 0);
        return fr_tuple(l, call->args + binding->index, npositional - binding->index);
    }
}

static FrValue call_target(FrLowering *l, const FrTarget *target, const FrCall *call)
{
    FrTyped *callee = target->callee;
    FrValue *args = FR_NEW(l->arena, FrValue, callee->fn->params.n);
    for (uint32_t i = 0; i < callee->fn->params.n; i++) {
        args[i] = fr_cast(l, bind(l, &target->bindings[i], call), callee->params[i]);
        if (!args[i].type)
            return FR_NO_VALUE;
    }
    return call_typed(l, callee, args);
}

/* Declines unless the prelude has another form of `usual` for devices. */
static FrValue call_offloaded(FrLowering *l, FrRequest request, const FrTyped *usual,
                              const FrCall *call)
{
    if (!l->is_offloaded || l->typing || request.kind != FR_CALL_OBJECT ||
        !usual->fn->source->is_library)
        return FR_NO_VALUE;
    request.kind = FR_CALL_OFFLOADED;
    const FrTarget *target = resolve(l, &request);
    FrValue result = target && target->callee ? call_target(l, target, call) : FR_NO_VALUE;
    return result.type && usual->state == FR_TYPED ? fr_cast(l, result, usual->result) : result;
}

FrValue fr_call_host(FrLowering *l, FrRequest request, const FrCall *call)
{
    const FrType **types = FR_NEW(l->arena, const FrType *, call->nargs);
    for (uint32_t i = 0; i < call->nargs; i++) {
        types[i] = call->args[i].type;
        /* NumPy stores nothing in a container, so there is nothing to learn from it. */
        if (types[i]->is_open && strncmp(request.name, "numpy.", strlen("numpy.")) == 0)
            return fr_refuse_open_type(l);
    }
    request.args = types;
    request.nargs = call->nargs;
    request.nkeywords = call->nkeywords;
    request.keywords = call->keywords;
    const FrTarget *target = resolve(l, &request);
    if (!target || !target->callee)
        return FR_NO_VALUE;

    const FrTyped *callee = target->callee;
    FrValue result = call_offloaded(l, request, callee, call);
    if (!result.type && !l->error)
        result = fr_honour_later_use(l, call_target(l, target, call));
    bool loses_weakness = callee->options.weak_scalars && !l->typed->options.weak_scalars;
    return loses_weakness ? fr_strong_value(result) : result;
}
