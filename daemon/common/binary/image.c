/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/image.h"

#include <string.h>

#include "daemon/common/macros.h"

bool image_open(Image *image, int fd) {
    elf_version(EV_CURRENT);
    return image_adopt(image, elf_begin(fd, ELF_C_READ_MMAP, NULL));
}

bool image_adopt(Image *image, Elf *elf) {
    *image = (Image){.elf = elf};

    GElf_Ehdr header;
    if (!gelf_getehdr(image->elf, &header))
        return false;
    image->is_32bit = header.e_ident[EI_CLASS] == ELFCLASS32;
    if (header.e_machine != (image->is_32bit ? EM_386 : EM_X86_64))
        return false;

    while (
        image->segment_count < IMAGE_SEGMENTS_MAX &&
        gelf_getphdr(image->elf, (int)image->segment_count, &image->segments[image->segment_count]))
        image->segment_count++;
    image->bytes = (const uint8_t *)elf_rawfile(image->elf, &image->size);
    return image->segment_count && image->bytes;
}

void image_close(Image *image) {
    elf_end(TAKE(image->elf));
}

const uint8_t *image_at(const Image *image, uint64_t address, uint32_t flags, size_t *size) {
    FOREACH_ARRAY (segment, image->segments, image->segment_count) {
        uint64_t inside = address - segment->p_vaddr;

        if (segment->p_type != PT_LOAD || (segment->p_flags & flags) != flags ||
            inside >= segment->p_filesz || segment->p_offset > image->size ||
            segment->p_filesz > image->size - segment->p_offset)
            continue;
        *size = segment->p_filesz - inside;
        return image->bytes + segment->p_offset + inside;
    }
    return NULL;
}

const char *image_text_at(const Image *image, uint64_t address) {
    size_t size;
    const uint8_t *bytes = image_at(image, address, PF_R, &size);

    return bytes && memchr(bytes, '\0', size) ? (const char *)bytes : NULL;
}

bool image_address_of_code(const Image *image, uint64_t offset, uint64_t *address) {
    FOREACH_ARRAY (segment, image->segments, image->segment_count)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            offset >= segment->p_offset - segment->p_offset % PAGE_BYTES &&
            offset < segment->p_offset + segment->p_filesz) {
            *address = segment->p_vaddr + offset - segment->p_offset;
            return true;
        }
    return false;
}

bool image_function_around(const Image *image, uint64_t address, uint64_t *start, uint64_t *next) {
    /*
     * This reads .eh_frame_hdr in the encodings that every linker uses: these four bytes, a
     * pointer, a count, and then a sorted table of each function's start and record, relative to
     * the header.
     */
    static const uint8_t format[] = {1, 0x1b, 0x03, 0x3b};
    const size_t table_offset = 12;
    int32_t entry[2];

    *start = 0;
    *next = UINT64_MAX;
    FOREACH_ARRAY (segment, image->segments, image->segment_count) {
        size_t size;
        const uint8_t *header = segment->p_type == PT_GNU_EH_FRAME
                                    ? image_at(image, segment->p_vaddr, PF_R, &size)
                                    : NULL;

        if (!header || (size = MIN(size, segment->p_filesz)) < table_offset ||
            memcmp(header, format, sizeof(format)) != 0)
            continue;
        for (size_t low = 0, high = (size - table_offset) / sizeof(entry); low < high;) {
            size_t middle = low + (high - low) / 2;

            memcpy(entry, header + table_offset + middle * sizeof(entry), sizeof(entry));
            if (segment->p_vaddr + entry[0] <= address) {
                *start = segment->p_vaddr + entry[0];
                low = middle + 1;
            } else {
                *next = segment->p_vaddr + entry[0];
                high = middle;
            }
        }
    }
    return *start;
}

/* Returns the distance to the next function, or 0 if no function begins at @address. */
static uint64_t function_extent(const Image *image, uint64_t address) {
    uint64_t start, next;

    return image_function_around(image, address, &start, &next) && start == address ? next - start
                                                                                    : 0;
}

bool image_code(const Image *image, uint64_t address, Code *code) {
    size_t size;
    const uint8_t *bytes = address ? image_at(image, address, PF_X, &size) : NULL;

    if (!bytes)
        return false;

    size_t entry = bytes - image->bytes, extent = function_extent(image, address);
    *code = (Code){image->bytes, entry + size, entry, extent ? entry + MIN(extent, size) : 0,
                   image->is_32bit};
    return true;
}

/* Returns the data of the next section of @type after *@section. */
static Elf_Data *next_section(const Image *image, Elf_Scn **section, uint32_t type,
                              GElf_Shdr *header) {
    while ((*section = elf_nextscn(image->elf, *section))) {
        Elf_Data *data;

        if (gelf_getshdr(*section, header) && header->sh_type == type &&
            (data = elf_getdata(*section, NULL)) && data->d_buf)
            return data;
    }
    return NULL;
}

