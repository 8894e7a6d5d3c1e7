/* SPDX-License-Identifier: MIT */
/* One process's use of its GPUs, measured once a second. */
#pragma once

#include "daemon/helpers/gpu/clients.h"
#include "daemon/helpers/gpu/device.h"
#include "daemon/helpers/gpu/nvml.h"
#include "daemon/helpers/gpu/sensors.h"

#define GPUS_MAX 16
#define ROUTES_MAX (3 * GPUS_MAX)

typedef struct Gpu {
    Device device;
    Clients clients;
    Sensors sensors;
    NvmlGpu nvml;
    bool has_shown_use, has_shown_load;
    unsigned sensors_due, use_due;           /* in so many seconds */
    unsigned costly_readings, idle_readings; /* in a row */
    unsigned skipped;                        /* seconds since its use was last read */
} Gpu;

/* Where a node leads. */
typedef struct Route {
    Node node;
    Gpu *gpu; /* or NULL */
    bool may_be_asleep;
} Route;

typedef struct Meter {
    const char *root;
    bool profile;
    Descriptors descriptors;
    Nvml nvml;
    Gpu gpus[GPUS_MAX];
    Route routes[ROUTES_MAX];
    size_t gpu_count, route_count;
    bool has_seen_work;
    unsigned blind_seconds;
    bool has_complained, has_noted_restraint;
} Meter;

/* As descriptors_init(). Except for a @profile, it avoids readings that could hold the program up.
 * It must be finished even if this fails. */
int meter_init(Meter *meter, const char *root, int stat, bool profile);
void meter_finish(Meter *meter);

/* Adds the rows for this moment to @outbox, and at most once a note on why some or all are missing.
 */
void meter_measure(Meter *meter, int64_t now_ns, Outbox *outbox);
