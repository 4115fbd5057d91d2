/* Takes a unit through emission, optimisation and LLVM's back end. */
#include "codegen/codegen.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/ErrorHandling.h>
#include <setjmp.h>
#include <stdio.h>

#include "base/hold.h"
#include "codegen/cached.h"
#include "codegen/jit.h"
#include "codegen/optimise.h"
#include "codegen/ptx.h"
#include "codegen/remarks.h"

typedef struct Job Job;
struct Job {
    FrModule module;
    FrGpuModule *gpu;
    void (*finish)(Job *job); /* what to make of the optimised module */
    char complaint[512];      /* LLVM's first error; no arena may be used under its frames */
    jmp_buf escape;
    bool is_abandoned;
    bool is_cached;
    FrLookup lookup;
    LLVMMemoryBufferRef recalled; /* what the back end made of this module before */
    const char *snippet;          /* if set, the job only reads it */
    FrCode *code;
    const char *text;
};

/* LLVM gives its fatal error handler no context. */
static Job *current_job;

/* LLVM exits if this returns. Leaking a half-built module is the lesser harm. */
static void abandon_job(const char *reason)
{
    snprintf(current_job->complaint, sizeof current_job->complaint, "%s", reason);
    current_job->is_abandoned = true;
    longjmp(current_job->escape, 1);
}

/* Without a handler LLVM prints its diagnostics, and exits after an error. */
static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    Job *job = context;
    fr_hear_remark(&job->module, diagnostic);
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError || job->complaint[0])
        return;
    char *message = LLVMGetDiagInfoDescription(diagnostic);
    snprintf(job->complaint, sizeof job->complaint, "%s", message);
    LLVMDisposeMessage(message);
}

static bool has_failed(Job *job)
{
    if (job->complaint[0])
        fr_module_fail(&job->module, "%s", job->complaint);
    return job->module.error;
}

static void verify(FrModule *module)
{
#ifdef FERRULE_VERIFY
    char *message;
    if (LLVMVerifyModule(module->llvm, LLVMReturnStatusAction, &message))
        fr_module_fail(module, "invalid LLVM IR: %s", fr_take_message(module->scratch, message));
    else
        LLVMDisposeMessage(message);
#else
    (void)module;
#endif
}

/* NULL after a failure. */
static LLVMMemoryBufferRef run_back_end(Job *job, LLVMCodeGenFileType kind)
{
    if (job->recalled)
        return job->recalled;
    FrModule *module = &job->module;
    LLVMMemoryBufferRef output = NULL;
    char *message;
    if (LLVMTargetMachineEmitToMemoryBuffer(module->machine->target, module->llvm, kind, &message,
                                            &output))
        fr_module_fail(module, "%s", fr_take_message(module->scratch, message));
    if (has_failed(job)) {
        if (output)
            LLVMDisposeMemoryBuffer(output);
        return NULL;
    }
    if (job->is_cached)
        fr_remember_code(module, &job->lookup, output);
    return output;
}

static void load(Job *job)
{
    FrModule *module = &job->module;
#ifdef FERRULE_SANITIZE
    fr_check_accesses(module);
#endif
    LLVMMemoryBufferRef object = run_back_end(job, LLVMObjectFile);
    fr_lap(module->unit->watch, FR_PHASE_CODEGEN);
    if (object && job->is_cached)
        object = fr_restore_symbols(module, &job->lookup, object);
    if (object)
        job->code = fr_link_object(module->unit, object, module->link_table_name, &module->error);
}

static void list_assembly(Job *job)
{
    LLVMMemoryBufferRef text = run_back_end(job, LLVMAssemblyFile);
    if (text)
        job->text = fr_take_buffer(job->module.unit->arena, text);
}

static void list_llvm(Job *job)
{
    job->text = fr_take_message(job->module.unit->arena, LLVMPrintModuleToString(job->module.llvm));
}

static void note_loops(Job *job)
{
    fr_note_loops(&job->module);
}

