/* SPDX-License-Identifier: MIT */
/* What the monitor owns and lends to the objects below it. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/base/job.h"
#include "daemon/common/machine.h"

/* In place of a uid, for the functions that say so. */
#define EVERY_USER ((uid_t)-1)

static inline bool uid_is_among(uid_t uid, uid_t users) {
    return users == EVERY_USER || uid == users;
}

/* These live in the folders above this one. A file that uses one includes its header itself. */
typedef struct Log Log;
typedef struct BpfSystem BpfSystem;
typedef struct StallSampler StallSampler;
typedef struct LibraryCache LibraryCache;
typedef struct ProbeRegistry ProbeRegistry;
typedef struct Metrics Metrics;

typedef struct Services {
    const Config *config;
    Machine machine;
    sd_event *event;
    Jobs *jobs;
    Log *log;
    BpfSystem *bpf;
    StallSampler *stall_sampler;
    LibraryCache *library_cache;
    ProbeRegistry *probe_registry;
    Metrics *metrics;
} Services;
