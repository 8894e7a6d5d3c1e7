/* SPDX-License-Identifier: MIT */
/* A perf event on each CPU that has the sample program run. One for each thread would cost a
 * program with many threads more, and could miss those that start meanwhile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "include/evidence.h"

typedef struct CpuEvent {
    int cpu, event, link;
} CpuEvent;

typedef struct Counter {
    CpuEvent *cpus;
    size_t count;
    int program;
    SampleCookie cookie;
} Counter;

/* It starts stopped. Close it even if this fails, as it does if any CPU lacks the counter. */
int counter_open(Counter *counter, int program, SampleCookie cookie);

/* Replaces its events with new ones, which are stopped, on the CPUs that are online now. If it
 * fails, the old ones stay. */
int counter_reopen(Counter *counter);

void cpu_event_run(const CpuEvent *event, bool running);
void counter_close(Counter *counter);
