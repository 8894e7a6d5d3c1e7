/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/pe-names.h"

#include "daemon/common/binary/memory.h"

#define SYMBOL_BYTES 18
#define SYMBOL_FUNCTION 0x20
#define SYMBOL_EXTERNAL 2

/* These are the assumed sizes of a function that has no entry in the unwind table. They are limited
 * because functions without names may follow it. */
#define LEAF_BYTES_EXPORTED 64
#define LEAF_BYTES_MAX 4096

/* Neither a symbol nor an export has a size, so the end comes from the unwind table. */
static void add_name(Symbols *symbols, const Pe *pe, uint64_t start, const char *name,
                     uint64_t leaf_bytes, unsigned rank) {
    PeFunction function;
    uint64_t end = pe_find_function(pe, start, &function)
                       ? function.end
                       : MIN(function.start ?: pe->size, start + leaf_bytes);

    if (name[0])
        symbols_add(symbols, (NamedCode){{start, end}, name, rank});
}

/* A name of up to eight bytes is stored in the symbol itself, and a longer one in the string
 * table. */
static void add_symbols(Symbols *symbols, const Pe *pe) {
    for (size_t at = 0; at < pe->symbols.size;) {
        Bytes symbol = bytes_part(pe->symbols, at, SYMBOL_BYTES);
        uint64_t section = pe_code_section(pe, bytes_u16(symbol, 12));

        at += SYMBOL_BYTES * (1 + (size_t)bytes_u8(symbol, 17));
        if (!section ||
            (bytes_u16(symbol, 14) != SYMBOL_FUNCTION && bytes_u8(symbol, 16) != SYMBOL_EXTERNAL))
            continue;

        const char *name = bytes_u32(symbol, 0) ? must(strndup((const char *)symbol.start, 8))
                                                : bytes_text(pe->strings, bytes_u32(symbol, 4));
        name += pe->is_32bit && name[0] == '_';
        add_name(symbols, pe, section + bytes_u32(symbol, 8), name, LEAF_BYTES_MAX,
                 1 + strspn(name, "_") + (strncmp(name, "Zw", 2) == 0));
    }
}

static void add_exports(Symbols *symbols, const Pe *pe) {
    Bytes exports = pe_directory(pe, PE_EXPORTS);
    Bytes addresses = pe_at(pe, bytes_u32(exports, 28)), names = pe_at(pe, bytes_u32(exports, 32));
    Bytes ordinals = pe_at(pe, bytes_u32(exports, 36));

    for (uint64_t i = 0; i < MIN(bytes_u32(exports, 24), names.size / 4); i++) {
        const char *name = bytes_text(pe_at(pe, bytes_u32(names, 4 * i)), 0);

        add_name(symbols, pe, bytes_u32(addresses, 4 * (uint64_t)bytes_u16(ordinals, 2 * i)), name,
                 LEAF_BYTES_EXPORTED, 16 + (strncmp(name, "Zw", 2) == 0));
    }
}

void pe_names_init(PeNames *names, const Pe *pe, int pdb_fd) {
    char wanted[PDB_ID_SIZE], found[PDB_ID_SIZE];
    const char *why;

    *names = (PeNames){pe};
    pdb_write_id(wanted, pe);
    if (pdb_read_id(pdb_fd, found) && strcmp(found, wanted) == 0)
        names->pdb = pdb_open(pdb_fd, &why);
}

void pe_names_close(PeNames *names) {
    if (names->pdb)
        pdb_close(names->pdb);
    pe_dwarf_close(&names->dwarf);
    free(names->symbols.names);
}

/* Returns the function that is not inlined. */
static SourceCall find_in_pdb(const PeNames *names, uint64_t address) {
    SourceCall calls[SOURCE_CALLS_MAX];
    size_t count = names->pdb ? pdb_find_calls(names->pdb, address, calls) : 0;

    for (size_t i = 0; i + 1 < count; i++)
        free(calls[i].function);
    return count ? calls[count - 1] : (SourceCall){};
}

static char *find_in_file(PeNames *names, uint64_t address, Extent *extent) {
    if (!TAKE_AS(names->symbols.names_read, true)) {
        add_symbols(&names->symbols, names->pe);
        add_exports(&names->symbols, names->pe);
        symbols_sort(&names->symbols);
    }
    return symbols_find_name(&names->symbols, address, extent);
}

char *pe_names_find_name(PeNames *names, uint64_t address, Extent *extent) {
    uint64_t start = address;
    PeFunction function;

    if (pe_find_function(names->pe, address, &function)) {
        for (int parts = 0; parts < PE_PARTS_MAX && pe_find_parent(names->pe, &function);)
            parts++;
        *extent = (Extent){function.start, function.end};
        start = function.start;
    }
    return find_in_pdb(names, address).function
               ?: find_in_pdb(names, start).function ?: find_in_file(names, start, extent);
}

static DebugInfo *get_debug_info(PeNames *names) {
    if (!TAKE_AS(names->symbols.debug_info_read, true)) {
        pe_dwarf_open(&names->dwarf, names->pe);
        debug_info_init(&names->symbols.debug_info, names->dwarf.dwarf);
    }
    return &names->symbols.debug_info;
}

const char *pe_names_find_line(PeNames *names, uint64_t address, int *line) {
    SourceCall call = find_in_pdb(names, address);

    free(call.function);
    *line = call.line;
    return call.file
               ?: debug_info_find_line(get_debug_info(names), names->pe->base + address, line);
}

size_t pe_names_find_calls(void *source, uint64_t address, SourceCall calls[SOURCE_CALLS_MAX]) {
    PeNames *names = source;
    size_t count = debug_info_find_calls(get_debug_info(names), names->pe->base + address, calls);

    return symbols_name_outermost(calls, count, pe_names_find_name(names, address, &(Extent){}));
}
