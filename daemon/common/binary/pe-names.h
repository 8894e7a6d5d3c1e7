/* SPDX-License-Identifier: MIT */
/* The names of a Windows file's functions: from its PDB, its COFF symbols, and its exports. */
#pragma once

#include "daemon/common/binary/pe.h"
#include "daemon/common/binary/symbols.h"

/* As symbols_find_name(). @extent is the function's even if that has no name. */
char *windows_find_name(Symbols *symbols, const Pe *pe, const char *path, uint64_t address,
                        Extent *extent);
