/* SPDX-License-Identifier: MIT */
/* Reads the PDB file in which Microsoft's and LLVM's linkers keep a program's debug information. It
 * needs no PE file. Addresses are relative to the image base, and nothing in the file is
 * trusted. */
#pragma once

#include "daemon/common/binary/pe.h"
#include "daemon/common/binary/source.h"

typedef struct Pdb Pdb;

/* Returns the file name of the PDB that @pe refers to, which is empty if there is none. */
const char *pdb_find_name(const Pe *pe);

/* Writes that PDB's GUID and age as symbol servers spell them, or an empty text. MinGW's linker
 * puts a build id in their place, and names no PDB. */
#define PDB_ID_SIZE 41
void pdb_write_id(char out[PDB_ID_SIZE], const Pe *pe);

/* Writes the id by which a PE file refers to the PDB @fd. Returns false if it is not a PDB. */
bool pdb_read_id(int fd, char out[PDB_ID_SIZE]);

/* Returns NULL, or a clause that says why pdb_read_id() fails, such as "it has been cut short". */
const char *pdb_find_obstacle(int fd);

/* On failure this returns NULL, and sets *@why to such a clause. @fd need not stay open. */
Pdb *pdb_open(int fd, const char **why);
void pdb_close(Pdb *pdb);

/* The source is a Pdb. Code without debug information has only public symbols, which have no size.
 * Such a function may be found only at its first address. */
CallFinder pdb_find_calls;
