#include "driver/driver.h"

#include "codegen/codegen.h"
#include "driver/device_plan.h"
#include "driver/room.h"
#include "gpu/plan_notes.h"
#include "infer/infer.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "lower/device.h"
#include "lower/lower.h"
#include "opt/passes.h"
#include "opt/polls.h"
#include "opt/survey.h"

#include <stdlib.h>

/* Held by the caller of fr_compile, by each callee whose code it has, and by programs that call it.
 */
struct FrProgram {
    int64_t references;
    FrArena lasting;
    FrTypeSet types; /* for its faults, since a callee may keep it after the caller has gone */
    FrCode *code;
    FrDevicePlan *plan;
    FR_VEC(FrProgram *) callees;
};

typedef struct {
    FrTyped *typed;
    FrTypingSession session;
    FrArena arena, scratch;
    FrUnit unit;
    FrCallees callees;
    FrProgram *program;
    const FrDiag *error;

    FrStage stage; /* of a listing */
    FrArena *listing_arena;
    FrText listing;
    FrCompiled *compiled;
    FrNotes *notes;
    FrStopwatch watch;
} Job;

static void fail_internally(Job *job, const char *where, const char *problem)
{
    const FrSource *source = job->typed->fn->source;
    FrDiag *error = fr_diag(&job->typed->arena, FR_INTERNAL_ERROR, "%s: %s", where, problem);
    fr_label(error, (FrSpan){source, source->first_line, 0, 0}, NULL);
    job->error = error;
}

static void verify(Job *job, const FrFunc *fn, const char *pass)
{
#ifdef FERRULE_VERIFY
    const char *problem = job->error ? NULL : fr_verify(fn, &job->scratch);
    if (problem)
        fail_internally(job, pass,
                        fr_format(&job->scratch, "%s\n%s", problem,
                                  fr_print_func(&job->scratch, fn, NULL, NULL)));
#else
    (void)job, (void)fn, (void)pass;
#endif
}

typedef struct {
    const char *name;
    void (*run)(FrFunc *fn, FrArena *scratch);
} Pass;

static const Pass host_array_passes[] = {
    {"reuse_buffers", fr_reuse_buffers},
    {"merge_siblings", fr_merge_siblings},
};

static const Pass scalar_passes[] = {
    {"expand_parallel_ops", fr_expand_parallel_ops},
    {"simplify", fr_simplify},
    {"merge_header_loads", fr_merge_header_loads},
    {"apply_ranges", fr_apply_ranges},
    {"join_latches", fr_join_latches},
    {"simplify", fr_simplify},
    {"remove_dead", fr_remove_dead},
};

static void batch_loops(FrFunc *fn, FrArena *scratch)
{
    fr_batch_loops(fn, fr_codegen_vectors(), scratch);
}

static const Pass host_scalar_passes[] = {
    {"promote_items", fr_promote_items},
    {"shorten_descent", fr_shorten_descent},
    {"jam_loops", fr_jam_loops},
    {"batch_loops", batch_loops},
    {"split_stages", fr_split_stages},
    {"defer_checks", fr_defer_checks},
    {"place_on_stack", fr_place_on_stack},
    {"remove_branches", fr_remove_branches},
    {"guess_remainders", fr_guess_remainders},
};

static bool is_switched_off(const Job *job, const Pass *pass)
{
    return job->typed->options.unfused &&
           (pass->run == fr_fuse || pass->run == fr_fuse_on_host || pass->run == fr_reuse_buffers ||
            pass->run == fr_merge_siblings);
}

static void run_passes(Job *job, const Pass *passes, size_t count)
{
    FR_EACH (fn, job->unit.funcs) {
        for (size_t i = 0; i < count && !job->error; i++) {
            if (!is_switched_off(job, &passes[i]))
                passes[i].run(*fn, &job->scratch);
            verify(job, *fn, passes[i].name);
            fr_arena_free(&job->scratch);
        }
    }
}

static void run_array_passes(Job *job, void (*fuse)(FrFunc *fn, FrArena *scratch))
{
    const Pass passes[] = {
        {"simplify", fr_simplify},         {"remove_dead", fr_remove_dead},
        {"settle_apart", fr_settle_apart}, {"fuse", fuse},
        {"remove_dead", fr_remove_dead},   {"expand_loans", fr_expand_loans},
    };
    run_passes(job, passes, FR_COUNT(passes));
}

