/* SPDX-License-Identifier: MIT */
/*
 * The sampling clock of each CPU, with a thread on that CPU to start and stop it. Doing that from
 * another CPU would spin until this one answers, which takes milliseconds in a busy virtual
 * machine.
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

/* Starts or stops the clocks, without waiting for that. */
void clocks_run(Clocks *clocks, bool running);
void clocks_close(Clocks *clocks);

/*
 * Gives the calling thread real-time priority. Where that is refused, evidence begins a little
 * later.
 */
static inline void become_real_time(void) {
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){2});
}
