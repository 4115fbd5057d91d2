/* Takes each function through its sweeps, and its callees as they are met. Those inside a recursion
 * are provisional until the result types around them stop changing. */
#include "infer/inference.h"

#include "lower/call.h"
#include "lower/limits.h"
#include "lower/open.h"

enum { MOST_RETRIES = 8 };

static void run(FrTypingSession *session, FrTyped *typed);

static bool is_in_session(const FrTypingSession *session, const FrTyped *typed)
{
    for (const FrInference *in = session->innermost; in; in = in->caller)
        if (in->typed == typed)
            return true;
    return false;
}

static void forget(FrTyped *typed)
{
    typed->state = FR_UNTYPED;
    typed->result = NULL;
    typed->error = NULL;
}

static const FrType *result_of(FrLowering *l, FrTyped *callee)
{
    FrInference *in = (FrInference *)l;
    FrTypingSession *session = in->session;
    if (callee->state != FR_TYPING && callee->state != FR_PROVISIONAL && fr_is_probe(callee)) {
        if (fr_is_probed_too_deep(in, callee))
            return fr_refuse_open_type(l).type;
        forget(callee);
    }
    if (callee->state == FR_TYPING && !is_in_session(session, callee))
        return fr_refuse(l, "'%s' is called while it is being compiled",
                         callee->fn->source->function)
            .type;
    if (callee->state == FR_UNTYPED ||
        (callee->state == FR_PROVISIONAL && callee->inference->epoch != session->epoch)) {
        session->nfunctions += !callee->live_blocks && !callee->fn->source->is_library;
        if (!fr_check_call_depth(l, in->depth + 1) ||
            !fr_check_function_count(l, session->nfunctions))
            return NULL;
        run(session, callee);
    }
    if (callee->state == FR_TYPING)
        callee->is_recursive = callee->inference->is_called_back = true;
    if (callee->state == FR_TYPING || callee->state == FR_PROVISIONAL) {
        in->is_unsettled = true;
        in->evaluated_at[in->current] = 0;
    }
    if (callee->state != FR_TYPING && callee->state != FR_TYPED && callee->error) {
        l->error = fr_diag_at_call(&in->typed->arena, callee->error, l->b.span);
        return NULL;
    }
    in->typed->callees[in->current] = callee;
    if (fr_is_inlined(callee))
        in->sizes[in->current] += callee->size;
    if (callee->result || !callee->fn->is_generator)
        return callee->result;
    /* Loops over it are skipped for now, so that the yields after them are reached. */
    in->waiting = in->current;
    return fr_generator_type(fr_void);
}

static void begin(FrTypingSession *session, FrTyped *typed)
{
    static const FrTypingHooks hooks = {result_of, fr_type_at_site, fr_store_in_open,
                                        fr_stored_so_far};
    FrArena *scratch = &session->arena;
    const FrFunc *fn = typed->fn;
    uint32_t count = fn->insts.n;
    if (!typed->live_blocks) {
        typed->cfg = fr_analyse_cfg(fn, &typed->arena);
        typed->types = FR_NEW(&typed->arena, const FrType *, count);
        typed->callees = FR_NEW(&typed->arena, const FrTyped *, count);
        typed->constants = FR_NEW(&typed->arena, FrConstant, count);
        typed->live_edges = FR_NEW(&typed->arena, uint8_t, fn->blocks.n);
        typed->live_blocks = FR_NEW(&typed->arena, bool, fn->blocks.n);
    }
    FrUnit *unit = FR_NEW(scratch, FrUnit, 1);
    *unit = (FrUnit){.arena = scratch, .lasting = scratch, .name = ""};
    FrInference *in = FR_NEW(scratch, FrInference, 1);
    *in = (FrInference){
        .l = {.arena = scratch, .unit = unit, .typed = typed, .typing = &hooks},
        .session = session,
        .typed = typed,
        .caller = session->innermost,
        .depth = session->innermost ? session->innermost->depth + 1 : 0,
        .operands = FR_NEW(scratch, FrValue, count),
        .evaluated_at = FR_NEW(scratch, uint32_t, count),
        .changed_at = FR_NEW(scratch, uint32_t, count),
        .sizes = FR_NEW(scratch, uint32_t, count),
        .errors = FR_NEW(scratch, FrDiag *, count),
    };
    in->owner = in->caller && fr_is_probe(typed) ? in->caller->owner : in;
    in->l.b.fn = fr_new_func(scratch, "typing", fn->source);
    in->l.b.block = fr_new_block(in->l.b.fn);
    typed->inference = session->innermost = in;
    typed->state = FR_TYPING;
    if (typed->declared_result)
        typed->result = typed->declared_result;
}

