#include "codegen/cached.h"

#include <ctype.h>
#include <llvm-c/BitWriter.h>
#include <stdlib.h>
#include <string.h>

#include "cache/digest.h"
#include "codegen/object.h"

#define NUMBERED "fr_numbered_"

/* A unit's name is "fr" and the count of units so far, and begins each of its symbols. */
static void number_symbol(FrModule *module, FrLookup *lookup, LLVMValueRef global)
{
    size_t size;
    const char *name = LLVMGetValueName2(global, &size);
    if (size < 3 || strncmp(name, "fr", 2) != 0 || !isdigit((unsigned char)name[2]))
        return;
    const char *numbered = fr_format(module->scratch, NUMBERED "%u", lookup->symbols.n);
    FR_PUSH(module->scratch, lookup->symbols, fr_format(module->scratch, "%.*s", (int)size, name));
    LLVMSetValueName2(global, numbered, strlen(numbered));
}

static void number_symbols(FrModule *module, FrLookup *lookup)
{
    LLVMSetModuleIdentifier(module->llvm, "", 0);
    LLVMSetSourceFileName(module->llvm, "", 0);
    for (LLVMValueRef at = LLVMGetFirstFunction(module->llvm); at; at = LLVMGetNextFunction(at))
        number_symbol(module, lookup, at);
    for (LLVMValueRef at = LLVMGetFirstGlobal(module->llvm); at; at = LLVMGetNextGlobal(at))
        number_symbol(module, lookup, at);
}

static FrPiece text(const char *string)
{
    return (FrPiece){string, strlen(string)};
}

static FrDigest key_of(const FrModule *module)
{
    const FrCache *cache = module->unit->cache;
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module->llvm);
    FrPiece pieces[] = {
        {LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode)},
        text(module->machine->cpu),
        text(module->machine->features),
        fr_build_id(),
        text(cache->label),
        text(cache->context),
    };
    FrDigest key = fr_digest(pieces, FR_COUNT(pieces));
    LLVMDisposeMemoryBuffer(bitcode);
    return key;
}

LLVMMemoryBufferRef fr_recall_code(FrModule *module, FrLookup *lookup)
{
    FrCache *cache = module->unit->cache;
    number_symbols(module, lookup);
    lookup->key = key_of(module);
    FrCacheEntry entry;
    void *file = fr_load_entry(cache->folder, lookup->key, true, &entry);
    if (!file) {
        cache->misses++;
        return NULL;
    }
    cache->hits++;
    LLVMMemoryBufferRef code =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(entry.code, entry.code_size, "");
    free(file);
    return code;
}

void fr_remember_code(const FrModule *module, const FrLookup *lookup, LLVMMemoryBufferRef code)
{
    /* Without it, another build could not tell this one's code from its own. */
    if (fr_build_id().size)
        fr_store_entry(module->unit->cache, lookup->key, LLVMGetBufferStart(code),
                       LLVMGetBufferSize(code));
}

/* An object file that LLVM wrote, and a new table of names that will follow it. */
typedef struct {
    FrObjectFile file;
    FrText names;
} Object;

static const char *original_name(const FrLookup *lookup, const char *name)
{
    if (strncmp(name, NUMBERED, strlen(NUMBERED)) != 0)
        return NULL;
    char *end;
    unsigned long number = strtoul(name + strlen(NUMBERED), &end, 10);
    return !*end && number < lookup->symbols.n ? lookup->symbols.at[number] : NULL;
}

static bool rename_in(FrArena *arena, const FrLookup *lookup, Object *object,
                      const Elf64_Shdr *table, Elf64_Shdr *strings)
{
    Elf64_Sym *symbols =
        fr_items_at(object->file, table->sh_offset, table->sh_size, _Alignof(Elf64_Sym));
    const char *old = fr_items_at(object->file, strings->sh_offset, strings->sh_size, 1);
    if (!symbols || !old || !strings->sh_size || old[strings->sh_size - 1])
        return false;
    /* The sections' names are in the same table, so all of it is kept. */
    for (const char *at = old; at < old + strings->sh_size; at += strlen(at) + 1)
        fr_append(arena, &object->names, "%s%c", at, '\0');
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (symbols[i].st_name >= strings->sh_size)
            return false;
        const char *name = original_name(lookup, old + symbols[i].st_name);
        if (!name)
            continue;
        symbols[i].st_name = object->names.n;
        fr_append(arena, &object->names, "%s%c", name, '\0');
    }
    strings->sh_offset = object->file.size;
    strings->sh_size = object->names.n;
    return true;
}

static bool rename_symbols(FrArena *arena, const FrLookup *lookup, Object *object)
{
    unsigned count;
    Elf64_Shdr *sections = fr_sections_of(object->file, &count);
    for (unsigned i = 0; i < count; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < count)
            return rename_in(arena, lookup, object, &sections[i], &sections[sections[i].sh_link]);
    return false;
}

LLVMMemoryBufferRef fr_restore_symbols(FrModule *module, const FrLookup *lookup,
                                       LLVMMemoryBufferRef numbered)
{
    size_t size = LLVMGetBufferSize(numbered);
    Object object = {.file = {fr_take_buffer(module->scratch, numbered), size}};
    if (!rename_symbols(module->scratch, lookup, &object) || !object.names.at) {
        fr_module_fail(module, "an object file has no table of symbols");
        return NULL;
    }
    char *whole = fr_alloc(module->scratch, size + object.names.n);
    memcpy(mempcpy(whole, object.file.bytes, size), object.names.at, object.names.n);
    return LLVMCreateMemoryBufferWithMemoryRangeCopy(whole, size + object.names.n, "");
}
