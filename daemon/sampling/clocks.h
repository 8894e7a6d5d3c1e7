/* SPDX-License-Identifier: MIT */
/* The sample clock of each CPU, with a thread on that CPU to start and stop it. From another CPU
 * that would spin until this one answers, which takes milliseconds in a busy virtual machine. */
#pragma once

#include <pthread.h>

#include "daemon/sampling/counters.h"

typedef struct Clocks {
    Counter counter;
    struct Keeper *keepers;
    size_t count;
    _Atomic bool running, ending;
} Clocks;

/* They start stopped. Close them even if this fails. */
int clocks_open(Clocks *clocks, int program);

/* As counter_reopen(), but those that were running go on. */
int clocks_reopen(Clocks *clocks);

/* It does not wait. */
void clocks_run(Clocks *clocks, bool running);
void clocks_close(Clocks *clocks);

/* For the calling thread. Where that is not allowed, evidence begins a little later. */
static inline void become_urgent(void) {
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){2});
}
