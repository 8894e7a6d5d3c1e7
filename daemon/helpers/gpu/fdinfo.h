/* SPDX-License-Identifier: MIT */
/* What a DRM driver says of one client, by the kernel's Documentation/gpu/drm-usage-stats.rst. */
#pragma once

#include "daemon/helpers/gpu/reading.h"

#define ENGINES_MAX 16
#define ENGINE_NAME_SIZE 32

/* A driver counts either nanoseconds, or cycles together with a clock that runs at their rate. */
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

/* False if @file is not that of a DRM client, or its driver tells nothing. */
bool fdinfo_read(FILE *file, ClientInfo *info);

/* The engine of this name, which is added if it is new; or NULL if there are too many. */
Engine *fdinfo_engine(ClientInfo *info, const char *name);
