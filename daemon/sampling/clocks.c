/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/clocks.h"

#include <semaphore.h>

#include "daemon/common/macros.h"

typedef struct Keeper {
    Clocks *clocks;
    const CpuEvent *event;
    pthread_t thread;
    sem_t changed;
} Keeper;

static void *keep_clock(void *data) {
    Keeper *keeper = data;
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(keeper->event->cpu, &cpus);
    sched_setaffinity(0, sizeof(cpus), &cpus);
    become_urgent();
    while (!keeper->clocks->ending)
        if (sem_wait(&keeper->changed) == 0)
            cpu_event_run(keeper->event, keeper->clocks->running);
    return NULL;
}

int clocks_open(Clocks *clocks, int program) {
    int r = counter_open(&clocks->counter, program, (SampleCookie){.counter = COUNTER_CLOCK});

    if (r < 0)
        return r;
    if (!(clocks->keepers = calloc(clocks->counter.count, sizeof(Keeper))))
        return -ENOMEM;

    for (; clocks->count < clocks->counter.count; clocks->count++) {
        Keeper *keeper = &clocks->keepers[clocks->count];

        *keeper = (Keeper){clocks, &clocks->counter.cpus[clocks->count]};
        sem_init(&keeper->changed, 0, 0);
        if ((r = -pthread_create(&keeper->thread, NULL, keep_clock, keeper)) < 0)
            break;
    }
    return r;
}

void clocks_run(Clocks *clocks, bool running) {
    if (clocks->running == running)
        return;
    clocks->running = running;
    FOREACH_ARRAY (keeper, clocks->keepers, clocks->count)
        sem_post(&keeper->changed);
}

void clocks_close(Clocks *clocks) {
    clocks->ending = true;
    FOREACH_ARRAY (keeper, clocks->keepers, clocks->count) {
        sem_post(&keeper->changed);
        pthread_join(keeper->thread, NULL);
    }
    free(clocks->keepers);
    counter_close(&clocks->counter);
    *clocks = (Clocks){};
}
