/* SPDX-License-Identifier: MIT */
/* What the recorder reads about its process once a second: the use of CPU and memory, and whatever
 * slows it down from outside, which is swapping, a hot CPU or a CPU quota. */
#pragma once

#include "daemon/common/capture/writer.h"

typedef struct Pressure {
    const char *root; /* is put before every path; "" except in tests */
    pid_t pid;
    char quota[PATH_MAX]; /* the nearest control group that has a quota, or empty */
    bool has_thermal, measured;
    int64_t major_faults, thermal_events, throttled_periods;
} Pressure;

void pressure_init(Pressure *pressure, const char *root, pid_t pid);

/* Adds a row for each kind of pressure that the process has been under since the last call. */
void pressure_measure(Pressure *pressure, int64_t major_faults, Writer *writer, int64_t now_ns);

typedef struct Usage {
    int64_t cpu_ns;    /* the time of all threads so far, in steps of a clock tick */
    int64_t rss_bytes; /* 0 once the main thread has ended */
    int64_t major_faults;
    bool traced;  /* a debugger has stopped the process */
    bool stopped; /* a signal has stopped it */
    bool ended;   /* its main thread has ended */
} Usage;

/* @stat is the process's open /proc/PID/stat. Returns false once the process is gone. */
bool usage_read(int stat, Usage *usage);