Elf_Scn *image_find_section(const Image *image, const char *name) {
    GElf_Shdr header;
    size_t names;

    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &header) &&
            strcmp(elf_strptr(image->elf, names, header.sh_name) ?: "", name) == 0)
            return section;
    return NULL;
}

static void find_symbols(const Image *image, uint32_t table, int type, Symbol *wanted,
                         size_t count) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *symbols = next_section(image, &section, table, &header);

    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = GELF_ST_TYPE(symbol.st_info) == type
                               ? elf_strptr(image->elf, header.sh_link, symbol.st_name)
                               : NULL;

        if (!name)
            continue;
        FOREACH_ARRAY (one, wanted, count) {
            if (one->address || one->name[0] != name[0] || strcmp(one->name, name) != 0)
                continue;
            one->imported = symbol.st_shndx == SHN_UNDEF;
            one->address = one->imported ? 0 : symbol.st_value;
        }
    }
}

void image_find_symbols(const Image *image, Symbol *symbols, size_t count) {
    find_symbols(image, SHT_DYNSYM, STT_FUNC, symbols, count);
    find_symbols(image, SHT_SYMTAB, STT_FUNC, symbols, count);
}

void image_find_variables(const Image *image, Symbol *symbols, size_t count) {
    find_symbols(image, SHT_DYNSYM, STT_OBJECT, symbols, count);
    find_symbols(image, SHT_SYMTAB, STT_OBJECT, symbols, count);
}

/* On i386, and where relocations are packed (DT_RELR), the pointers are in the data already. */
static void relocate(const Image *image, Constants *constants) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    GElf_Rela entry;

    for (Elf_Data *data; (data = next_section(image, &section, SHT_RELA, &header));)
        for (int i = 0; gelf_getrela(data, i, &entry); i++) {
            uint64_t at = entry.r_offset - constants->address;

            if (GELF_R_TYPE(entry.r_info) == R_X86_64_RELATIVE && at < constants->size &&
                constants->size - at >= sizeof(entry.r_addend))
                memcpy(constants->bytes + at, &entry.r_addend, sizeof(entry.r_addend));
        }
}

Constants image_copy_constants(const Image *image) {
    FOREACH_ARRAY (segment, image->segments, image->segment_count) {
        size_t size = 0;
        const uint8_t *bytes =
            segment->p_type == PT_GNU_RELRO ? image_at(image, segment->p_vaddr, PF_R, &size) : NULL;
        Constants constants = {segment->p_vaddr, .size = MIN(size, segment->p_filesz)};

        if (bytes && constants.size && (constants.bytes = malloc(constants.size))) {
            memcpy(constants.bytes, bytes, constants.size);
            relocate(image, &constants);
            return constants;
        }
    }
    return (Constants){};
}

static bool is_string(const Image *image, uint64_t address, const char *string) {
    return strcmp(image_text_at(image, address) ?: "", string) == 0;
}

/* This goes by section, because some linkers put strings in the executable segment. */
static bool is_code(const Image *image, uint64_t address) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;

    while (next_section(image, &section, SHT_PROGBITS, &header))
        if (header.sh_flags & SHF_EXECINSTR && address - header.sh_addr < header.sh_size)
            return true;
    return false;
}

/*
 * A pointer in a library's data is the addend of a relative relocation. Relocations are sorted, so
 * those of a {name, function} pair are neighbours.
 */
static uint64_t find_in_relocations(const Image *image, const char *name) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    GElf_Rela pair[2];

    for (Elf_Data *data; (data = next_section(image, &section, SHT_RELA, &header));)
        for (int i = 0; gelf_getrela(data, i, &pair[0]) && gelf_getrela(data, i + 1, &pair[1]); i++)
            if (GELF_R_TYPE(pair[0].r_info) == R_X86_64_RELATIVE &&
                GELF_R_TYPE(pair[1].r_info) == R_X86_64_RELATIVE &&
                pair[1].r_offset == pair[0].r_offset + sizeof(uint64_t) &&
                is_string(image, pair[0].r_addend, name) && is_code(image, pair[1].r_addend))
                return pair[1].r_addend;
    return 0;
}

/* On i386, and where relocations are packed (DT_RELR), the addends are in the data itself. */
static uint64_t find_in_data(const Image *image, const char *name) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    size_t word = image_word_size(image);
    uint64_t string = 0, function = 0;

    for (Elf_Data *data; (data = next_section(image, &section, SHT_PROGBITS, &header));)
        for (size_t at = 0; header.sh_flags & SHF_WRITE && at + 2 * word <= data->d_size;
             at += word) {
            memcpy(&string, (const char *)data->d_buf + at, word);
            memcpy(&function, (const char *)data->d_buf + at + word, word);
            if (string && is_string(image, string, name) && is_code(image, function))
                return function;
        }
    return 0;
}

uint64_t image_find_listed(const Image *image, const char *name) {
    return find_in_relocations(image, name) ?: find_in_data(image, name);
}
