/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/pe-dwarf.h"

#include <string.h>
#include <sys/mman.h>

#include "daemon/common/macros.h"

#define SECTIONS_MAX 32
#define NAME_BYTES 32

/* The first section is ELF's null section, and the second holds the names. */
typedef struct ElfHead {
    Elf64_Ehdr file;
    Elf64_Shdr sections[SECTIONS_MAX];
    char names[SECTIONS_MAX][NAME_BYTES];
} ElfHead;

static_assert(sizeof(ElfHead) <= PAGE_BYTES, "the PE file follows in the second page");

/* A name of more than eight bytes is written as a slash and its offset in the string table. */
static const char *long_name_of(const Pe *pe, Bytes section) {
    char offset[8];

    FORMAT(offset, "%.7s", (const char *)section.start + 1);
    return section.start[0] == '/' ? bytes_text(pe->strings, strtoul(offset, NULL, 10)) : "";
}

static void write_head(ElfHead *head, const Pe *pe) {
    *head = (ElfHead){
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         ET_DYN,
         EM_X86_64,
         EV_CURRENT,
         .e_shoff = offsetof(ElfHead, sections),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = 2,
         .e_shstrndx = 1},
        {[1] = {.sh_type = SHT_STRTAB,
                .sh_offset = offsetof(ElfHead, names),
                .sh_size = sizeof(head->names)}},
    };

    for (size_t at = 0; at < pe->sections.size && head->file.e_shnum < SECTIONS_MAX;
         at += PE_SECTION_BYTES) {
        Bytes section = bytes_from(pe->sections, at);
        const char *name = long_name_of(pe, section);
        uint64_t offset = bytes_u32(section, 20);
        uint32_t size = MIN(bytes_u32(section, 8), bytes_u32(section, 16));

        if (strncmp(name, ".debug_", strlen(".debug_")) != 0 ||
            !bytes_part(pe->file, offset, size).size)
            continue;

        unsigned number = head->file.e_shnum++;
        COPY_STRING(head->names[number], name);
        head->sections[number] =
            (Elf64_Shdr){number * NAME_BYTES, SHT_PROGBITS, .sh_offset = PAGE_BYTES + offset, size};
    }
}

bool pe_has_dwarf(const Pe *pe) {
    for (size_t at = 0; at < pe->sections.size; at += PE_SECTION_BYTES)
        if (strcmp(long_name_of(pe, bytes_from(pe->sections, at)), ".debug_info") == 0)
            return true;
    return false;
}

/* Unlike a copy, the second mapping costs no memory. MREMAP_DONTUNMAP leaves the first in place. */
void pe_dwarf_open(PeDwarf *dwarf, const Pe *pe) {
    size_t file_bytes = roundup(pe->file.size, PAGE_BYTES), size = PAGE_BYTES + pe->file.size;
    char *start = pe_has_dwarf(pe) ? mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                   : MAP_FAILED;

    *dwarf = (PeDwarf){};
    if (start == MAP_FAILED)
        return;
    dwarf->mapping = (Bytes){(const uint8_t *)start, size};
    if (mprotect(start, PAGE_BYTES, PROT_READ | PROT_WRITE) < 0 ||
        mremap((void *)pe->file.start, file_bytes, file_bytes,
               MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, start + PAGE_BYTES) == MAP_FAILED)
        return;

    write_head((ElfHead *)start, pe);
    elf_version(EV_CURRENT);
    dwarf->elf = elf_memory(start, size);
    dwarf->dwarf = dwarf->elf ? dwarf_begin_elf(dwarf->elf, DWARF_C_READ, NULL) : NULL;
}

void pe_dwarf_close(PeDwarf *dwarf) {
    dwarf_end(dwarf->dwarf);
    elf_end(dwarf->elf);
    bytes_unmap(&dwarf->mapping);
}
