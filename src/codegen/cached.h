/* Finds a module's code in the disk cache.
 *
 * The key is a hash of the whole module as LLVM's passes would get it, so nothing that the emitter
 * reads can be left out of it. What runs afterwards must read only the module and the machine. */
#pragma once

#include "cache/store.h"
#include "codegen/emit.h"

typedef struct {
    FrDigest key;
    FR_VEC(const char *) symbols; /* the names that they had before they were numbered */
} FrLookup;

/* Numbers the symbols whose names depend on what the process compiled before, and then looks.
 * Gives the object file or the PTX, or NULL. */
LLVMMemoryBufferRef fr_recall_code(FrModule *module, FrLookup *lookup);
void fr_remember_code(const FrModule *module, const FrLookup *lookup, LLVMMemoryBufferRef code);

/* Takes an object file with numbered symbols, and gives it with their names; NULL on failure. */
LLVMMemoryBufferRef fr_restore_symbols(FrModule *module, const FrLookup *lookup,
                                       LLVMMemoryBufferRef numbered);
