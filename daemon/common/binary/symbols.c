/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "daemon/common/binary/memory.h"

/* libdwfl is given the open image, because it would map the file writable, which counts against the
 * memory limit. */
static int give_elf(Dwfl_Module *module, void **image, const char *name, Dwarf_Addr base,
                    char **path, Elf **elf) {
    *elf = ((const Image *)*image)->elf;
    *path = strdup(name);
    return -1;
}

void symbols_init(Symbols *symbols, const Image *image, const char *path) {
    static const Dwfl_Callbacks callbacks = {give_elf, dwfl_standard_find_debuginfo};
    Dwfl *session = must(dwfl_begin(&callbacks));
    Extent extent = {UINT64_MAX};
    void **data;

    FOREACH_ARRAY (segment, image->segments, image->segment_count)
        if (segment->p_type == PT_LOAD)
            extent = (Extent){MIN(extent.start, segment->p_vaddr & -segment->p_align),
                              segment->p_vaddr + segment->p_memsz};

    *symbols = (Symbols){must(dwfl_report_module(session, path, extent.start, extent.end))};
    dwfl_report_end(session, NULL, NULL);
    dwfl_module_info(symbols->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
    *data = (void *)image;
}

static int compare_extents(const void *a, const void *b) {
    return COMPARE(((const Extent *)a)->start, ((const Extent *)b)->start);
}

static int compare_names(const void *a, const void *b) {
    return compare_extents(a, b)
               ?: COMPARE(((const NamedCode *)b)->rank, ((const NamedCode *)a)->rank);
}

/* Returns the last of the sorted @items that starts at or before @address. Each item begins with an
 * Extent. */
static const void *find_extent(const void *items, size_t count, size_t size, uint64_t address) {
    const Extent *found = NULL;

    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const Extent *extent = (const void *)((const char *)items + middle * size);

        if (extent->start <= address) {
            found = extent;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address < found->end ? found : NULL;
}

void symbols_add(Symbols *symbols, NamedCode code) {
    *(NamedCode *)must(ARRAY_APPEND(symbols->names, symbols->name_count)) = code;
}

void symbols_sort(Symbols *symbols) {
    if (symbols->names)
        qsort(symbols->names, symbols->name_count, sizeof(NamedCode), compare_names);
}

static void read_names(Symbols *symbols) {
    for (int i = 1, count = dwfl_module_getsymtab(symbols->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(symbols->module, i, &symbol, &address, NULL, NULL, NULL);

        if (name && name[0] && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            symbols_add(symbols, (NamedCode){{address, address + symbol.st_size},
                                             name,
                                             2 * strspn(name, "_") +
                                                 (GELF_ST_BIND(symbol.st_info) == STB_LOCAL)});
    }
    symbols_sort(symbols);
}

/* Turns Microsoft's "?draw@Scene@game@@..." into game::Scene::draw. Templates and operators stay as
 * they are. */
static char *demangle_microsoft(const char *symbol) {
    const char *end = strstr(symbol, "@@");
    char *name, *at;

    if (!end || memchr(symbol + 1, '?', end - symbol - 1))
        return must(strdup(symbol));
    for (at = name = must(calloc(2, end - symbol)); end > symbol;) {
        const char *before = memrchr(symbol, '@', end - symbol) ?: symbol;

        at = mempcpy(at == name ? at : stpcpy(at, "::"), before + 1, end - before - 1);
        end = before;
    }
    return name;
}

/* This also removes a symbol's version, and the suffixes that compilers give to parts and copies of
 * a function. */
static char *demangle(const char *symbol) {
    static const char *const suffixes[] = {"@",           ".cold",      ".part.", ".isra.",
                                           ".constprop.", ".lto_priv.", ".llvm."};
    _cleanup_(freep) char *bare = must(strdup(symbol));

    FOREACH_ARRAY (suffix, suffixes, COUNT_OF(suffixes)) {
        char *found = bare[0] ? strstr(bare + 1, *suffix) : NULL;

        if (found)
            *found = '\0';
    }
    return rust_demangle(bare, 0) ?: cplus_demangle_v3(bare, DMGL_ANSI) ?: TAKE(bare);
}

char *symbols_find_name(Symbols *symbols, uint64_t address, Extent *extent) {
    if (!TAKE_AS(symbols->names_read, true))
        read_names(symbols);

    const NamedCode *code =
        find_extent(symbols->names, symbols->name_count, sizeof(*code), address);
    if (!code)
        return NULL;
    *extent = code->extent;
    return (code->name[0] == '?' ? demangle_microsoft : demangle)(code->name);
}

/* The units are indexed here, because libdw's own search needs .debug_aranges, which clang does not
 * write. */
static void read_units(Symbols *symbols) {
    Dwarf_Addr bias, base, start, end;

    for (Dwarf_Die *die = NULL; (die = dwfl_module_nextcu(symbols->module, die, &bias));)
        for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
            if (start && start < end)
                *(Unit *)must(ARRAY_APPEND(symbols->units, symbols->unit_count)) =
                    (Unit){{start, end}, *die};
    if (symbols->units)
        qsort(symbols->units, symbols->unit_count, sizeof(Unit), compare_extents);
}

/* Finds the outermost inlined call at @address. */
static bool find_inlined(Dwarf_Die *parent, uint64_t address, Dwarf_Die *call) {
    Dwarf_Die die;

    for (int r = dwarf_child(parent, &die); r == 0; r = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool inside = (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                       tag == DW_TAG_inlined_subroutine) &&
                      dwarf_haspc(&die, address) == 1;

        *call = die;
        if (inside)
            return tag == DW_TAG_inlined_subroutine || find_inlined(&die, address, call);
        if (tag == DW_TAG_namespace && find_inlined(&die, address, call))
            return true;
    }
    return false;
}

const char *symbols_find_line(Symbols *symbols, uint64_t address, int *line) {
    Dwarf_Word file = 0, number = 0;
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Die call;

    if (!TAKE_AS(symbols->units_read, true))
        read_units(symbols);

    Unit *unit = (Unit *)find_extent(symbols->units, symbols->unit_count, sizeof(*unit), address);
    if (!unit)
        return NULL;

    if (!find_inlined(&unit->die, address, &call)) {
        Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);

        return dwarf_lineno(row, line) == 0 ? dwarf_linesrc(row, NULL, NULL) : NULL;
    }
    if (dwarf_formudata(dwarf_attr(&call, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(&call, DW_AT_call_line, &attribute), &number) != 0 ||
        dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return NULL;
    *line = (int)number;
    return dwarf_filesrc(files, file, NULL, NULL);
}

bool symbols_write_build_id(char *out, size_t size, const Image *image) {
    const uint8_t *bytes;
    ssize_t count = dwelf_elf_gnu_build_id(image->elf, (const void **)&bytes);

    out[0] = '\0';
    for (ssize_t i = 0; i < MIN(count, (ssize_t)(size - 1) / 2); i++)
        snprintf(out + 2 * i, 3, "%02x", bytes[i]);
    return count > 0;
}
