/* From a specialisation to code that can be called. Each function sets its own fr_guarded. */
#pragma once

#include "gpu/residence.h"
#include "ir/kernel.h"
#include "lower/typed.h"

typedef struct FrProgram FrProgram;

/* Where the arguments of an offloaded specialisation live. */
typedef struct FrPlacement {
    FrDevice *device;
    const FrArgumentPart *arguments;
} FrPlacement;

typedef struct {
    FrEntry *entry;
    bool uses_threads; /* the caller must let go of the GIL, since a task may print */
    unsigned escapes;
    FrDiag *const *warnings;
    uint32_t nwarnings;
    FrProgram *program;
    FrDevicePlan *plan;     /* the program's, if it is offloaded */
    uint32_t ninstructions; /* that LLVM was given */
    FrStopwatch watch;
} FrCompiled;

typedef enum { FR_OK, FR_REFUSED, FR_OUT_OF_MEMORY } FrStatus;

/* Infers the types if they are not known yet. FR_REFUSED leaves the reason in typed->error. */
FrStatus fr_type(FrTyped *typed);

/* Types, lowers, optimises and loads. The program must be freed before `typed`'s arena. */
FrStatus fr_compile(FrTyped *typed, FrCompiled *compiled);
void fr_free_program(FrProgram *program);
/* Frees the arena, and lets go of any code that serves calls from compiled functions. */
void fr_free_typed(FrTyped *typed);

typedef enum {
    FR_STAGE_LOWERED,
    FR_STAGE_FUSED,
    FR_STAGE_GPU,
    FR_STAGE_SCALAR,
    FR_STAGE_LLVM,
    FR_STAGE_ASSEMBLY,
} FrStage;

/* Compiles again as far as `stage`, and gives that as text in `arena`. */
FrStatus fr_listing(FrTyped *typed, FrStage stage, FrArena *arena, const char **text);

/* Compiles again, callees included, to note the decisions. Makes no code. */
FrStatus fr_explain(FrTyped *typed, FrNotes *notes);

/* May change the kernel, whose IR is freed when it returns. Gives NULL, or what went wrong. */
typedef const char *FrKernelUser(FrKernel *kernel, FrArena *scratch, void *context);

/* Types, lowers and optimises `typed` as a kernel with the options in `settings`, and runs `use` on
 * it under the guard. Names, links and fault sites go in `lasting`. */
FrStatus fr_use_kernel(FrTyped *typed, const FrKernel *settings, FrArena *lasting,
                       FrKernelUser *use, void *context);
