/* SPDX-License-Identifier: MIT */
/* The names that a runtime gives its generated code in /tmp/perf-PID.map. */
#pragma once

#include <sys/types.h>

#include "daemon/common/binary/symbols.h"

typedef struct PerfMap {
    int tmp;
    pid_t pid;
    off_t read_to;
    NamedCode *names;
    size_t count;
} PerfMap;

/* Reads what has been added, if the file is this user's. */
void perf_map_update(PerfMap *map);

/* The latest name for @address of those from index @first on, or NULL. */
const char *perf_map_find(const PerfMap *map, size_t first, uint64_t address);
