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
} Counter;

/* It starts stopped. Close it even if this fails, as it does if any CPU lacks the counter. */
int counter_open(Counter *counter, int program, SampleCookie cookie);
void cpu_event_run(const CpuEvent *event, bool running);
void counter_close(Counter *counter);
