/* An ELF object file in memory, which may have come from the cache. */
#pragma once

#include <elf.h>
#include <stddef.h>

typedef struct {
    char *bytes;
    size_t size;
} FrObjectFile;

/* NULL unless the items lie within the file. */
void *fr_items_at(FrObjectFile file, uint64_t offset, uint64_t size, uint64_t alignment);
/* `count` is 0 unless they lie within the file. */
Elf64_Shdr *fr_sections_of(FrObjectFile file, unsigned *count);

/* LLVM 22's linker turns a call through the GOT into a direct one if the callee is in the first
 * 4 GB, as under Valgrind, and gives it the wrong address. This withdraws the leave to do so. */
void fr_keep_calls_indirect(FrObjectFile file);
