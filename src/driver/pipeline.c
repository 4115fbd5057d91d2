/* The passes, in order. */
#include "driver/pipeline.h"

#include "arrays/passes.h"
#include "gpu/plan_notes.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "loops/passes.h"
#include "lower/device.h"
#include "opt/passes.h"
#include "opt/polls.h"
#include "opt/survey.h"

void fr_fail_internally(FrJob *job, const char *where, const char *problem)
{
    const FrSource *source = job->typed->fn->source;
    FrDiag *error = fr_diag(&job->typed->arena, FR_INTERNAL_ERROR, "%s: %s", where, problem);
    fr_label(error, (FrSpan){source, source->first_line, 0, 0}, NULL);
    job->error = error;
}

static void verify(FrJob *job, const FrFunc *fn, const char *pass)
{
#ifdef FERRULE_VERIFY
    const char *problem = job->error ? NULL : fr_verify(fn, &job->scratch);
    if (problem)
        fr_fail_internally(job, pass,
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
    {"merge_loads", fr_merge_loads},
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
    {"compare_squares", fr_compare_squares},
    {"jam_loops", fr_jam_loops},
    {"batch_loops", batch_loops},
    {"split_stages", fr_split_stages},
    {"relay_items", fr_relay_items},
    {"skip_quiet_blocks", fr_skip_quiet_blocks},
    {"cut_into_segments", fr_cut_into_segments},
    {"defer_checks", fr_defer_checks},
    {"place_on_stack", fr_place_on_stack},
    {"remove_branches", fr_remove_branches},
    {"guess_remainders", fr_guess_remainders},
};

static bool is_switched_off(const FrJob *job, const Pass *pass)
{
    return job->typed->options.unfused &&
           (pass->run == fr_fuse || pass->run == fr_fuse_on_host || pass->run == fr_reuse_buffers ||
            pass->run == fr_merge_siblings);
}

static void run_passes(FrJob *job, const Pass *passes, size_t count)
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

static void run_array_passes(FrJob *job, void (*fuse)(FrFunc *fn, FrArena *scratch))
{
    const Pass passes[] = {
        {"simplify", fr_simplify},         {"remove_dead", fr_remove_dead},
        {"settle_apart", fr_settle_apart}, {"fuse", fuse},
        {"remove_dead", fr_remove_dead},   {"expand_loans", fr_expand_loans},
    };
    run_passes(job, passes, FR_COUNT(passes));
}

static const Pass tidying_passes[] = {{"simplify", fr_simplify}, {"remove_dead", fr_remove_dead}};

static void run_device_pass(FrJob *job, FrOffload *offload, const char *name,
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
static void offload(FrJob *job, FrStage last)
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

static void make_explicit(FrJob *job)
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

void fr_type_job(FrJob *job)
{
    if (!fr_infer(&job->session, job->typed))
        job->error = job->typed->error;
}

static void survey(const FrJob *job, void (*take_notes)(const FrUnit *))
{
    if (job->notes && !job->error)
        take_notes(&job->unit);
}

static void begin_unit(FrJob *job, FrArena *lasting)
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

void fr_run_pipeline(FrJob *job, FrStage last)
{
    fr_start_watch(&job->watch);
    fr_type_job(job);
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

static void fit_to_device(FrJob *job)
{
    FR_EACH (fn, job->unit.funcs) {
        const FrInst *obstacle = job->error ? NULL : fr_drop_owners(*fn);
        if (obstacle)
            job->error = fr_refuse_on_device(&job->typed->arena, obstacle);
    }
    run_passes(job, &(Pass){"remove_dead", fr_remove_dead}, 1);
}

void fr_run_kernel_pipeline(FrJob *job, FrKernel *kernel, FrArena *lasting)
{
    fr_start_watch(&job->watch);
    fr_type_job(job);
    if (job->error)
        return;
    begin_unit(job, lasting);
    kernel->unit = &job->unit;
    job->error = fr_lower_kernel(kernel, job->typed, (FrInferrer){infer, &job->session});
    FR_EACH (fn, job->unit.funcs)
        verify(job, *fn, "lower");
    survey(job, fr_begin_survey);
    run_array_passes(job, fr_fuse);
    survey(job, fr_survey_fusion);
    run_passes(job, scalar_passes, FR_COUNT(scalar_passes));
    fit_to_device(job);
}
