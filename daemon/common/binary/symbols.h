/* SPDX-License-Identifier: MIT */
/* Finds the function names and source lines of a file, in the file itself or in its separate debug
 * file. */
#pragma once

#include <elfutils/libdwfl.h>

#include "daemon/common/binary/image.h"

typedef struct Extent {
    uint64_t start, end;
} Extent;

typedef struct NamedCode {
    Extent extent;
    const char *name;
    unsigned rank; /* of several names for one function, that of the lowest rank is used */
} NamedCode;

typedef struct Unit {
    Extent extent;
    Dwarf_Die die;
} Unit;

/* Each table is read when it is first needed. Addresses are the file's own, not those in a
 * process. */
typedef struct Symbols {
    Dwfl_Module *module;
    NamedCode *names;
    size_t name_count;
    Unit *units;
    size_t unit_count;
    bool names_read, units_read;
} Symbols;

/* @image must outlive @symbols. A debug file that it names is looked for beside @path. */
void symbols_init(Symbols *symbols, const Image *image, const char *path);

/* These let the reader of another format than ELF fill in the names. */
void symbols_add(Symbols *symbols, NamedCode code);
void symbols_sort(Symbols *symbols);

/* Returns the function's name as the source has it, for the caller to free, or NULL. */
char *symbols_find_name(Symbols *symbols, uint64_t address, Extent *extent);

/* Returns the source file, or NULL, and sets @line. For inlined code that is the line of the call
 * within the function itself. */
const char *symbols_find_line(Symbols *symbols, uint64_t address, int *line);

/* Writes as much of the file's GNU build id as fits, in hexadecimal. Returns false, and writes an
 * empty text, if the file has none. */
bool symbols_write_build_id(char *out, size_t size, const Image *image);
