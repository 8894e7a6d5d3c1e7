/* SPDX-License-Identifier: MIT */
/* The names that a runtime gives its generated code in /tmp/perf-PID.map. */
#pragma once

#include <sys/types.h>

#include "daemon/unwind/symbols.h"

typedef struct PerfMap {
    int tmp;
    pid_t pid;
    off_t read_to;
    NamedCode *names;
    size_t count;
} PerfMap;

/* Reads what has been added. False if that is nothing, or if the file is not this user's. */
bool perf_map_update(PerfMap *map);

/* The latest name for @address, or NULL. */
const char *perf_map_find(const PerfMap *map, uint64_t address);
