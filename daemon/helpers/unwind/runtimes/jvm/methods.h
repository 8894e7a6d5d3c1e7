/* SPDX-License-Identifier: MIT */
/* Reads the names and source lines of Java methods from the VM's memory. */
#pragma once

#include "daemon/common/clock.h"
#include "daemon/helpers/unwind/core/space.h"
#include "daemon/helpers/unwind/runtimes/jvm/vm.h"

typedef struct Methods {
    const Vm *vm;
    Space *space;
    void *tree;
    int64_t stack_ns; /* when the stack that is being unwound was copied */
    int64_t now_ns;   /* a later time; what was read then need not be read again */
} Methods;

/* A stack is unwound a moment after it was copied, and the VM may have freed or replaced a method
 * or a piece of code by then. A Lifetime tracks when the occupant of one address was there, so that
 * a stack never gets the name of a successor. */
typedef struct Lifetime {
    int64_t read_ns;  /* Methods.now_ns when the address was last read */
    int64_t seen_ns;  /* Methods.now_ns when it was last found in use */
    int64_t since_ns; /* an earlier stack may show its predecessor, and gets no name */
} Lifetime;

static inline bool lifetime_is_recent(const Lifetime *lifetime, const Methods *methods) {
    return methods->stack_ns - lifetime->seen_ns < 100 * NS_PER_MS;
}

static inline void lifetime_replace(Lifetime *next, const Lifetime *last, const Methods *methods) {
    if (lifetime_is_recent(last, methods))
        next->since_ns = clock_ns(CLOCK_MONOTONIC);
}

/* An occupant that has been freed still names a stack if it was in use just before that stack was
 * copied, or if it only vanished because the process ended. */
static inline bool lifetime_covers_stack(const Lifetime *lifetime, const Methods *methods) {
    return methods->stack_ns >= lifetime->since_ns &&
           (lifetime_is_recent(lifetime, methods) || vm_has_ended(methods->vm));
}

/* A Position is a place in a method: either an index into its bytecode, or an address within that
 * bytecode. Any other value has no source line. */
typedef uint64_t Position;
#define POSITION_UNKNOWN UINT64_MAX

/* Returns the name and line of the VM's Method at @address, or NULL if there is none. */
Spot *methods_find(Methods *methods, uint64_t address, Position position);

/* Tells whether @position is an address within the bytecode of the method at @address. */
bool methods_is_within(Methods *methods, uint64_t address, Position position);
