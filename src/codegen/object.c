#include "codegen/object.h"

#include <stdbool.h>

void *fr_items_at(FrObjectFile file, uint64_t offset, uint64_t size, uint64_t alignment)
{
    bool fits = offset <= file.size && size <= file.size - offset && !(offset % alignment);
    return fits ? file.bytes + offset : NULL;
}

Elf64_Shdr *fr_sections_of(FrObjectFile file, unsigned *count)
{
    const Elf64_Ehdr *header = fr_items_at(file, 0, sizeof *header, 1);
    Elf64_Shdr *sections =
        header ? fr_items_at(file, header->e_shoff, header->e_shnum * sizeof *sections,
                             _Alignof(Elf64_Shdr))
               : NULL;
    *count = sections ? header->e_shnum : 0;
    return sections;
}

void fr_keep_calls_indirect(FrObjectFile file)
{
    unsigned count;
    const Elf64_Shdr *sections = fr_sections_of(file, &count);
    if (!count || ((const Elf64_Ehdr *)file.bytes)->e_machine != EM_X86_64)
        return;
    for (const Elf64_Shdr *section = sections; section < sections + count; section++) {
        if (section->sh_type != SHT_RELA)
            continue;
        Elf64_Rela *all =
            fr_items_at(file, section->sh_offset, section->sh_size, _Alignof(Elf64_Rela));
        for (size_t i = 0; all && i < section->sh_size / sizeof *all; i++)
            if (ELF64_R_TYPE(all[i].r_info) == R_X86_64_GOTPCRELX)
                all[i].r_info = ELF64_R_INFO(ELF64_R_SYM(all[i].r_info), R_X86_64_GOTPCREL);
    }
}
