/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/clocks.h"

#include <semaphore.h>

#include "daemon/common/macros.h"

typedef struct ClockThread {
    Clocks *clocks;
    const CpuEvent *event;
    pthread_t id;
    sem_t changed;
    _Atomic bool running;
} ClockThread;

static void switch_clock(ClockThread *thread) {
    bool wanted = thread->clocks->running;

    cpu_event_run(thread->event, wanted);
    thread->running = wanted;
}

static void *run_clock_thread(void *data) {
    ClockThread *thread = data;

    move_to_cpu(pthread_self(), thread->event->cpu);
    become_real_time();
    while (!thread->clocks->ending) {
        /*
         * Linux lets no thread onto a CPU that is not fully online yet, so the move may have to be
         * repeated.
         */
        if (sched_getcpu() != thread->event->cpu)
            move_to_cpu(pthread_self(), thread->event->cpu);
        switch_clock(thread);
        sem_wait(&thread->changed);
    }
    return NULL;
}

static int start_threads(Clocks *clocks) {
    if (!(clocks->threads = calloc(clocks->counter.count, sizeof(ClockThread))))
        return -ENOMEM;

    for (; clocks->count < clocks->counter.count; clocks->count++) {
        ClockThread *thread = &clocks->threads[clocks->count];

        *thread = (ClockThread){clocks, &clocks->counter.cpus[clocks->count]};
        sem_init(&thread->changed, 0, 0);

        int r = pthread_create(&thread->id, NULL, run_clock_thread, thread);
        if (r)
            return -r;
    }
    return 0;
}

static void stop_threads(Clocks *clocks) {
    clocks->ending = true;
    FOREACH_ARRAY (thread, clocks->threads, clocks->count) {
        sem_post(&thread->changed);
        pthread_join(thread->id, NULL);
    }
    free(TAKE(clocks->threads));
    clocks->count = 0;
    clocks->ending = false;
}

int clocks_open(Clocks *clocks, int program) {
    return counter_open(&clocks->counter, program, (SampleCookie){.counter = COUNTER_CLOCK})
               ?: start_threads(clocks);
}

int clocks_reopen(Clocks *clocks) {
    stop_threads(clocks);

    int r = counter_reopen(&clocks->counter);
    return start_threads(clocks) ?: r;
}

bool clocks_run(Clocks *clocks, bool running) {
    if (clocks->running == running)
        return false;
    clocks->running = running;
    FOREACH_ARRAY (thread, clocks->threads, clocks->count)
        sem_post(&thread->changed);
    return true;
}

void clocks_catch_up(Clocks *clocks) {
    FOREACH_ARRAY (thread, clocks->threads, clocks->count)
        if (thread->running != clocks->running)
            switch_clock(thread);
}

void clocks_close(Clocks *clocks) {
    stop_threads(clocks);
    counter_close(&clocks->counter);
    *clocks = (Clocks){};
}
