#include "codegen/jit.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hold.h"
#include "codegen/machine.h"
#include "codegen/object.h"
#include "codegen/sleef.h"
#include "vecmath/vecmath.h"

enum { MAX_TABLES = 16 };

struct FrCode {
    LLVMOrcResourceTrackerRef tracker;
};

static struct {
    LLVMOrcLLJITRef orc;
    const FrSymbol *tables[MAX_TABLES];
    size_t ntables;
    void *libm;
    char cause[512]; /* of a failed lookup, whose own error names only what was looked up */
} jit = {.tables = {fr_runtime_symbols}, .ntables = 1};

void fr_codegen_define(const FrSymbol *symbols)
{
    for (size_t i = 0; i < jit.ntables; i++)
        if (jit.tables[i] == symbols)
            return;
    if (jit.ntables < MAX_TABLES)
        jit.tables[jit.ntables++] = symbols;
}

static uintptr_t find_symbol(const char *name)
{
    for (size_t i = 0; i < jit.ntables; i++)
        for (const FrSymbol *symbol = jit.tables[i]; symbol->name; symbol++)
            if (!strcmp(symbol->name, name))
                return (uintptr_t)symbol->address;
#ifdef FERRULE_SANITIZE
    if (!strncmp(name, "__asan_", strlen("__asan_")))
        return (uintptr_t)dlsym(RTLD_DEFAULT, name);
#endif
    const FrSymbol *routine = fr_vecmath_symbol(name);
    if (routine)
        return (uintptr_t)routine->address;
    void *address = fr_sleef_symbol(name);
    if (!address && jit.libm)
        address = dlsym(jit.libm, name); /* this searches libc too */
    return (uintptr_t)address;
}

static LLVMErrorRef define_symbol(LLVMOrcJITDylibRef library, LLVMOrcSymbolStringPoolEntryRef name)
{
    uintptr_t address = find_symbol(LLVMOrcSymbolStringPoolEntryStr(name));
    if (!address)
        return NULL;
    LLVMOrcRetainSymbolStringPoolEntry(name);
    LLVMOrcCSymbolMapPair pair = {name, {address, {LLVMJITSymbolGenericFlagsExported, 0}}};
    LLVMOrcMaterializationUnitRef definition = LLVMOrcAbsoluteSymbols(&pair, 1);
    LLVMErrorRef error = LLVMOrcJITDylibDefine(library, definition);
    if (error)
        LLVMOrcDisposeMaterializationUnit(definition);
    return error;
}

/* ORC calls this with the names that an object file needs and that it does not know yet. */
static LLVMErrorRef define_missing(LLVMOrcDefinitionGeneratorRef generator, void *context,
                                   LLVMOrcLookupStateRef *state, LLVMOrcLookupKind kind,
                                   LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags flags,
                                   LLVMOrcCLookupSet wanted, size_t count)
{
    (void)generator, (void)context, (void)state, (void)kind, (void)flags;
    LLVMErrorRef error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        error = define_symbol(library, wanted[i].Name);
    return error;
}

static void note_cause(void *context, LLVMErrorRef error)
{
    (void)context;
    char *message = LLVMGetErrorMessage(error);
    snprintf(jit.cause, sizeof jit.cause, "%s", message);
    LLVMDisposeErrorMessage(message);
}

static LLVMErrorRef start_jit(void)
{
    /* It only links, so it is spared asking the processor for its features and reading them. */
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(fr_create_target("", "")));
    LLVMErrorRef error = LLVMOrcCreateLLJIT(&jit.orc, builder);
    if (error)
        return error;
    jit.libm = dlopen(LIBM_SO, RTLD_LAZY | RTLD_LOCAL);
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit.orc), note_cause,
                                            NULL);
    LLVMOrcJITDylibAddGenerator(
        LLVMOrcLLJITGetMainJITDylib(jit.orc),
        LLVMOrcCreateCustomCAPIDefinitionGenerator(define_missing, NULL, NULL));
    return NULL;
}

/* The first lookup of any of an object's symbols links all of it. */
static LLVMErrorRef link_now(const FrUnit *unit, const char *table_name)
{
    LLVMOrcExecutorAddress address;
    if (!unit->links.n) {
        FR_EACH (fn, unit->funcs)
            if ((*fn)->is_exported && (*fn)->blocks.n)
                return LLVMOrcLLJITLookup(jit.orc, &address, (*fn)->name);
        return NULL;
    }
    LLVMErrorRef error = LLVMOrcLLJITLookup(jit.orc, &address, table_name);
    for (uint32_t i = 0; i < unit->links.n && !error; i++)
        ((const void **)(uintptr_t)address)[i] = unit->links.at[i]->address;
    return error;
}

FrCode *fr_link_object(const FrUnit *unit, LLVMMemoryBufferRef object, const char *table_name,
                       const char **error)
{
    jit.cause[0] = '\0';
    LLVMErrorRef failure = jit.orc ? NULL : start_jit();
    FrCode *code = failure ? NULL : malloc(sizeof *code);
    if (!code) {
        LLVMDisposeMemoryBuffer(object);
        if (!failure)
            fr_run_out();
        *error = fr_take_error(unit->arena, failure);
        return NULL;
    }
    fr_keep_calls_indirect(
        (FrObjectFile){(char *)LLVMGetBufferStart(object), LLVMGetBufferSize(object)});
    code->tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit.orc));
    failure = LLVMOrcLLJITAddObjectFileWithRT(jit.orc, code->tracker, object);
    if (!failure)
        failure = link_now(unit, table_name);
    if (!failure)
        return code;
    fr_codegen_unload(code);
    *error = fr_take_error(unit->arena, failure);
    if (jit.cause[0])
        *error = fr_strdup(unit->arena, jit.cause);
    return NULL;
}

static bool succeeded(LLVMErrorRef error)
{
    if (error)
        LLVMConsumeError(error);
    return !error;
}

FrEntry *fr_codegen_entry(const FrCode *code, const char *symbol)
{
    LLVMOrcExecutorAddress address;
    if (!code || !succeeded(LLVMOrcLLJITLookup(jit.orc, &address, symbol)))
        return NULL;
    return (FrEntry *)(uintptr_t)address;
}

void fr_codegen_unload(FrCode *code)
{
    if (!code)
        return;
    succeeded(LLVMOrcResourceTrackerRemove(code->tracker));
    LLVMOrcReleaseResourceTracker(code->tracker);
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(jit.orc)));
    free(code);
}
