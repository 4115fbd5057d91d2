/* Failing, at compile time and at run time. */
#include "lower/lowering.h"

FrValue fr_refuse(FrLowering *l, const char *format, ...)
{
    FrArena *arena = &l->typed->arena;
    va_list args;
    va_start(args, format);
    const char *message = fr_vformat(l->arena, format, args);
    va_end(args);
    l->error = fr_diag(arena, FR_TYPING_ERROR, "%s", message);
    return FR_NO_VALUE;
}

bool fr_checks_bounds(const FrLowering *l)
{
    return l->typed->options.boundscheck ||
           (l->device && l->device->kernel->is_debug && !l->typed->fn->source->is_library);
}

bool fr_checks_division(const FrLowering *l)
{
    return l->device ? fr_checks_bounds(l) : !l->typed->options.numpy_errors;
}

bool fr_checks_conversion(const FrLowering *l)
{
    return !l->device || l->device->kernel->is_debug || fr_checks_bounds(l);
}

FrFault *fr_new_site(FrLowering *l, const FrType *arguments)
{
    FrFault *site = FR_NEW(l->unit->lasting, FrFault, 1);
    *site = (FrFault){.arguments = arguments, .span = l->b.span};
    if (arguments && arguments->holds_shared)
        l->unit->escapes |= FR_SHOWS_CONTAINER;
    return site;
}

void fr_check(FrLowering *l, FrRef condition, const FrFault *site, FrValue arguments)
{
    uint32_t nparts = arguments.type->nparts;
    FrRef *args = FR_NEW(l->arena, FrRef, nparts + 1);
    args[0] = condition;
    for (uint32_t i = 0; i < nparts; i++)
        args[i + 1] = arguments.parts[i];
    FR_EMIT(&l->b, CHECK, fr_void, .args = args, .nargs = nparts + 1, .imm.fault = site);
}

void fr_require_with(FrLowering *l, FrRef condition, const char *exception, const char *format,
                     const FrValue *values, uint32_t count)
{
    if (l->typing || fr_equals_int(l->b.fn, condition, 1))
        return;
    FrValue arguments = fr_tuple(l, values, count);
    FrFault *site = fr_new_site(l, arguments.type);
    site->builtin = exception;
    site->format = format ? fr_strdup(l->unit->lasting, format) : NULL;
    fr_check(l, condition, site, arguments);
}

void fr_require(FrLowering *l, FrRef condition, const char *exception, const char *message)
{
    fr_require_with(l, condition, exception, message, NULL, 0);
}
