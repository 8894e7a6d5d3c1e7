/* SPDX-License-Identifier: MIT */
/* A source of names, such as an ELF debug file or a PDB, tells which calls are under way at an
 * address of its module: the function that has the address, and those that are inlined there. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SOURCE_CALLS_MAX 64

typedef struct SourceCall {
    char *function; /* as the source code has it, without parameters; for the caller to free */

    /* The place within that function. The path is the compiler's, and belongs to the source. */
    const char *file; /* or NULL */
    int line;         /* or 0 */
} SourceCall;

/* Fills in the calls at @address, and returns their number, which is 0 if the address is in no
 * known function. The innermost inlined call comes first, and the last is always the function that
 * was not inlined: of too many calls, the innermost are left out. The address is the module's own,
 * as in the table `stacks`. */
typedef size_t CallFinder(void *source, uint64_t address, SourceCall calls[SOURCE_CALLS_MAX]);
