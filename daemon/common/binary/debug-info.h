/* SPDX-License-Identifier: MIT */
/* Reads DWARF for the source line of an address, and for the calls that are inlined there. The
 * units are indexed at the start, and a unit's functions when an address first lies in it. */
#pragma once

#include <elfutils/libdw.h>

#include "daemon/common/binary/extent.h"
#include "daemon/common/binary/source.h"

typedef struct DebugInfo {
    struct UnitRange *ranges;
    size_t range_count;
    void *names; /* a tree of the functions whose names have been worked out */
} DebugInfo;

/* @dwarf may be NULL, and nothing is found then. */
void debug_info_init(DebugInfo *info, Dwarf *dwarf);

/* Returns the source file, or NULL, and sets @line. For inlined code that is the line of the call
 * within the function itself. */
const char *debug_info_find_line(DebugInfo *info, uint64_t address, int *line);

/* This works like a CallFinder, except that the last call may have no function. */
size_t debug_info_find_calls(DebugInfo *info, uint64_t address, SourceCall calls[SOURCE_CALLS_MAX]);
