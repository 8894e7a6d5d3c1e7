/* SPDX-License-Identifier: MIT */
/* Reads the functions in the PDB file that Microsoft's and LLVM's linkers write beside a
 * program. */
#pragma once

#include "daemon/common/binary/pe.h"
#include "daemon/common/binary/symbols.h"

/* Adds no names unless the PDB that @pe refers to lies beside @path and is of the same build. */
void pdb_add_names(Symbols *symbols, const Pe *pe, const char *path);

/* Returns the file name of the PDB that @pe refers to, which is empty if there is none. */
const char *pdb_find_name(const Pe *pe);

/* Writes that PDB's GUID and age as symbol servers spell them, or an empty text. */
#define PDB_ID_SIZE 41
void pdb_write_id(char out[PDB_ID_SIZE], const Pe *pe);
