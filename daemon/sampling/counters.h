/* SPDX-License-Identifier: MIT */
/*
 * A counter is one perf event on each CPU, which runs the program of bpf/samples.bpf.c. An event
 * per thread would cost more in a program with many threads, and could miss threads that start
 * meanwhile.
 */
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

/*
 * The counter starts out stopped. This fails if any CPU lacks it, and the caller must close it even
 * then.
 */
int counter_open(Counter *counter, int program, SampleCookie cookie);

/* Replaces the events with new, stopped ones on the online CPUs. On failure the old events stay. */
int counter_reopen(Counter *counter);

void cpu_event_run(const CpuEvent *event, bool running);
void counter_close(Counter *counter);
