/* SPDX-License-Identifier: MIT */
/*
 * The stall sampler answers the watchdogs of bpf/watchdog.bpf.c. When a frame is overdue, it turns
 * on the sampling clocks and the scheduler's tracepoints, which would cost too much to leave on,
 * and takes a snapshot of the threads that are waiting. It has a real-time thread, because stalls
 * come when the CPUs are busy.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "daemon/attach/bpf.h"
#include "daemon/sampling/counters.h"
#include "daemon/sampling/wait-sampler.h"

typedef struct StallSampler StallSampler;

/*
 * One process that the stall sampler serves. A snapshot waits for the process's memory lock, so
 * each process has its own thread for snapshots.
 */
typedef struct SampledProcess {
    volatile Stalls *stalls;
    unsigned slot;
    int iterator; /* a link from the snapshot program to the process's threads */

    StallSampler *sampler;
    Counter counters[COUNTER_COUNT]; /* all but the clock, which is shared */
    unsigned counters_epoch;
    pthread_t thread;
    sem_t snapshot_wanted;
    _Atomic bool checkup, leaving;
    TAILQ_ENTRY(SampledProcess) link;
} SampledProcess;

/* The sampler opens nothing and starts no thread until the first process is added. */
StallSampler *stall_sampler_new(StallPrograms programs);
void stall_sampler_free(StallSampler *sampler);

/* Has the clocks and all counters reopened, because a CPU has come online. This does not wait. */
void stall_sampler_reopen_events(StallSampler *sampler);

/* Returns the error of the last attempt to reopen them, or 0. The stall sampler keeps trying. */
int stall_sampler_reopen_error(const StallSampler *sampler);

/* Returns the tracepoints that the wait samplers of all profiles share. */
WaitTracepoints *stall_sampler_wait_tracepoints(StallSampler *sampler);

/* The remaining functions block, so they must run in a job. */

/*
 * Starts the counters in the bit set @wanted, and returns those that are available. Call this
 * before stall_sampler_add().
 */
unsigned stall_sampler_open_counters(StallSampler *sampler, SampledProcess *process,
                                     unsigned wanted);
int stall_sampler_add(StallSampler *sampler, SampledProcess *process);

/* Also closes the counters, even of a process that was never added. */
void stall_sampler_remove(SampledProcess *process);