static bool run_stage(Job *job, void (*stage)(FrModule *), FrPhase phase)
{
    stage(&job->module);
    fr_lap(job->module.unit->watch, phase);
    if (!has_failed(job))
        verify(&job->module);
    return !has_failed(job);
}

/* The first stage must put into the module all that the code depends on; see cached.h. */
static void run_stages(Job *job)
{
    if (!run_stage(job, job->gpu ? fr_emit_kernel : fr_emit_unit, FR_PHASE_PASSES))
        return;
    if (job->is_cached)
        job->recalled = fr_recall_code(&job->module, &job->lookup);
    if (job->recalled || run_stage(job, job->gpu ? fr_optimise_kernel : fr_optimise, FR_PHASE_LLVM))
        job->finish(job);
}

static void try_stages(void *context)
{
    current_job = context;
    if (setjmp(current_job->escape))
        fr_module_fail(&current_job->module, "%s", current_job->complaint);
    else if (current_job->snippet)
        fr_parse_llvm(&current_job->module, current_job->snippet);
    else
        run_stages(current_job);
}

/* A context never frees its types and constants, so each job has its own. */
static const char *run_job(Job *job, const FrUnit *unit)
{
    const FrMachine *machine = job->gpu ? fr_gpu_machine(job->gpu->target) : fr_machine();
    if (!machine->target)
        return "LLVM cannot make code for this processor";
    FrArena scratch = {0};
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, note_diagnostic, job);
    LLVMContextSetDiscardValueNames(context, true);
    job->module = (FrModule){
        .unit = unit,
        .machine = machine,
        .gpu = job->gpu,
        .scratch = &scratch,
        .context = context,
        .llvm = LLVMModuleCreateWithNameInContext(unit->name, context),
        .builder = LLVMCreateBuilderInContext(context),
    };
    LLVMSetTarget(job->module.llvm, machine->triple);
    LLVMSetModuleDataLayout(job->module.llvm, machine->layout);

    LLVMInstallFatalErrorHandler(abandon_job);
    bool had_memory = fr_guarded(try_stages, job);
    LLVMResetFatalErrorHandler();
    current_job = NULL;

    LLVMDisposeBuilder(job->module.builder);
    if (job->gpu && !job->is_abandoned)
        fr_end_line_info(&job->module);
    if (!job->is_abandoned)
        LLVMContextDispose(context);
    fr_arena_free(&scratch);
    if (!had_memory)
        fr_run_out();
    return job->module.error;
}

FrCode *fr_codegen_load(const FrUnit *unit, const char **error)
{
    Job job = {.finish = load, .is_cached = unit->cache};
    *error = run_job(&job, unit);
    return job.code;
}

const char *fr_codegen_listing(const FrUnit *unit, FrListing listing, const char **error)
{
    Job job = {.finish = listing == FR_LISTING_LLVM ? list_llvm : list_assembly};
    *error = run_job(&job, unit);
    return job.text;
}

const char *fr_codegen_check_snippet(FrArena *arena, const char *text)
{
    return run_job(&(Job){.snippet = text}, &(FrUnit){.arena = arena, .name = "snippet"});
}

const char *fr_codegen_explain(const FrUnit *unit)
{
    return run_job(&(Job){.finish = note_loops}, unit);
}

const char *fr_codegen_ptx(const FrKernel *kernel, const FrGpuTarget *target, FrListing listing,
                           FrPtx *ptx)
{
    FrGpuModule gpu = {.kernel = kernel, .target = target, .result = ptx};
    Job job = {.gpu = &gpu, .finish = listing == FR_LISTING_LLVM ? list_llvm : list_assembly};
    job.is_cached = kernel->unit->cache && listing == FR_LISTING_ASSEMBLY;
    const char *error = run_job(&job, kernel->unit);
    if (!error)
        ptx->text = fr_strdup(kernel->unit->lasting, job.text);
    return error;
}

FrHostMachine fr_codegen_machine(FrArena *arena)
{
    const FrMachine *machine = fr_machine();
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    return (FrHostMachine){fr_format(arena, "%u.%u.%u", major, minor, patch), machine->triple,
                           machine->cpu, machine->features};
}
