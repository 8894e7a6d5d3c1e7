/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/imports.h"

#include <string.h>

#include "daemon/common/macros.h"

/* Decoding is slow, and the libraries that are searched have far less code than this. */
#define DECODED_BYTES_MAX (1 << 20)

/* An Import is the slot into which the dynamic linker writes a function's address. */
typedef struct Import {
    const Image *image;
    uint64_t slot;
    uint64_t table; /* i386 code reaches the slot from a register that holds this address */
} Import;

static bool read_relocation(Elf_Data *data, uint32_t type, int index, GElf_Rela *relocation) {
    GElf_Rel plain;

    if (type == SHT_RELA)
        return gelf_getrela(data, index, relocation);
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info};
    return true;
}

static uint64_t find_slot(Elf *elf, Elf_Data *data, const GElf_Shdr *header, const char *name) {
    Elf_Scn *section = elf_getscn(elf, header->sh_link);
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Rela relocation;
    GElf_Shdr names;
    GElf_Sym symbol;

    if (!symbols || !symbols->d_buf || !gelf_getshdr(section, &names))
        return 0;
    for (int i = 0; read_relocation(data, header->sh_type, i, &relocation); i++)
        if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
            strcmp(elf_strptr(elf, names.sh_link, symbol.st_name) ?: "", name) == 0)
            return relocation.r_offset;
    return 0;
}

static uint64_t find_table(Elf_Data *data) {
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_PLTGOT)
            return entry.d_un.d_ptr;
    return 0;
}

static Import find_import(const Image *image, const char *name) {
    Import import = {image};
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;

        if (!data || !data->d_buf)
            continue;
        if (header.sh_type == SHT_DYNAMIC)
            import.table = find_table(data);
        else if (!import.slot && (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
            import.slot = find_slot(image->elf, data, &header, name);
    }
    return import;
}

/* Returns whether the branch that ends at the address @next takes its target from the slot. */
static bool reads_slot(const Import *import, const Instruction *branch, uint64_t next) {
    const ZydisDecodedOperand *target = &branch->operands[0];

    if (target->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return false;
    return import->image->is_32bit ? import->table + target->mem.disp.value == import->slot
                                   : target->mem.base == ZYDIS_REGISTER_RIP &&
                                         next + target->mem.disp.value == import->slot;
}

/* Returns whether the code at @address only jumps through the slot, perhaps behind an endbr. */
static bool is_stub(const Import *import, uint64_t address) {
    Instruction first;
    Code code;

    if (!image_code(import->image, address, &code) || !code_decode(&code, code.entry, &first))
        return false;
    if ((first.is.mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
         first.is.mnemonic == ZYDIS_MNEMONIC_ENDBR32) &&
        !code_decode(&code, code.entry + first.is.length, &first))
        return false;
    return first.is.mnemonic == ZYDIS_MNEMONIC_JMP &&
           reads_slot(import, &first, address + (first.at - code.entry) + first.is.length);
}

static bool calls_import(const Import *import, const Instruction *instruction, uint64_t next) {
    if (instruction->is.mnemonic != ZYDIS_MNEMONIC_CALL)
        return false;
    return instruction->is.raw.imm[0].is_relative
               ? is_stub(import, next + instruction->is.raw.imm[0].value.s)
               : reads_slot(import, instruction, next);
}

/*
 * Each function of the unwinding tables is decoded from its start, because a breakpoint in the
 * middle of an instruction would corrupt the program.
 */
void imports_find_calls(const Image *image, size_t function, Sites *sites) {
    Import import = find_import(image, function_at(function)->name);
    uint64_t start, next;
    size_t decoded = 0;
    Instruction each;
    Code code;

    image_function_around(image, 0, &start, &next);
    for (uint64_t address = next; import.slot && image_code(image, address, &code);
         address = next) {
        for (size_t at = code.entry;
             at < code.end && decoded < DECODED_BYTES_MAX && code_decode(&code, at, &each);
             at += each.is.length, decoded += each.is.length)
            if (calls_import(&import, &each, address + (at - code.entry) + each.is.length))
                sites_add(sites,
                          (Site){at,
                                 function,
                                 {.length = each.is.length, .registers = REGISTERS_AT_ENTRY}});
        image_function_around(image, address, &start, &next);
    }
}
