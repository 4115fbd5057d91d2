#include "cache/digest.h"

#include <link.h>
#include <llvm-c/blake3.h>
#include <string.h>

FrDigest fr_digest(const FrPiece *pieces, size_t count)
{
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    for (size_t i = 0; i < count; i++) {
        llvm_blake3_hasher_update(&hasher, &pieces[i].size, sizeof pieces[i].size);
        llvm_blake3_hasher_update(&hasher, pieces[i].at, pieces[i].size);
    }
    FrDigest digest;
    llvm_blake3_hasher_finalize(&hasher, digest.bytes, sizeof digest.bytes);
    return digest;
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static void search_notes(const char *notes, const Elf64_Phdr *segment, FrPiece *id)
{
    size_t unit = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t content = round_up(at + sizeof *note + note->n_namesz, unit);
        if (note->n_type == NT_GNU_BUILD_ID && !strcmp((const char *)(note + 1), ELF_NOTE_GNU))
            *id = (FrPiece){notes + content, note->n_descsz};
        at = round_up(content + note->n_descsz, unit);
    }
}

FrPiece fr_build_id(void)
{
    /* Every linker defines it, at the start of the library that this code is in. */
    extern const Elf64_Ehdr own_header __asm__("__ehdr_start")
        __attribute__((visibility("hidden")));
    const char *base = (const char *)(uintptr_t)&own_header;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + own_header.e_phoff);
    FrPiece id = {0};
    for (unsigned i = 0; i < own_header.e_phnum; i++)
        if (segments[i].p_type == PT_NOTE)
            search_notes(base + segments[i].p_vaddr, &segments[i], &id);
    return id;
}
