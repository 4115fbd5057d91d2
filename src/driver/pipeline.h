/* From a function's untyped IR to a unit that is ready for a code generator. */
#pragma once

#include "codegen/codegen.h"
#include "driver/device_plan.h"
#include "driver/driver.h"
#include "infer/infer.h"
#include "lower/lower.h"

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
} FrJob;

/* These need fr_guarded, and leave a refusal in the job's `error`. */
void fr_type_job(FrJob *job);
void fr_run_pipeline(FrJob *job, FrStage last);
void fr_run_kernel_pipeline(FrJob *job, FrKernel *kernel, FrArena *lasting);

void fr_fail_internally(FrJob *job, const char *where, const char *problem);
