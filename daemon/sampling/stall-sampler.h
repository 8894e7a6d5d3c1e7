/* SPDX-License-Identifier: MIT */
/* Answers the watchdogs. When a frame is overdue, it turns on what takes evidence, which would cost
 * too much to leave on. It has a real-time thread, because stalls come when the CPUs are busy. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "daemon/attach/bpf.h"
#include "daemon/sampling/counters.h"

typedef struct StallSampler StallSampler;

/* One process that it guards. A snapshot waits for that process's memory lock, so each has its own
 * thread for those. */
typedef struct Post {
    volatile Stalls *stalls;
    unsigned slot;
    int iterator; /* a link of the snapshot program to the process's threads */

    StallSampler *stall_sampler;
    Counter counters[COUNTER_COUNT]; /* but for the clock, which all posts share */
    unsigned counters_epoch;
    pthread_t thread;
    sem_t snapshot_wanted;
    _Atomic bool checkup, leaving;
    TAILQ_ENTRY(Post) link;
} Post;

/* It opens nothing and starts no thread before its first post. */
StallSampler *stall_sampler_new(StallPrograms programs);
void stall_sampler_free(StallSampler *stall_sampler);

/* Has the clocks and all counters opened anew, because a CPU has come online. It does not wait. */
void stall_sampler_reopen_events(StallSampler *stall_sampler);

/* Why the last attempt at that has failed, or 0. The stall sampler keeps trying. */
int stall_sampler_reopen_error(const StallSampler *stall_sampler);

/* The rest wait, so they are for jobs. */

/* Starts the counters of the bit set @wanted, before the post is added. Gives those that it has. */
unsigned stall_sampler_open_counters(StallSampler *stall_sampler, Post *post, unsigned wanted);
int stall_sampler_add(StallSampler *stall_sampler, Post *post);

/* It also closes the counters, even of a post that was not added. */
void stall_sampler_remove(Post *post);
