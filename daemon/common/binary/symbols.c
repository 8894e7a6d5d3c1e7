/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/symbols.h"

#include <elfutils/libdwelf.h>
#include <limits.h>

#include "daemon/common/binary/demangle.h"
#include "daemon/common/binary/memory.h"

/* Code without symbols may follow a function without a size, so that is taken to be short. */
#define SIZELESS_BYTES_MAX 1024

/* libdwfl is given the open image, because it would map the file writable, which counts against the
 * memory limit. */
static int give_elf(Dwfl_Module *module, void **symbols, const char *name, Dwarf_Addr base,
                    char **path, Elf **elf) {
    *elf = ((const Symbols *)*symbols)->image->elf;
    *path = strdup(name);
    return -1;
}

static int give_debug_file(Dwfl_Module *module, void **symbols, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found) {
    return TAKE_FD(((Symbols *)*symbols)->debug_fd);
}

/* libdwfl's standard search for a debug file is not used, because it would load libdebuginfod. */
void symbols_init(Symbols *symbols, const Image *image) {
    static const Dwfl_Callbacks callbacks = {give_elf, give_debug_file};
    Dwfl *session = must(dwfl_begin(&callbacks));
    Extent extent = {UINT64_MAX};
    void **data;

    FOREACH_ARRAY (segment, image->segments, image->segment_count)
        if (segment->p_type == PT_LOAD)
            extent = (Extent){MIN(extent.start, segment->p_vaddr & -segment->p_align),
                              segment->p_vaddr + segment->p_memsz};

    *symbols = (Symbols){must(dwfl_report_module(session, "", extent.start, extent.end)), image,
                         .debug_fd = -1};
    dwfl_report_end(session, NULL, NULL);
    dwfl_module_info(symbols->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
    *data = symbols;
}

static int compare_names(const void *a, const void *b) {
    return extent_compare(a, b)
               ?: COMPARE(((const NamedCode *)b)->rank, ((const NamedCode *)a)->rank);
}

void symbols_add(Symbols *symbols, NamedCode code) {
    *(NamedCode *)must(ARRAY_APPEND(symbols->names, symbols->name_count)) = code;
}

void symbols_sort(Symbols *symbols) {
    if (symbols->names)
        qsort(symbols->names, symbols->name_count, sizeof(NamedCode), compare_names);
}

/* Functions in assembly often have no size. Such a function reaches to the next one, or to the end
 * of its section. */
static void end_sizeless_names(Symbols *symbols) {
    uint64_t next = UINT64_MAX;

    for (size_t i = symbols->name_count; i--;) {
        Extent *extent = &symbols->names[i].extent;
        Dwarf_Addr offset = extent->start, bias;
        GElf_Shdr section;

        if (i + 1 < symbols->name_count && symbols->names[i + 1].extent.start > extent->start)
            next = symbols->names[i + 1].extent.start;
        if (extent->end == extent->start &&
            gelf_getshdr(dwfl_module_address_section(symbols->module, &offset, &bias), &section))
            extent->end =
                MIN(next, extent->start + MIN(section.sh_size - offset, SIZELESS_BYTES_MAX));
    }
}

/* The linker gives no symbols to the stubs through which a file jumps to a library. */
static void add_stubs(Symbols *symbols) {
    static const char *const sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
    GElf_Shdr header;

    FOREACH_ARRAY (section, sections, COUNT_OF(sections))
        if (gelf_getshdr(image_find_section(symbols->image, *section), &header) && header.sh_size)
            symbols_add(symbols, (NamedCode){{header.sh_addr, header.sh_addr + header.sh_size},
                                             "[PLT stub]",
                                             UINT_MAX});
}

/* A table without local functions has only the exports, so its next function may be far away. */
static void read_names(Symbols *symbols) {
    bool is_whole = false;

    for (int i = 1, count = dwfl_module_getsymtab(symbols->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(symbols->module, i, &symbol, &address, NULL, NULL, NULL);

        if (!name || !name[0] || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
            symbol.st_shndx == SHN_UNDEF)
            continue;

        /* The local symbols come first. */
        bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        is_whole |= is_local;
        if (symbol.st_size || is_whole)
            symbols_add(symbols,
                        (NamedCode){{address, address + symbol.st_size},
                                    name,
                                    symbol.st_size ? 2 * strspn(name, "_") + is_local : UINT_MAX});
    }
    add_stubs(symbols);
    symbols_sort(symbols);
    end_sizeless_names(symbols);
}

char *symbols_find_name(Symbols *symbols, uint64_t address, Extent *extent) {
    if (!TAKE_AS(symbols->names_read, true))
        read_names(symbols);

    const NamedCode *code =
        extent_find(symbols->names, symbols->name_count, sizeof(*code), address);
    if (!code)
        return NULL;
    *extent = code->extent;
    return demangle(code->name);
}

Dwarf *symbols_open_dwarf(Symbols *symbols) {
    return dwfl_module_getdwarf(symbols->module, &(Dwarf_Addr){0});
}

static DebugInfo *get_debug_info(Symbols *symbols) {
    if (!TAKE_AS(symbols->debug_info_read, true))
        debug_info_init(&symbols->debug_info, symbols_open_dwarf(symbols));
    return &symbols->debug_info;
}

const char *symbols_find_line(Symbols *symbols, uint64_t address, int *line) {
    return debug_info_find_line(get_debug_info(symbols), address, line);
}

size_t symbols_name_outermost(SourceCall calls[SOURCE_CALLS_MAX], size_t count, char *name) {
    if (!count)
        calls[count++] = (SourceCall){};
    if (name)
        free(TAKE_AS(calls[count - 1].function, name));
    if (calls[count - 1].function)
        return count;
    FOREACH_ARRAY (call, calls, count)
        free(call->function);
    return 0;
}

size_t symbols_find_calls(void *source, uint64_t address, SourceCall calls[SOURCE_CALLS_MAX]) {
    size_t count = debug_info_find_calls(get_debug_info(source), address, calls);

    return symbols_name_outermost(calls, count, symbols_find_name(source, address, &(Extent){}));
}

void symbols_spell_build_id(char *out, size_t size, const uint8_t *bytes, size_t count) {
    out[0] = '\0';
    for (size_t i = 0; i < MIN(count, (size - 1) / 2); i++)
        snprintf(out + 2 * i, 3, "%02x", bytes[i]);
}

bool symbols_write_build_id(char *out, size_t size, const Image *image) {
    const void *bytes = NULL;
    ssize_t count = image->elf ? dwelf_elf_gnu_build_id(image->elf, &bytes) : 0;

    symbols_spell_build_id(out, size, bytes, MAX(count, 0));
    return count > 0;
}
