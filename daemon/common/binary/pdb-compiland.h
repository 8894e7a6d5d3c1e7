/* SPDX-License-Identifier: MIT */
/* A compiland is what a PDB holds about one object file: a stream with the records of its functions
 * and their inlined calls, followed by its tables of lines. It is indexed when an address first
 * falls into it, and each look-up then copies only the records of one function. */
#pragma once

#include "daemon/common/binary/pdb-types.h"
#include "daemon/common/binary/source.h"

/* All compilands of a PDB refer to these tables. */
typedef struct PdbTables {
    Bytes sections; /* the section headers of the PE file */
    Bytes paths;    /* the paths of the source files */
    PdbTypes types;
} PdbTables;

/* Returns the address of @offset in the section with that number, or 0 if that is not code. */
static inline uint64_t pdb_code_address(const PdbTables *tables, uint16_t section,
                                        uint32_t offset) {
    uint64_t start = pe_code_section(&(Pe){.sections = tables->sections}, section);

    return start ? start + offset : 0;
}

/* An Index tells where in the stream each range of code, or of ids, is described. */
typedef struct Index {
    struct IndexEntry *entries;
    size_t count;
} Index;

typedef struct Compiland {
    const PdbTables *tables;
    Stream stream;
    uint32_t symbol_bytes, old_line_bytes, line_bytes; /* the stream's parts, in this order */

    bool is_indexed;
    Index code, lines, inlinees;
    uint64_t files_at; /* where the stream lists its source files */
} Compiland;

void compiland_free(Compiland *compiland);

/* This works like a CallFinder. */
size_t compiland_find_calls(Compiland *compiland, uint64_t address,
                            SourceCall calls[SOURCE_CALLS_MAX]);

/* If @address is in a jump that the linker has put before a function, as it does when it links
 * incrementally, this returns that function's address. Otherwise it returns 0. */
uint64_t compiland_follow_trampoline(Compiland *compiland, uint64_t address);
