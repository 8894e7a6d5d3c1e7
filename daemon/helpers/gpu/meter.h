/* SPDX-License-Identifier: MIT */
/*
 * Measures one process's use of its GPUs once a second. It finds the GPUs through the process's
 * descriptors, and reads each through fdinfo and sysfs, or through NVML. Except in a profile, it
 * takes care neither to slow the program nor to keep an idle GPU awake.
 */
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
    unsigned sensors_due, use_due;           /* the seconds until the next reading */
    unsigned costly_readings, idle_readings; /* how many came in a row */
    unsigned skipped;                        /* the seconds since load and memory were last read */
} Gpu;

/* The GPU that a device file leads to. */
typedef struct Route {
    Node node;
    Gpu *gpu; /* NULL if it is unknown */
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
    unsigned unreadable_seconds;
    bool has_noted_unreadable, has_noted_partial;
} Meter;

/*
 * The parameters are those of descriptors_init(). Unless it is for a @profile, the meter avoids
 * readings that could hold the program up. Call meter_finish() even if this fails.
 */
int meter_init(Meter *meter, const char *root, int stat, bool profile);
void meter_finish(Meter *meter);

/* Adds the rows for this moment to @outbox and, once per capture, a note on why any are missing. */
void meter_measure(Meter *meter, int64_t now_ns, Outbox *outbox);
