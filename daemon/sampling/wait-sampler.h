/* SPDX-License-Identifier: MIT */
/*
 * Runs the programs of bpf/wait-samples.bpf.c, which record where the threads of a profile wait.
 * Their tracepoints slow every program's context switches a little, so they are attached only while
 * there is a profile. Each profile has a thread that sweeps the process's threads once a second.
 *
 * Starting and stopping block, so they must run in a job.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "daemon/attach/bpf.h"

#define WAIT_LINKS_MAX 5

/* All profiles share the tracepoints. This needs no setting up but zeroing. */
typedef struct WaitTracepoints {
    pthread_mutex_t mutex;
    unsigned users;
    int links[WAIT_LINKS_MAX];
    size_t count;
} WaitTracepoints;

typedef struct WaitSampler {
    WaitTracepoints *tracepoints; /* NULL unless it has started */
    int iterator, requests;
    unsigned slot;
    pthread_t thread;
    sem_t ending, ended;
} WaitSampler;

/* The slot must have its serial. Waits are timed from when this returns. */
int wait_sampler_start(WaitSampler *sampler, WaitTracepoints *tracepoints,
                       const StallPrograms *programs, unsigned slot, int pidfd);

/*
 * Has the waits that are still open recorded. A sweep needs the process's memory lock, so this
 * gives up after a while. It does nothing if the sampler has not started, nor does the next.
 */
void wait_sampler_finish(WaitSampler *sampler);

/* Waits for the last sweep however long it takes, and frees everything. */
void wait_sampler_stop(WaitSampler *sampler);
