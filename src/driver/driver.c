/* Runs each kind of job, and keeps the programs that they make. */
#include "driver/driver.h"

#include "driver/pipeline.h"
#include "driver/room.h"
#include "ir/print.h"
#include "opt/survey.h"

#include <stdlib.h>

static void share_callees(FrJob *job)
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
static void cache_for_callees(FrJob *job)
{
    FR_EACH (callee, job->callees)
        if (!job->unit.cache && callee->fn->blocks.n)
            job->unit.cache = callee->typed->cache;
}

static void type_job(void *context)
{
    fr_type_job(context);
}

static void compile_job(void *context)
{
    FrJob *job = context;
    const char *problem = NULL;
    fr_run_pipeline(job, FR_STAGE_ASSEMBLY);
    if (job->error)
        return;
    cache_for_callees(job);
    job->program->code = fr_codegen_load(&job->unit, &problem);
    if (!job->program->code) {
        fr_fail_internally(job, "code generation", problem);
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
    FrJob *job = context;
    fr_run_pipeline(job, job->stage);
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
        fr_fail_internally(job, "code generation", problem);
}

static void explain_job(void *context)
{
    FrJob *job = context;
    fr_run_pipeline(job, FR_STAGE_LLVM);
    const char *problem = job->error ? NULL : fr_codegen_explain(&job->unit);
    if (problem)
        fr_fail_internally(job, "code generation", problem);
    if (job->notes && !job->error)
        fr_end_survey(&job->unit);
}

static FrStatus run_job(FrJob *job, void (*work)(void *))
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
    return run_job(&(FrJob){.typed = typed}, type_job);
}

FrStatus fr_compile(FrTyped *typed, FrCompiled *compiled)
{
    return run_job(&(FrJob){.typed = typed, .compiled = compiled}, compile_job);
}

FrStatus fr_listing(FrTyped *typed, FrStage stage, FrArena *arena, const char **text)
{
    FrJob job = {.typed = typed, .stage = stage, .listing_arena = arena};
    FrStatus status = run_job(&job, list_job);
    *text = job.listing.at;
    return status;
}

FrStatus fr_explain(FrTyped *typed, FrNotes *notes)
{
    return run_job(&(FrJob){.typed = typed, .notes = notes}, explain_job);
}

typedef struct {
    FrJob job; /* first, so that the work can find the rest */
    FrKernel kernel;
    FrArena *lasting;
    FrKernelUser *use;
    void *context;
} KernelJob;

static void kernel_job(void *context)
{
    KernelJob *self = context;
    FrJob *job = &self->job;
    fr_run_kernel_pipeline(job, &self->kernel, self->lasting);
    const char *problem =
        job->error ? NULL : self->use(&self->kernel, &job->scratch, self->context);
    if (problem)
        fr_fail_internally(job, "code generation", problem);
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
