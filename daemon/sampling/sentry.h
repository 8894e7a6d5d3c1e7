/* SPDX-License-Identifier: MIT */
/* Answers the watchdogs. When a frame is overdue, it turns on what takes evidence, which would cost
 * too much to leave on. It has a real-time thread, because stalls come when the CPUs are busy. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "daemon/attach/kernel.h"

typedef struct Sentry Sentry;

/* One process that it guards. A snapshot waits for that process's memory lock, so each has its own
 * thread for those. */
typedef struct Post {
    volatile Stalls *stalls;
    unsigned slot;
    int iterator; /* a link of the snapshot program to the process's threads */

    Sentry *sentry;
    pthread_t thread;
    sem_t snapshot_wanted;
    _Atomic bool checkup, leaving;
    TAILQ_ENTRY(Post) link;
} Post;

/* It opens nothing and starts no thread before its first post. */
Sentry *sentry_new(StallPrograms programs);
void sentry_free(Sentry *sentry);

/* These wait, so they are for jobs. Removing a post that was not added does nothing. */
int sentry_add(Sentry *sentry, Post *post);
void sentry_remove(Post *post);
