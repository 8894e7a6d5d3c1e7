/* SPDX-License-Identifier: MIT */
/* Finds the names of a Windows file's functions in its PDB, its COFF symbols and its exports, and
 * their lines in its PDB or its DWARF. */
#pragma once

#include "daemon/common/binary/pdb.h"
#include "daemon/common/binary/pe-dwarf.h"
#include "daemon/common/binary/symbols.h"

typedef struct PeNames {
    const Pe *pe;
    Pdb *pdb; /* or NULL */
    Symbols symbols;
    PeDwarf dwarf;
} PeNames;

/* @pe must outlive @names. The file @pdb_fd, which may be -1, is used only if it is the PDB of the
 * same build. */
void pe_names_init(PeNames *names, const Pe *pe, int pdb_fd);
void pe_names_close(PeNames *names);

/* This works like symbols_find_name(), but sets @extent even for a function without a name. */
char *pe_names_find_name(PeNames *names, uint64_t address, Extent *extent);

/* This works like symbols_find_line(). */
const char *pe_names_find_line(PeNames *names, uint64_t address, int *line);

/* The source is a PeNames. This reads only the file itself, which may be an unstripped copy or a
 * separate debug file. */
CallFinder pe_names_find_calls;