static const Pass tidying_passes[] = {{"simplify", fr_simplify}, {"remove_dead", fr_remove_dead}};

static void run_device_pass(Job *job, FrOffload *offload, const char *name,
                            void (*run)(FrOffload *, FrFunc *, FrArena *))
{
    if (job->error)
        return;
    run(offload, job->unit.funcs.at[0], &job->scratch);
    if (offload->obstacle) {
        FrDiag *error =
            fr_diag(&job->typed->arena, FR_TYPING_ERROR, "a device cannot %s", offload->obstacle);
        fr_label(error, offload->where, NULL);
        job->error = error;
    }
    verify(job, job->unit.funcs.at[0], name);
    run_passes(job, tidying_passes, FR_COUNT(tidying_passes));
}

/* Only the entry can reach the device's memory, since all but recursive callees are inlined. */
static void offload(Job *job, FrStage last)
{
    const FrPlacement *placement = job->typed->placement;
    FrFunc *entry = job->unit.funcs.at[0];
    job->program->plan = fr_new_device_plan(job->unit.lasting, placement->device);
    FrOffload offload = {.unit = &job->unit, .plan = job->program->plan};
    FrSignatureParts signature = {placement->arguments, job->typed->result};
    job->error = fr_infer_residence(&offload, entry, signature, &job->typed->arena, &job->scratch);
    verify(job, entry, "infer_residence");
    run_device_pass(job, &offload, "make_segments", fr_make_segments);
    if (last > FR_STAGE_GPU)
        run_device_pass(job, &offload, "extract_kernels", fr_extract_kernels);
    if (job->notes && !job->error)
        fr_note_plan(offload.plan, job->notes);
}

static void make_explicit(Job *job)
{
    FrUnit *unit = &job->unit;
    if (!job->error)
        fr_add_polls(unit, &job->scratch);
    FR_EACH (fn, unit->funcs)
        verify(job, *fn, "add_polls");
    /* Outlining appends tasks, which are counted in their turn. */
    for (uint32_t i = 0; i < unit->funcs.n && !job->error; i++) {
        FrFunc *fn = unit->funcs.at[i];
        fr_outline_forks(unit, fn, &job->scratch);
        verify(job, fn, "outline_forks");
        if (!job->error)
            fr_connect_handlers(unit, fn, &job->scratch);
        verify(job, fn, "connect_handlers");
        if (!job->error)
            fr_count_references(unit, fn, &job->scratch);
        verify(job, fn, "count_references");
        fr_arena_free(&job->scratch);
    }
    if (unit->generators.count == 0 || job->error)
        return;
    fr_place_frames(unit, &job->scratch);
    FR_EACH (fn, unit->funcs)
        verify(job, *fn, "place_frames");
}

static bool infer(void *session, FrTyped *typed)
{
    return fr_infer(session, typed);
}

static void type_job(void *context)
{
    Job *job = context;
    if (!fr_infer(&job->session, job->typed))
        job->error = job->typed->error;
}

static void survey(const Job *job, void (*take_notes)(const FrUnit *))
{
    if (job->notes && !job->error)
        take_notes(&job->unit);
}

static void begin_unit(Job *job, FrArena *lasting)
{
    static _Atomic uint64_t units_made;
    job->unit = (FrUnit){.arena = &job->arena, .lasting = lasting};
    /* Code that is kept must not depend on what this process happened to compile before it. */
    job->unit.is_self_contained = !job->compiled || job->typed->cache;
    job->unit.notes = job->notes;
    /* A report would take the loop over strips for one of the user's. */
    job->unit.ignores_signals = job->typed->options.ignores_signals || job->notes;
    job->unit.watch = &job->watch;
    job->unit.cache = job->typed->cache;
    job->unit.name = fr_format(lasting, "fr%llu", (unsigned long long)++units_made);
}

