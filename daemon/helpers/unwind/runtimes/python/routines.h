/* SPDX-License-Identifier: MIT */
/* Finds the native code of two of CPython's functions, also in a stripped interpreter: the loop
 * that runs bytecode, and the garbage collector. */
#pragma once

#include "daemon/common/binary/symbols.h"

#define ROUTINE_PARTS_MAX 4

/* A compiler moves the rare paths of a function into parts of their own. */
typedef struct Routine {
    Extent parts[ROUTINE_PARTS_MAX];
    size_t count; /* 0 if the function was not found */
} Routine;

Routine python_find_loop(const Image *image);
Routine python_find_collector(const Image *image);

bool routine_contains(const Routine *routine, uint64_t address);