/* For a function that never returns, or never yields. */
static const FrType *result_of_nothing(const FrTyped *typed)
{
    return typed->fn->is_generator ? fr_generator_type(fr_none) : fr_none;
}

static void finish(FrTyped *typed)
{
    FrInference *in = typed->inference;
    if (!typed->error && in->waiting)
        typed->error =
            fr_error_at(in, fr_inst(typed->fn, in->waiting)->span,
                        "this recursive call has no type, since no path returns without it",
                        "add a case that ends the recursion, or declare a signature");
    typed->state = typed->error ? FR_FAILED : FR_TYPED;
    if (!typed->result)
        typed->result = result_of_nothing(typed);
}

/* Those that were last inferred against the final result types are done. */
static void settle(FrTypingSession *session, bool has_succeeded)
{
    FR_EACH (typed, session->unsettled) {
        if ((*typed)->state != FR_PROVISIONAL)
            continue;
        if (has_succeeded && (*typed)->inference->epoch == session->epoch)
            finish(*typed);
        else
            forget(*typed);
    }
    session->unsettled.n = 0;
}

static bool is_inside_recursion(const FrInference *in)
{
    for (const FrInference *caller = in->caller; caller; caller = caller->caller)
        if (caller->is_called_back)
            return true;
    return false;
}

static FrInference *find_types(FrTypingSession *session, FrTyped *typed)
{
    for (int retries = 0;; retries++) {
        begin(session, typed);
        FrInference *in = typed->inference;
        typed->error = fr_propagate_types(in);
        if (!fr_part_first_pass(in, retries < MOST_RETRIES))
            return in;
        session->innermost = in->caller;
        typed->live_blocks = NULL;
        forget(typed);
    }
}

static void run(FrTypingSession *session, FrTyped *typed)
{
    FR_COLLECT_TYPES(&typed->held);
    FrInference *in = find_types(session, typed);
    uint64_t size = 0;
    for (FrRef ref = 0; ref < typed->fn->insts.n; ref++)
        size += in->sizes[ref];
    typed->size = size < UINT16_MAX ? (uint32_t)size : UINT16_MAX;
    in->epoch = session->epoch;

    if (in->is_unsettled && is_inside_recursion(in)) {
        FR_PUSH(&session->arena, session->unsettled, typed);
        typed->state = FR_PROVISIONAL;
        /* Once nothing is awaited, a function without a result is one that only raises. */
        if (!typed->result && !typed->error && !in->waiting)
            typed->result = result_of_nothing(typed);
    } else {
        finish(typed);
        if (in->is_called_back && !is_inside_recursion(in))
            settle(session, !typed->error);
    }
    session->innermost = in->caller;
}

bool fr_infer(FrTypingSession *session, FrTyped *typed)
{
    if (typed->state == FR_UNTYPED) {
        run(session, typed);
    } else if (typed->state == FR_TYPING || typed->state == FR_PROVISIONAL) {
        typed->error =
            fr_diag(&typed->arena, FR_TYPING_ERROR, "'%s' is called while it is being compiled",
                    typed->fn->source->function);
    }
    return typed->state == FR_TYPED;
}

void fr_end_session(FrTypingSession *session)
{
    for (FrInference *in = session->innermost; in; in = in->caller)
        forget(in->typed);
    settle(session, false);
    fr_arena_free(&session->arena);
}
