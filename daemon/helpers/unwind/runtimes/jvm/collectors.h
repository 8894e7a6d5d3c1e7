/* SPDX-License-Identifier: MIT */
/* Follows the VM's own counts of its garbage collections, and tells the capture how they grow.
 *
 * The counts come from the memory managers, which are what GarbageCollectorMXBean shows. Those are
 * found by a name in the symbol table of libjvm.so. In a stripped VM the counts come from the
 * performance counters that jstat shows, unless -XX:-UsePerfData has turned those off. */
#pragma once

#include "daemon/helpers/unwind/runtimes/jvm/vm.h"
#include "daemon/protocol/outbox.h"

#define COLLECTORS_MAX 8

/* A Collector is one kind of collection, such as that of the young generation. */
typedef struct Collector {
    uint64_t count_at, time_at, busy_at; /* addresses in the VM, or 0 for what is not followed */
    uint64_t count, time_ns;             /* the capture has been told up to these values */
    int64_t busy_ns;    /* when it was last seen in a pause that has not ended, or 0 */
    int64_t advance_ns; /* how much of that pause the capture has been told of */
} Collector;

typedef struct Collectors {
    const Vm *vm;
    bool was_starting; /* so all of the VM's collections belong to the capture */
    int64_t found_ns, read_ns;
    Collector list[COLLECTORS_MAX];
    size_t count;
} Collectors;

/* Adds a row for the collections since the last call. The first call after the VM has started
 * finds the collectors, or adds a note on why there are none. */
void collectors_catch_up(Collectors *collectors, Outbox *outbox, int64_t now_ns);
