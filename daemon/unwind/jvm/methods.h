/* SPDX-License-Identifier: MIT */
/* The names and source lines of Java methods. */
#pragma once

#include "daemon/unwind/jvm/vm.h"
#include "daemon/unwind/space.h"

typedef struct Methods {
    const Vm *vm;
    Space *space;
    void *tree;
    int64_t now_ns;
} Methods;

/* Where in a method: at an index into its bytecode, or at an address within that. Any other
 * position is on no line. */
typedef uint64_t Position;
#define POSITION_UNKNOWN UINT64_MAX

/* NULL unless there is a Method at @address. */
Spot *methods_find(Methods *methods, uint64_t address, Position position);

/* Whether @position is an address within that method. */
bool methods_is_within(Methods *methods, uint64_t address, Position position);
