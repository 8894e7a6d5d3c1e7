/* SPDX-License-Identifier: MIT */
/* Finds the names of a Windows file's functions in its PDB, its COFF symbols and its exports. */
#pragma once

#include "daemon/common/binary/pe.h"
#include "daemon/common/binary/symbols.h"

/* This works like symbols_find_name(), but sets @extent even for a function without a name. */
char *windows_find_name(Symbols *symbols, const Pe *pe, const char *path, uint64_t address,
                        Extent *extent);
