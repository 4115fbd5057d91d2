#include "codegen/optimise.h"

#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#include "codegen/counters.h"

/* The back end takes most of LLVM's time, in proportion to the code that it is given. So what
 * counts most here is how many copies of a loop are made. */
static const char *const options[] = {
    "ferrule",
    /* A stride is in bytes, so a copy of the loop for a stride of 1 would hardly ever run. */
    "-enable-mem-access-versioning=false",
    /* A test for overlap that covers all of a loop's rows would fail where each row's passes. */
    "-hoist-runtime-checks=false",
    /* Lets a sum of sines vectorise and still add in order; loops.c exempts cheaper sums. */
    "-force-ordered-reductions",
    /* Only the smallest loops gain from unrolling by a run-time count. */
    "-unroll-partial-threshold=24",
    "-unroll-max-count=4",

    /* Passes of the back end that take time and gain nothing in numerical loops. */
    "-disable-constant-hoisting",
    "-disable-mergeicmps",
    "-disable-partial-libcall-inlining",
    "-disable-postra-machine-licm",
    "-disable-postra-machine-sink",
    "-disable-replace-with-vec-lib",
    "-disable-ssc",
    "-no-stack-coloring",
#ifdef FERRULE_SANITIZE
    /* The heap only, since the JIT runs no constructors. Calls compile sooner than inline checks.
     */
    "-asan-globals=0",
    "-asan-stack=0",
    "-asan-constructor-kind=none",
    "-asan-instrumentation-with-call-threshold=0",
#endif
#if defined(__x86_64__)
    "-disable-post-ra",
    "-disable-x86-lea-opt",
    "-no-x86-call-frame-opt",
    "-x86-disable-avoid-SFB",
    /* A short loop is slower where it straddles two cache lines. */
    "-x86-experimental-pref-innermost-loop-alignment=6",
#endif
};

#define COMBINE "instcombine<no-verify-fixpoint>,"

/* The IR arrives inlined, folded and with its ranges proved, so most of -O3 would find nothing.
 * Only function passes may run: a module pass would delete the unused vector forms of math.c. */
static const char early_passes[] =
    /* Canonical form, without the branches that choose only among unused values. */
    "sroa,adce," COMBINE "simplifycfg,jump-threading,correlated-propagation,"
    /* Find bit counts that were written out, and narrow what is computed in 64 bits for nothing. */
    "aggressive-instcombine,"
    /* Test loops at the bottom, and move invariant values and checks out of them. */
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>),simplifycfg,"
    /* Copies and fills become library calls, and short fixed loops straight code. */
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),";

/* Reuse loads, and join stores on two arms so that the vectoriser needs no masks. Joining makes
 * selects, which must be combined before the vectoriser knows them for sums. */
static const char vector_passes[] =
    "gvn," COMBINE "loop-mssa(licm),simplifycfg<hoist-common-insts;sink-common-insts>," COMBINE
    "loop-vectorize,loop-load-elim," COMBINE "simplifycfg,";

/* An item that is carried to the next iteration costs a shuffle for each vector, and leaves the
 * loop's remainder scalar. Loads of different neighbours on two arms, once joined, need a gather.
 * So both wait until only scalar loops are left. */
static const char stencil_passes[] =
    "mldst-motion,gvn<no-load-pre>," COMBINE
    "loop-mssa(licm),simplifycfg<hoist-common-insts>," COMBINE
    "loop-vectorize,loop-load-elim,gvn," COMBINE "simplifycfg<sink-common-insts>,";

/* Pairs the parts of complex numbers and the items of short rows. */
static const char pairing_passes[] = "slp-vectorizer,";

/* Unroll, and hoist the overlap checks and broadcasts that vectorising left in outer loops. */
static const char late_passes[] =
    "loop-unroll<O3>,loop-mssa(licm),instsimplify,div-rem-pairs,simplifycfg";

/* A loop over an inlined generator starts it in its first iteration. Once that is peeled off, the
 * rest is an ordinary loop. */
static const char generator_passes[] =
    "function(sroa," COMBINE "simplifycfg,jump-threading,loop-mssa(loop-rotate),simplifycfg,"
    "loop(loop-unroll-full),simplifycfg),";

/* These take time in proportion to size. */
static const char light_passes[] = "sroa,early-cse";

void fr_set_llvm_options(void)
{
    LLVMParseCommandLineOptions(FR_COUNT(options), options, NULL);
}

/* On one function, or on all if that is NULL. */
static void run_passes(FrModule *module, LLVMValueRef function, const char *names)
{
    LLVMPassBuilderOptionsRef tuning = LLVMCreatePassBuilderOptions();
    LLVMTargetMachineRef target = module->machine->target;
    LLVMErrorRef error = function ? LLVMRunPassesOnFunction(function, names, target, tuning)
                                  : LLVMRunPasses(module->llvm, names, target, tuning);
    LLVMDisposePassBuilderOptions(tuning);
    if (error)
        fr_module_fail(module, "%s", fr_take_error(module->scratch, error));
}

/* The other passes then leave it alone, and the back end takes its quickest ways. */
static void optimise_lightly(FrModule *module, LLVMValueRef function)
{
    run_passes(module, function, light_passes);
    fr_add_attribute(function, LLVMAttributeFunctionIndex, "noinline", 0);
    fr_add_attribute(function, LLVMAttributeFunctionIndex, "optnone", 0);
}

/* What the passes would undo. */
static void touch_up(const FrModule *module, LLVMValueRef function)
{
    fr_drop_idle_arguments(function);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
             at = LLVMGetNextInstruction(at)) {
            fr_shorten_chain(module, at);
            fr_keep_select(module, at);
            fr_store_whole_vector(module, at);
            fr_convert_by_halves(module, at);
        }
    }
}

void fr_optimise(FrModule *module)
{
    const FrUnit *unit = module->unit;
    /* The cache has renamed the functions, so they cannot be found from the unit's. */
    for (LLVMValueRef at = LLVMGetFirstFunction(module->llvm); at; at = LLVMGetNextFunction(at))
        if (LLVMGetStringAttributeAtIndex(at, LLVMAttributeFunctionIndex, FR_LIGHT,
                                          strlen(FR_LIGHT)))
            optimise_lightly(module, at);
    const char *all = fr_format(module->scratch, "%s%sfunction(%s%s%s%s)",
                                unit->snippets.n ? "always-inline," : "",
                                unit->generators.count ? generator_passes : "", early_passes,
                                module->has_stencil ? stencil_passes : vector_passes,
                                module->skips_pairing ? "" : pairing_passes, late_passes);
    run_passes(module, NULL, all);
    for (LLVMValueRef at = LLVMGetFirstFunction(module->llvm); at; at = LLVMGetNextFunction(at))
        touch_up(module, at);
    fr_bind_loop_math(module);
    fr_hide_plain_counters(module);
}

void fr_check_accesses(FrModule *module)
{
    for (LLVMValueRef at = LLVMGetFirstFunction(module->llvm); at; at = LLVMGetNextFunction(at))
        if (!LLVMIsDeclaration(at))
            fr_add_attribute(at, LLVMAttributeFunctionIndex, "sanitize_address", 0);
    run_passes(module, NULL, "asan");
}