static void translate(Job *job, FrStage last)
{
    fr_start_watch(&job->watch);
    type_job(job);
    fr_lap(&job->watch, FR_PHASE_TYPING);
    if (job->error)
        return;
    begin_unit(job, &job->program->lasting);
    job->error =
        fr_lower_unit(&job->unit, job->typed, (FrInferrer){infer, &job->session}, &job->callees);
    FR_EACH (fn, job->unit.funcs)
        verify(job, *fn, "lower");
    fr_lap(&job->watch, FR_PHASE_LOWERING);
    survey(job, fr_begin_survey);
    if (last >= FR_STAGE_FUSED)
        run_array_passes(job, job->typed->placement ? fr_fuse : fr_fuse_on_host);
    survey(job, fr_survey_fusion);
    if (last >= FR_STAGE_GPU && job->typed->placement && !job->error)
        offload(job, last);
    if (last >= FR_STAGE_FUSED && !job->typed->placement)
        run_passes(job, host_array_passes, FR_COUNT(host_array_passes));
    if (last >= FR_STAGE_SCALAR) {
        run_passes(job, scalar_passes, FR_COUNT(scalar_passes));
        if (!job->typed->placement)
            run_passes(job, host_scalar_passes, FR_COUNT(host_scalar_passes));
        survey(job, fr_survey_memory);
        survey(job, fr_survey_threads);
        make_explicit(job);
        run_passes(job, &(Pass){"drop_empty_latches", fr_drop_empty_latches}, 1);
        for (uint32_t i = 0; i < job->unit.funcs.n && !job->error; i++)
            fr_mark_if_light(&job->unit, job->unit.funcs.at[i], &job->scratch);
    }
    fr_lap(&job->watch, FR_PHASE_PASSES);
}

static void share_callees(Job *job)
{
    FrProgram *program = job->program;
    if (job->callees.n)
        fr_add_types(&program->types, &job->typed->held);
    FR_EACH (callee, job->callees) {
        FrTyped *typed = callee->typed;
        if (callee->fn->blocks.n == 0) {
            FR_PUSH(&program->lasting, program->callees, typed->program);
            typed->program->references++;
        } else if (!typed->program) {
            typed->symbol = callee->fn->name;
            typed->uses_threads = job->unit.uses_threads;
            typed->escapes = job->unit.escapes;
            typed->program = program;
            program->references++;
        }
    }
}

/* A callee that asks for its code to be kept has none but what is in this unit. */
static void cache_for_callees(Job *job)
{
    FR_EACH (callee, job->callees)
        if (!job->unit.cache && callee->fn->blocks.n)
            job->unit.cache = callee->typed->cache;
}

static void compile_job(void *context)
{
    Job *job = context;
    const char *problem = NULL;
    translate(job, FR_STAGE_ASSEMBLY);
    if (job->error)
        return;
    cache_for_callees(job);
    job->program->code = fr_codegen_load(&job->unit, &problem);
    if (!job->program->code) {
        fail_internally(job, "code generation", problem);
        return;
    }
    share_callees(job);
    *job->compiled = (FrCompiled){
        .entry = fr_codegen_entry(job->program->code, job->unit.funcs.at[0]->name),
        .uses_threads = job->unit.uses_threads,
        .escapes = job->unit.escapes,
        .warnings = job->unit.warnings.at,
        .nwarnings = job->unit.warnings.n,
        .ninstructions = fr_unit_size(&job->unit),
        .program = job->program,
        .plan = job->program->plan,
    };
    fr_lap(&job->watch, FR_PHASE_LINKING);
    job->compiled->watch = job->watch;
    job->program->references++;
}

static void list_job(void *context)
{
    Job *job = context;
    translate(job, job->stage);
    if (job->error)
        return;
    if (job->stage < FR_STAGE_LLVM) {
        FR_EACH (fn, job->unit.funcs)
            fr_append(job->listing_arena, &job->listing, "%s",
                      fr_print_func(&job->arena, *fn, NULL, NULL));
        return;
    }
    const char *problem = NULL;
    FrListing form = job->stage == FR_STAGE_LLVM ? FR_LISTING_LLVM : FR_LISTING_ASSEMBLY;
    const char *text = fr_codegen_listing(&job->unit, form, &problem);
    if (text)
        fr_append(job->listing_arena, &job->listing, "%s", text);
    else
        fail_internally(job, "code generation", problem);
}

