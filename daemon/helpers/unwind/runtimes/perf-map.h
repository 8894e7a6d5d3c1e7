/* SPDX-License-Identifier: MIT */
/* Reads /tmp/perf-PID.map, in which any runtime can publish names for the code that it
 * generates. */
#pragma once

#include <sys/types.h>

#include "daemon/common/binary/symbols.h"

typedef struct PerfMap {
    int tmp;
    pid_t pid;
    off_t read_to;
    NamedCode *names;
    size_t count;
    int64_t read_ns;
} PerfMap;

/* Reads the lines that have been added to the file, provided that it belongs to this user. */
void perf_map_update(PerfMap *map);

/* Does the same for a stack from @time_ns, but no more than a few times a second. */
void perf_map_catch_up(PerfMap *map, int64_t time_ns);

/* Returns the latest name for @address among those from index @first on, or NULL. */
const char *perf_map_find(const PerfMap *map, size_t first, uint64_t address);
