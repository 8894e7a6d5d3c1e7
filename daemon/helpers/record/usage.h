/* SPDX-License-Identifier: MIT */
/* A process's use of the CPU and of memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