static void explain_job(void *context)
{
    Job *job = context;
    translate(job, FR_STAGE_LLVM);
    const char *problem = job->error ? NULL : fr_codegen_explain(&job->unit);
    if (problem)
        fail_internally(job, "code generation", problem);
    survey(job, fr_end_survey);
}

static FrStatus run_job(Job *job, void (*work)(void *))
{
    job->program = calloc(1, sizeof *job->program);
    if (!job->program)
        return FR_OUT_OF_MEMORY;
    job->program->references = 1;
    FR_COLLECT_TYPES(&job->typed->held);
    bool had_memory = fr_guarded_with_room(work, job);
    fr_end_session(&job->session);
    fr_arena_free(&job->scratch);
    fr_arena_free(&job->arena);
    fr_free_program(job->program);
    if (job->error)
        job->typed->error = job->error;
    return !had_memory ? FR_OUT_OF_MEMORY : job->error ? FR_REFUSED : FR_OK;
}

FrStatus fr_type(FrTyped *typed)
{
    return run_job(&(Job){.typed = typed}, type_job);
}

FrStatus fr_compile(FrTyped *typed, FrCompiled *compiled)
{
    return run_job(&(Job){.typed = typed, .compiled = compiled}, compile_job);
}

FrStatus fr_listing(FrTyped *typed, FrStage stage, FrArena *arena, const char **text)
{
    Job job = {.typed = typed, .stage = stage, .listing_arena = arena};
    FrStatus status = run_job(&job, list_job);
    *text = job.listing.at;
    return status;
}

FrStatus fr_explain(FrTyped *typed, FrNotes *notes)
{
    return run_job(&(Job){.typed = typed, .notes = notes}, explain_job);
}

typedef struct {
    Job job; /* first, so that the work can find the rest */
    FrKernel kernel;
    FrArena *lasting;
    FrKernelUser *use;
    void *context;
} KernelJob;

static void fit_to_device(Job *job)
{
    FR_EACH (fn, job->unit.funcs) {
        const FrInst *obstacle = job->error ? NULL : fr_drop_owners(*fn);
        if (obstacle)
            job->error = fr_refuse_on_device(&job->typed->arena, obstacle);
    }
    run_passes(job, &(Pass){"remove_dead", fr_remove_dead}, 1);
}

static void kernel_job(void *context)
{
    KernelJob *self = context;
    Job *job = &self->job;
    fr_start_watch(&job->watch);
    type_job(job);
    if (job->error)
        return;
    begin_unit(job, self->lasting);
    self->kernel.unit = &job->unit;
    job->error = fr_lower_kernel(&self->kernel, job->typed, (FrInferrer){infer, &job->session});
    FR_EACH (fn, job->unit.funcs)
        verify(job, *fn, "lower");
    survey(job, fr_begin_survey);
    run_array_passes(job, fr_fuse);
    survey(job, fr_survey_fusion);
    run_passes(job, scalar_passes, FR_COUNT(scalar_passes));
    fit_to_device(job);
    const char *problem =
        job->error ? NULL : self->use(&self->kernel, &job->scratch, self->context);
    if (problem)
        fail_internally(job, "code generation", problem);
}

FrStatus fr_use_kernel(FrTyped *typed, const FrKernel *settings, FrArena *lasting,
                       FrKernelUser *use, void *context)
{
    KernelJob self = {{.typed = typed, .notes = settings->notes}, *settings, lasting, use, context};
    return run_job(&self.job, kernel_job);
}

void fr_free_program(FrProgram *program)
{
    if (!program || --program->references > 0)
        return;
    if (program->code)
        fr_codegen_unload(program->code);
    fr_free_device_plan(program->plan);
    FR_EACH (callee, program->callees)
        fr_free_program(*callee);
    fr_free_type_set(&program->types);
    fr_arena_free(&program->lasting);
    free(program);
}

void fr_free_typed(FrTyped *typed)
{
    fr_free_program(typed->program);
    fr_free_type_set(&typed->held);
    fr_arena_free(&typed->arena);
}
