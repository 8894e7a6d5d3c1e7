/* SPDX-License-Identifier: MIT */
/* The names and source lines of Java methods. */
#pragma once

#include "daemon/common/clock.h"
#include "daemon/helpers/unwind/core/space.h"
#include "daemon/helpers/unwind/runtimes/jvm/vm.h"

typedef struct Methods {
    const Vm *vm;
    Space *space;
    void *tree;
    int64_t stack_ns; /* when the stack that is being unwound was copied */
    int64_t now_ns;   /* what was read at this time, which is later, need not be read again */
} Methods;

/* A stack is unwound a moment after it was copied, and a method or a piece of code may have been
 * freed or replaced by then. This is what is known of one place in memory. */
typedef struct Tenancy {
    int64_t read_ns;  /* Methods.now_ns at the last look */
    int64_t seen_ns;  /* the same, at the last that found it in use */
    int64_t since_ns; /* an earlier stack may be of its forerunner, and gets no name */
} Tenancy;

static inline bool tenancy_is_recent(const Tenancy *tenancy, const Methods *methods) {
    return methods->stack_ns - tenancy->seen_ns < 100 * NS_PER_MS;
}

static inline void tenancy_succeed(Tenancy *next, const Tenancy *last, const Methods *methods) {
    if (tenancy_is_recent(last, methods))
        next->since_ns = clock_ns(CLOCK_MONOTONIC);
}

/* What has been freed still counts if it was in use just before, or went with the process. */
static inline bool tenancy_holds(const Tenancy *tenancy, const Methods *methods) {
    return methods->stack_ns >= tenancy->since_ns &&
           (tenancy_is_recent(tenancy, methods) || vm_has_ended(methods->vm));
}

/* Where in a method: at an index into its bytecode, or at an address within that. Any other
 * position is on no line. */
typedef uint64_t Position;
#define POSITION_UNKNOWN UINT64_MAX

/* NULL unless there is a Method at @address. */
Spot *methods_find(Methods *methods, uint64_t address, Position position);

/* Whether @position is an address within that method. */
bool methods_is_within(Methods *methods, uint64_t address, Position position);
