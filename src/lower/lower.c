#include "lower/lower.h"

#include "lower/body.h"
#include "lower/call.h"
#include "lower/device.h"
#include "lower/limits.h"
#include "lower/open.h"

static void begin_function(FrLowering *l, FrFunc *fn, FrTyped *typed)
{
    fn->is_exported = true;
    FR_PUSH(l->unit->arena, l->unit->funcs, fn);
    l->typed = typed;
    l->b = (FrBuilder){.fn = fn, .block = fr_new_block(fn)};
    l->b.span = (FrSpan){fn->source, fn->source->first_line, 0, 0};
}

/* `results` is 0 for a kernel. */
static void end_function(FrLowering *l, FrRef results, FrValue result)
{
    if (!result.type)
        return;
    if (results) {
        fr_for_owners(l, FR_OP_RETAIN, result);
        fr_store_value(l, result, fr_zero(l->b.fn, fr_owner), results, NULL);
    }
    fr_return_success(&l->b);
    fr_check_loop_depth(l);
}

static void lower_entry(FrLowering *l, FrTyped *typed)
{
    const FrSource *source = typed->fn->source;
    const char *name = fr_format(l->unit->lasting, "%s.%s", l->unit->name, source->function);
    FrFunc *fn = fr_new_func(l->unit->arena, name, source);
    begin_function(l, fn, typed);
    FrRef arguments = fr_add_param(fn, fr_pointer), results = fr_add_param(fn, fr_pointer);
    const FrType *all = fr_tuple_type(typed->params, typed->fn->params.n);
    FrValue *args = fr_items(l, fr_load_value(l, all, fr_zero(fn, fr_owner), arguments, NULL, 0));
    bool is_called = typed->is_recursive || fr_existing_code(l->unit, typed);
    l->entry = is_called ? NULL : typed;
    l->arguments = args;
    end_function(l, results,
                 is_called ? fr_call_out_of_line(l, typed, args) : fr_lower_body(l, typed, args));
}

static void lower_callee(FrLowering *l, FrCallee callee)
{
    begin_function(l, callee.fn, callee.typed);
    FrRef results = fr_add_param(callee.fn, fr_pointer);
    uint32_t count = callee.typed->fn->params.n;
    FrValue *args = FR_NEW(l->arena, FrValue, count);
    for (uint32_t i = 0; i < count; i++)
        args[i] = fr_parameter(l, callee.typed->params[i]);
    end_function(l, results, fr_lower_body(l, callee.typed, args));
}

FrDiag *fr_lower_unit(FrUnit *unit, FrTyped *typed, FrInferrer inferrer, FrCallees *callees)
{
    FrLowering l = {.arena = unit->arena, .unit = unit, .callees = callees, .inferrer = inferrer};
    if (!fr_can_box(typed->result->kind == FR_GENERATOR ? typed->result->item : typed->result)) {
        l.typed = typed;
        fr_refuse(&l, "%s cannot be returned to Python", typed->result->plain->name);
        fr_label(l.error, (FrSpan){typed->fn->source, typed->fn->source->first_line, 0, 0}, NULL);
        return l.error;
    }
    for (uint32_t i = 0; i < typed->fn->params.n; i++) {
        l.typed = typed;
        if (typed->params[i]->is_open)
            fr_refuse_open_type(&l);
    }
    if (l.error)
        return l.error;
    l.is_alone = !typed->options.nogil;
    l.is_offloaded = typed->placement;
    lower_entry(&l, typed);
    l.is_offloaded = false;
    l.is_alone = false;
    for (uint32_t i = 0; i < callees->n && !l.error; i++)
        if (!fr_existing_code(unit, callees->at[i].typed))
            lower_callee(&l, callees->at[i]);
    return l.error;
}

FrDiag *fr_lower_kernel(FrKernel *kernel, FrTyped *typed, FrInferrer inferrer)
{
    FrUnit *unit = kernel->unit;
    FrCallees callees = {0};
    FrKernelState device = {.kernel = kernel};
    FrLowering l = {.arena = unit->arena, .unit = unit, .callees = &callees, .inferrer = inferrer};
    l.device = &device;
    l.in_task = true;
    const FrSource *source = typed->fn->source;
    const char *name = fr_format(unit->lasting, "%s.%s", unit->name, source->function);
    begin_function(&l, fr_new_func(unit->arena, name, source), typed);
    FrRef results = kernel->is_callee ? fr_add_param(l.b.fn, fr_pointer) : 0;
    const FrValue *args = fr_kernel_parameters(&l);
    FrValue result = args ? fr_lower_body(&l, typed, args) : FR_NO_VALUE;
    end_function(&l, results, result);
    device.in_recursion = true;
    for (uint32_t i = 0; i < callees.n && !l.error; i++)
        lower_callee(&l, callees.at[i]);
    return l.error;
}
