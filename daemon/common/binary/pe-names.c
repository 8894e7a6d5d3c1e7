/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/pe-names.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/binary/pdb.h"

#define SYMBOL_BYTES 18
#define SYMBOL_FUNCTION 0x20
#define SYMBOL_EXTERNAL 2

/* These are the assumed sizes of a function that has no entry in the unwind table. They are limited
 * because functions without names may follow it. */
#define LEAF_BYTES_EXPORTED 64
#define LEAF_BYTES_MAX 4096

/* Only a PDB has the sizes of functions, so here the end comes from the unwind table. */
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

char *windows_find_name(Symbols *symbols, const Pe *pe, const char *path, uint64_t address,
                        Extent *extent) {
    PeFunction function;

    if (!TAKE_AS(symbols->names_read, true)) {
        pdb_add_names(symbols, pe, path);
        add_symbols(symbols, pe);
        add_exports(symbols, pe);
        symbols_sort(symbols);
    }

    if (!pe_find_function(pe, address, &function))
        return symbols_find_name(symbols, address, extent);
    for (int parts = 0; parts < PE_PARTS_MAX && pe_find_parent(pe, &function); parts++)
        address = function.start;
    *extent = (Extent){function.start, function.end};
    return symbols_find_name(symbols, address, extent);
}
