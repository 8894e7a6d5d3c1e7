/* SPDX-License-Identifier: MIT */
/* What the monitor owns and lends to the objects below it. */
#pragma once

#include "daemon/attach/bpf.h"
#include "daemon/attach/probe-registry.h"
#include "daemon/base/config.h"
#include "daemon/base/job.h"
#include "daemon/detect/library-cache.h"
#include "daemon/log/log.h"
#include "daemon/sampling/stall-sampler.h"

/* In place of a uid, for the functions that say so. */
#define EVERY_USER ((uid_t)-1)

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
