/* Scalar IR to machine code. The only layer that includes LLVM. The GIL stands for a lock on
 * all of it. */
#pragma once

#include "ir/kernel.h"
#include "ir/lanes.h"
#include "runtime/runtime.h"

typedef struct FrCode FrCode;

typedef enum { FR_LISTING_LLVM, FR_LISTING_ASSEMBLY } FrListing;

/* Makes further C functions callable by CALL_C; the table ends with a NULL name and must last.
 * The runtime's, libm's and the exported functions of loaded units need no call. */
void fr_codegen_define(const FrSymbol *symbols);

/* Optimises the unit, makes its machine code and links it. NULL with *error (in the unit's arena)
 * on failure. */
FrCode *fr_codegen_load(const FrUnit *unit, const char **error);
FrEntry *fr_codegen_entry(const FrCode *code, const char *symbol);
void fr_codegen_unload(FrCode *code);

/* What fr_codegen_load would make of the unit, as text in its arena; loads nothing. */
const char *fr_codegen_listing(const FrUnit *unit, FrListing listing, const char **error);

/* What is wrong with the text of a snippet, in `arena`; or NULL. */
const char *fr_codegen_check_snippet(FrArena *arena, const char *text);

/* Adds what the optimiser does with each loop to the unit's notes. Gives an error, or NULL. */
const char *fr_codegen_explain(const FrUnit *unit);

typedef struct {
    int sm, ptx_version;   /* 75 for 7.5 */
    const char *libdevice; /* its path, or NULL; read only if the kernel's math needs it */
} FrGpuTarget;

/* The module's variable of 16 bytes: the address of the record of failure, which the host sets,
 * then a 32-bit flag for a failure and a 32-bit count for the grid's barrier, which start at 0. */
#define FR_GPU_STATE "fr_state"

/* All of it is in the unit's `lasting` arena. */
typedef struct {
    const char *text, *symbol;
    /* A record holds a site's position in this list, counting from 1, and then its values. */
    FR_VEC(const FrFault *) sites;
    uint32_t record_slots;
    bool lacks_libdevice; /* which is then the error */
} FrPtx;

/* Fills in a zeroed `ptx`, whose text is PTX or the LLVM IR before it. Gives an error, or NULL. */
const char *fr_codegen_ptx(const FrKernel *kernel, const FrGpuTarget *target, FrListing listing,
                           FrPtx *ptx);

typedef struct {
    const char *llvm_version, *triple, *cpu, *features;
} FrHostMachine;

FrHostMachine fr_codegen_machine(FrArena *arena);
FrVectorUnit fr_codegen_vectors(void);
