/* SPDX-License-Identifier: MIT */
/* Finds the function names and source lines of a file, in the file itself or in its separate debug
 * file. */
#pragma once

#include <elfutils/libdwfl.h>

#include "daemon/common/binary/debug-info.h"
#include "daemon/common/binary/image.h"

typedef struct NamedCode {
    Extent extent;
    const char *name;
    unsigned rank; /* of several names for one function, that of the lowest rank is used */
} NamedCode;

/* Each table is read when it is first needed. Addresses are the file's own, not those in a
 * process. */
typedef struct Symbols {
    Dwfl_Module *module;
    const Image *image;
    int debug_fd; /* the separate debug file, which may be given before the first look-up; or -1 */
    NamedCode *names;
    size_t name_count;
    DebugInfo debug_info;
    bool names_read, debug_info_read;
} Symbols;

/* @image must outlive @symbols, which must not be moved. */
void symbols_init(Symbols *symbols, const Image *image);

/* These let the reader of another format than ELF fill in the names. */
void symbols_add(Symbols *symbols, NamedCode code);
void symbols_sort(Symbols *symbols);

/* Returns the function's name as the source has it, for the caller to free, or NULL. */
char *symbols_find_name(Symbols *symbols, uint64_t address, Extent *extent);

/* Returns the source file, or NULL, and sets @line. For inlined code that is the line of the call
 * within the function itself. */
const char *symbols_find_line(Symbols *symbols, uint64_t address, int *line);

/* The source of this one is the Symbols of an ELF file. */
CallFinder symbols_find_calls;

/* Turns what debug_info_find_calls() has found into the result of a CallFinder. The outermost call
 * takes over @name, its symbol or NULL, so that a function has the same name with DWARF as without.
 */
size_t symbols_name_outermost(SourceCall calls[SOURCE_CALLS_MAX], size_t count, char *name);

/* Returns NULL if there is no DWARF that can be read. */
Dwarf *symbols_open_dwarf(Symbols *symbols);

/* Writes as much of the file's GNU build id as fits, in hexadecimal. Returns false, and writes an
 * empty text, if the file has none. */
bool symbols_write_build_id(char *out, size_t size, const Image *image);
void symbols_spell_build_id(char *out, size_t size, const uint8_t *bytes, size_t count);
