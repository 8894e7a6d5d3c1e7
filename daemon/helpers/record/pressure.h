/* SPDX-License-Identifier: MIT */
/* What slows a process down from outside: swapping, a hot CPU, and a CPU quota. */
#pragma once

#include "daemon/common/capture/writer.h"

typedef struct Pressure {
    const char *root; /* stands before every path: "" for this machine */
    pid_t pid;
    char quota[PATH_MAX]; /* the nearest of its control groups that has one, or empty */
    bool has_thermal, measured;
    int64_t major_faults, thermal_events, throttled_periods;
} Pressure;

void pressure_init(Pressure *pressure, const char *root, pid_t pid);

/* Adds a row for each kind that has been at work since the last call. */
void pressure_measure(Pressure *pressure, int64_t major_faults, Writer *writer, int64_t now_ns);

typedef struct Usage {
    int64_t cpu_ns;    /* of all its threads so far, in steps of a clock tick */
    int64_t rss_bytes; /* 0 once its main thread has ended */
    int64_t major_faults;
    bool traced;  /* a debugger is holding it */
    bool stopped; /* by a signal */
    bool ended;   /* its main thread has */
} Usage;

/* @stat is its /proc/PID/stat. False once it is gone. */
bool usage_read(int stat, Usage *usage);
