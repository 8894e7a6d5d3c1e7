/* SPDX-License-Identifier: MIT */
/* The objects that exist once in the daemon. The monitor owns them, and lends them to everything
 * below it through one Services pointer. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/base/job.h"
#include "daemon/common/machine.h"

/* Functions that say so accept this in place of a uid. */
#define EVERY_USER ((uid_t)-1)

static inline bool uid_is_among(uid_t uid, uid_t users) {
    return users == EVERY_USER || uid == users;
}

/* These types are defined elsewhere. A file that uses one includes its header itself. */
typedef struct Log Log;
typedef struct BpfSystem BpfSystem;
typedef struct StallSampler StallSampler;
typedef struct FlipCounter FlipCounter;
typedef struct GpuScheduler GpuScheduler;
typedef struct LibraryCache LibraryCache;
typedef struct ProbeRegistry ProbeRegistry;
typedef struct Metrics Metrics;
typedef struct Watch Watch;
typedef struct LogEntry LogEntry;

/* The bus server hears of events through these functions, which are NULL while there is none. */
typedef struct Listener {
    void *data;
    void (*capture_changed)(void *data, const Watch *watch);
    void (*entry_logged)(void *data, uid_t uid, const LogEntry *entry);
    void (*auto_changed)(void *data, uid_t uid); /* of one user's choice, or EVERY_USER's default */
} Listener;

typedef struct Services {
    const Config *config;
    Machine machine;
    sd_event *event;
    Jobs *jobs;
    Log *log;
    BpfSystem *bpf;
    StallSampler *stall_sampler;
    FlipCounter *flip_counter;
    GpuScheduler *gpu_scheduler;
    LibraryCache *library_cache;
    ProbeRegistry *probe_registry;
    Metrics *metrics;
    Listener listener;
} Services;
