/* SPDX-License-Identifier: MIT */
/* requests COUNT alone|worker|split: marks each of COUNT requests as an ITT frame of 1 ms of work
 * and a sleep of 9 ms, while an unrelated thread is busy. The main thread sleeps itself, or waits
 * for a worker that sleeps, or lets that worker end the frame. It prints the nanoseconds of all
 * frames, and those of all sleeps. */
#include <ittnotify.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

#define NAMED __attribute__((noinline))

static __itt_domain *domain;
static sem_t asked, answered;
static bool worker_ends_frames;
static int64_t frames_ns, sleeps_ns;
static volatile int64_t sink;

NAMED static void parse(void) {
    sink += work_for(NS_PER_MS);
}

NAMED static void fetch(void) {
    sleeps_ns -= clock_ns(CLOCK_MONOTONIC);
    usleep(9000);
    sleeps_ns += clock_ns(CLOCK_MONOTONIC);
}

static void end_frame(void) {
    frames_ns += clock_ns(CLOCK_MONOTONIC);
    __itt_frame_end_v3(domain, NULL);
}

static void *compact(void *unused) {
    while (work_for(NS_PER_S) >= 0)
        continue;
    return NULL;
}

static void *work(void *unused) {
    while (sem_wait(&asked) == 0) {
        fetch();
        if (worker_ends_frames)
            end_frame();
        sem_post(&answered);
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;

    if (argc != 3)
        return EXIT_FAILURE;
    worker_ends_frames = strcmp(argv[2], "split") == 0;
    domain = __itt_domain_create("requests");
    domain->flags = 1;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    pthread_create(&thread, NULL, compact, NULL);
    pthread_create(&thread, NULL, work, NULL);

    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        __itt_frame_begin_v3(domain, NULL);
        frames_ns -= clock_ns(CLOCK_MONOTONIC);
        parse();
        if (strcmp(argv[2], "alone") == 0) {
            fetch();
        } else {
            sem_post(&asked);
            sem_wait(&answered);
        }
        if (!worker_ends_frames)
            end_frame();
    }
    printf("%ld %ld\n", frames_ns, sleeps_ns);
    return EXIT_SUCCESS;
}
