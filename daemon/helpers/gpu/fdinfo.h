/* SPDX-License-Identifier: MIT */
/*
 * Parses what a DRM driver says about one client in /proc/PID/fdinfo. The format is described in
 * Linux's Documentation/gpu/drm-usage-stats.rst.
 */
#pragma once

#include "daemon/helpers/gpu/reading.h"

#define ENGINES_MAX 16
#define ENGINE_NAME_SIZE 32

/*
 * A driver counts an engine's work either in nanoseconds, or in cycles together with the total
 * cycles that have passed.
 */
typedef struct Engine {
    char name[ENGINE_NAME_SIZE];
    uint64_t capacity; /* how many engines go by this name */
    bool has_ns, has_cycles, has_total;
    uint64_t ns, cycles, total;
} Engine;

typedef struct ClientInfo {
    uint64_t id;
    bool hides_idle_engines;
    Engine engines[ENGINES_MAX];
    size_t engine_count;
    Reading memory;
} ClientInfo;

/* Returns false if @file is not that of a DRM client, or if its driver reports nothing. */
bool fdinfo_read(FILE *file, ClientInfo *info);

/* Returns the engine with this name, adding it if it is new, or NULL if there are too many. */
Engine *fdinfo_engine(ClientInfo *info, const char *name);
