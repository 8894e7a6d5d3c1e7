/* SPDX-License-Identifier: MIT */
/* Finds the program's busiest threads, from the scheduler's own totals of how long each thread has
 * run and how long it has waited for a CPU. */
#pragma once

#include "daemon/common/process.h"
#include "daemon/helpers/machine/round.h"

/* More threads than this would cost too much to read every second. */
#define THREADS_MAX 512

typedef struct ThreadTimes {
    int64_t running_ns, runnable_ns;
} ThreadTimes;

typedef struct TimedThread {
    pid_t tid;
    int schedstat;
    ThreadTimes total, rise;
    char name[THREAD_NAME_LENGTH_MAX + 1]; /* under which it was last sent */
    bool was_sent;
} TimedThread;

typedef struct TimedThreads {
    DIR *tasks; /* /proc/PID/task, or NULL if the threads cannot be read */
    TimedThread list[THREADS_MAX];
    size_t count;
    unsigned subjects; /* how many different threads have been sent */
    bool has_noted;
} TimedThreads;

void timed_threads_init(TimedThreads *threads, const Round *round, pid_t pid);
void timed_threads_finish(TimedThreads *threads);

/* Sends the times of the busiest threads. Returns the CPU on which the thread that ran longest has
 * last run, or -1. */
int timed_threads_measure(TimedThreads *threads, const Round *round);
