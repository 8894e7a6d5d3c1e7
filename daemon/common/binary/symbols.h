/* SPDX-License-Identifier: MIT */
/* A file's names and source lines, from itself or from its separate debug file. */
#pragma once

#include <elfutils/libdwfl.h>

#include "daemon/common/binary/image.h"

typedef struct Extent {
    uint64_t start, end;
} Extent;

typedef struct NamedCode {
    Extent extent;
    const char *name;
    unsigned rank; /* of names for one function, the lowest is used */
} NamedCode;

typedef struct Unit {
    Extent extent;
    Dwarf_Die die;
} Unit;

/* Each table is read when it is first needed. Addresses are the file's own. */
typedef struct Symbols {
    Dwfl_Module *module;
    NamedCode *names;
    size_t name_count;
    Unit *units;
    size_t unit_count;
    bool names_read, units_read;
} Symbols;

/* @image must stay. A debug file that it names is looked for beside @path. */
void symbols_init(Symbols *symbols, const Image *image, const char *path);

/* For whoever reads the names of a file that is no ELF file. */
void symbols_add(Symbols *symbols, NamedCode code);
void symbols_sort(Symbols *symbols);

/* The name as the source has it, for the caller to free, or NULL. */
char *symbols_find_name(Symbols *symbols, uint64_t address, Extent *extent);

/* The line within that function: for code that was inlined into it, that of the call. Or NULL. */
const char *symbols_find_line(Symbols *symbols, uint64_t address, int *line);

/* Writes as much of the file's GNU build id as fits, in hexadecimal. Returns false, and writes an
 * empty text, if the file has none. */
bool symbols_write_build_id(char *out, size_t size, const Image *image);
