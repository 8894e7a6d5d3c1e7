/* SPDX-License-Identifier: MIT */
/* What the monitor owns and lends to the objects below it. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/base/job.h"
#include "daemon/common/machine.h"

/* In place of a uid, for the functions that say so. */
#define EVERY_USER ((uid_t)-1)

/* These live in the folders above this one. A file that uses one includes its header itself. */
typedef struct Log Log;
typedef struct Kernel Kernel;
typedef struct Sentry Sentry;
typedef struct Census Census;
typedef struct Ledger Ledger;
typedef struct Metrics Metrics;

typedef struct Services {
    const Config *config;
    Machine machine;
    sd_event *event;
    Jobs *jobs;
    Log *log;
    Kernel *kernel;
    Sentry *sentry;
    Census *census;
    Ledger *ledger;
    Metrics *metrics;
} Services;
