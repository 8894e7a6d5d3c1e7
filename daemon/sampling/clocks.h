/* SPDX-License-Identifier: MIT */
/*
 * The sampling clock of each CPU, with a thread on that CPU to start and stop it. Doing that from
 * another CPU would spin until this one answers, which takes milliseconds in a busy virtual
 * machine. It is the last resort, for a CPU that a thread of higher priority holds.
 */
#pragma once

#include <pthread.h>

#include "daemon/sampling/counters.h"

typedef struct Clocks {
    Counter counter;
    struct ClockThread *threads;
    size_t count;
    _Atomic bool running, ending;
} Clocks;

/* The clocks start out stopped. The caller must close them even if this fails. */
int clocks_open(Clocks *clocks, int program);

/* Like counter_reopen(), but clocks that were running go on running. */
int clocks_reopen(Clocks *clocks);

/*
 * Starts or stops the clocks, without waiting for that. If this returns true, they were in the
 * other state, and the caller has to call clocks_catch_up() a little later.
 */
bool clocks_run(Clocks *clocks, bool running);

/* Starts or stops the clocks whose own threads have not had their CPU since clocks_run(). */
void clocks_catch_up(Clocks *clocks);
void clocks_close(Clocks *clocks);

/*
 * Gives the calling thread real-time priority. Where that is refused, evidence begins a little
 * later.
 */
static inline void become_real_time(void) {
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){2});
}

static inline void move_to_cpu(pthread_t thread, int cpu) {
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    pthread_setaffinity_np(thread, sizeof(cpus), &cpus);
}
