#include "lower/exceptions.h"

#include "lower/call.h"

enum { OWNER, FAULT }; /* the parts of a caught exception */

static bool is_exception_class(const FrType *type)
{
    return type->kind == FR_OBJECT && type->object_kind == FR_OBJECT_EXCEPTION_CLASS;
}

/* Of a class, or of an instance that is made here. NULL if it is neither. */
static FrFault *site_for(FrLowering *l, FrValue exception, FrValue *arguments)
{
    const FrType *type = exception.type;
    bool is_class = is_exception_class(type);
    if (!is_class && (type->kind != FR_EXCEPTION || !fr_can_box(type->item))) {
        fr_refuse(l, "%s cannot be raised", type->plain->name);
        return NULL;
    }
    *arguments = is_class ? fr_tuple(l, NULL, 0) : (FrValue){type->item, exception.parts};
    FrFault *site = fr_new_site(l, arguments->type);
    site->exception_class = type->object;
    return site;
}

bool fr_raise(FrLowering *l, FrValue exception)
{
    exception = fr_unwrap(l, exception);
    if (exception.type->kind == FR_CAUGHT) {
        fr_for_owners(l, FR_OP_RETAIN, exception);
        FR_EMIT(&l->b, PROPAGATE, fr_void, FR_ARGS(exception.parts[FAULT]));
        return true;
    }
    FrValue arguments;
    const FrFault *site = site_for(l, exception, &arguments);
    if (site)
        fr_check(l, fr_zero(l->b.fn, fr_bool), site, arguments);
    return site;
}

FrBlockId fr_begin_try(FrLowering *l)
{
    FrBuilder *b = &l->b;
    if (l->device || l->is_offloaded)
        fr_refuse(l, "'try' is not supported in %s, since a device cannot catch exceptions",
                  l->device ? "a kernel" : "an offloaded function");
    FrBlockId body = fr_new_block(b->fn), landing = fr_new_block(b->fn);
    fr_add_edge(b->fn, b->block, body);
    fr_add_edge(b->fn, b->block, landing);
    FR_EMIT(b, TRY, fr_void);
    b->block = body;
    return landing;
}

/* Takes over the fault's reference. */
static FrValue caught(FrLowering *l, FrRef fault)
{
    FrRef owner = FR_EMIT(&l->b, CALL_C, fr_owner, .flags = FR_OWNED,
                          .imm.text = "fr_rt_fault_owner", FR_ARGS(fault));
    return fr_value(l, fr_caught_type(), (FrRef[]){owner, fault});
}

FrValue fr_catch(FrLowering *l)
{
    return caught(l, FR_EMIT(&l->b, CATCH, fr_pointer));
}

static FrValue as_caught(FrLowering *l, FrValue exception)
{
    exception = fr_unwrap(l, exception);
    if (exception.type->kind == FR_CAUGHT)
        return exception;
    FrValue arguments;
    const FrFault *site = site_for(l, exception, &arguments);
    if (!site)
        return FR_NO_VALUE;
    FrBuilder *b = &l->b;
    const FrType *type = arguments.type;
    FrRef record = fr_stack(b, type->nparts);
    fr_store_value(l, arguments, fr_zero(b->fn, fr_owner), record, type->record_slots);
    FrRef fault = FR_EMIT(b, CALL_C, fr_pointer, .imm.text = "fr_rt_fault",
                          FR_ARGS(fr_link(l->unit, b->fn, site), record, fr_i64(b, type->nparts),
                                  fr_i64(b, type->nowners)));
    fr_for_owners(l, FR_OP_KEEP, arguments);
    return caught(l, fault);
}

static FrValue with_cause(FrLowering *l, const FrCall *call)
{
    /* No exception has a context that `from None` could hide. */
    if (call->args[1].type == fr_none)
        return call->args[0];
    if (l->device)
        return fr_refuse(l, "'raise ... from' is not supported in a kernel");
    FrValue exception = as_caught(l, call->args[0]);
    FrValue cause = exception.type ? as_caught(l, call->args[1]) : exception;
    if (!cause.type)
        return FR_NO_VALUE;
    FrRef fault = FR_EMIT(&l->b, CALL_C, fr_pointer, .imm.text = "fr_rt_add_cause",
                          FR_ARGS(exception.parts[FAULT], cause.parts[FAULT]));
    fr_for_owners(l, FR_OP_KEEP, exception);
    fr_for_owners(l, FR_OP_KEEP, cause);
    return caught(l, fault);
}

/* 0 if `classes` holds anything but classes of exceptions. */
static FrRef is_among(FrLowering *l, FrRef fault, const FrType *classes)
{
    FrBuilder *b = &l->b;
    if (classes->kind == FR_TUPLE) {
        FrRef any = fr_zero(b->fn, fr_bool);
        for (uint32_t i = 0; any && i < classes->count; i++) {
            FrRef one = is_among(l, fault, classes->items[i]);
            any = one ? fr_binary(b, FR_OP_OR, any, one) : 0;
        }
        return any;
    }
    if (!is_exception_class(classes))
        return 0;
    FrFault *site = fr_new_site(l, NULL);
    site->exception_class = classes->object;
    FrRef answer = FR_EMIT(b, CALL_C, fr_int64, .imm.text = "fr_host_matches",
                           FR_ARGS(fault, fr_link(l->unit, b->fn, site)));
    return fr_convert(b, answer, fr_bool);
}

static FrValue matches(FrLowering *l, const FrCall *call)
{
    FrValue exception = call->args[0];
    FrRef is_present = fr_int(l->b.fn, fr_bool, true);
    if (exception.type == fr_optional_type(fr_caught_type())) {
        is_present = exception.parts[0];
        exception = fr_payload(exception);
    }
    if (exception.type->kind != FR_CAUGHT)
        return FR_NO_VALUE;
    FrRef answer = is_among(l, exception.parts[FAULT], call->args[1].type);
    if (!answer)
        return fr_refuse(l, "an exception can be matched only with classes of exceptions, not %s",
                         call->args[1].type->plain->name);
    fr_for_owners(l, FR_OP_KEEP, exception);
    return fr_scalar(l, fr_binary(&l->b, FR_OP_AND, is_present, answer));
}

const FrRule fr_exception_rules[] = {
    {"builtins.isinstance", matches, 2, 2, 0, FR_TAKES_OPTIONALS},
    {"exception.with_cause", with_cause, 2, 2, 0, 0},
    {0},
};
