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

static void move_to(int cpu) {
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void *keep_clock(void *data) {
    Keeper *keeper = data;

    move_to(keeper->event->cpu);
    become_urgent();
    while (!keeper->clocks->ending) {
        /*
         * Linux lets no thread onto a CPU that is not fully online yet, so the move may have to be
         * repeated.
         */
        if (sched_getcpu() != keeper->event->cpu)
            move_to(keeper->event->cpu);
        cpu_event_run(keeper->event, keeper->clocks->running);
        sem_wait(&keeper->changed);
    }
    return NULL;
}

static int start_keepers(Clocks *clocks) {
    if (!(clocks->keepers = calloc(clocks->counter.count, sizeof(Keeper))))
        return -ENOMEM;

    for (; clocks->count < clocks->counter.count; clocks->count++) {
        Keeper *keeper = &clocks->keepers[clocks->count];

        *keeper = (Keeper){clocks, &clocks->counter.cpus[clocks->count]};
        sem_init(&keeper->changed, 0, 0);

        int r = pthread_create(&keeper->thread, NULL, keep_clock, keeper);
        if (r)
            return -r;
    }
    return 0;
}

static void stop_keepers(Clocks *clocks) {
    clocks->ending = true;
    FOREACH_ARRAY (keeper, clocks->keepers, clocks->count) {
        sem_post(&keeper->changed);
        pthread_join(keeper->thread, NULL);
    }
    free(TAKE(clocks->keepers));
    clocks->count = 0;
    clocks->ending = false;
}

int clocks_open(Clocks *clocks, int program) {
    return counter_open(&clocks->counter, program, (SampleCookie){.counter = COUNTER_CLOCK})
               ?: start_keepers(clocks);
}

int clocks_reopen(Clocks *clocks) {
    stop_keepers(clocks);

    int r = counter_reopen(&clocks->counter);
    return start_keepers(clocks) ?: r;
}

void clocks_run(Clocks *clocks, bool running) {
    if (clocks->running == running)
        return;
    clocks->running = running;
    FOREACH_ARRAY (keeper, clocks->keepers, clocks->count)
        sem_post(&keeper->changed);
}

void clocks_close(Clocks *clocks) {
    stop_keepers(clocks);
    counter_close(&clocks->counter);
    *clocks = (Clocks){};
}
