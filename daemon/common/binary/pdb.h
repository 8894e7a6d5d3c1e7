/* SPDX-License-Identifier: MIT */
/* The functions in the PDB file that Microsoft's and LLVM's linkers write beside a program. */
#pragma once

#include "daemon/common/binary/pe.h"
#include "daemon/common/binary/symbols.h"

/* Adds none unless the file that @pe names lies beside its @path, and is of the same build. */
void pdb_add_names(Symbols *symbols, const Pe *pe, const char *path);
