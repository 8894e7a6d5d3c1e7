/* SPDX-License-Identifier: MIT */
/* Names the functions that a PDB has inlined. An inlined call refers to a record in the table of
 * ids. That has the function's bare name, and refers in turn to its namespace, or to its class in
 * the table of types. */
#pragma once

#include "daemon/common/binary/msf.h"

typedef struct TypeTable {
    Stream stream;
    Bytes signposts; /* pairs of an index and its record's offset, every few kilobytes */
} TypeTable;

typedef struct PdbTypes {
    TypeTable types, ids;
} PdbTypes;

void pdb_types_init(PdbTypes *types, const Msf *msf);
void pdb_types_free(PdbTypes *types);

/* Returns the name of the function @id with its scope, for the caller to free, or NULL. */
char *pdb_types_name_function(const PdbTypes *types, uint32_t id);
