/* SPDX-License-Identifier: MIT */
/*
 * Everything that the daemon sets up so that one capture gets stacks: the evidence ring, the
 * gfxmon-unwind that reads it, the process's entry with the stall sampler, its counters, and a
 * profile's wait sampler. If any of this fails, the capture still gets its frames.
 */
#pragma once

#include "daemon/base/services.h"
#include "daemon/sampling/map-sender.h"
#include "daemon/sampling/stall-sampler.h"

typedef struct SamplingPlan {
    Process process;
    int pidfd;          /* borrowed */
    const Lease *lease; /* borrowed */
    bool profile;
    unsigned counters; /* a bit for each of COUNTERS */
} SamplingPlan;

typedef struct Sampling {
    Reason failure; /* what has gone wrong, for the watch to log */

    const Services *services;
    SamplingPlan plan;
    JobFunction *changed;
    void *data;
    enum {
        SAMPLING_NEW,
        SAMPLING_STARTING,
        SAMPLING_RUNNING,
        SAMPLING_STOPPING,
        SAMPLING_OVER
    } state;
    bool stop_wanted;
    sd_event_source *hangup;
    CodeChange changes[CODE_CHANGES_MAX];
    size_t change_count;

    /* The rest belongs to the job while one is running. */
    Job job;
    Reason problem;
    int socket, their_socket, rows, ring;
    pid_t unwinder;
    SampledProcess sampled;
    WaitSampler wait_sampler;
    MapSender map_sender;
    CodeChange delivering[CODE_CHANGES_MAX];
    size_t delivering_count;
} Sampling;

/*
 * Returns the socket that the recorder reads the unwinder's rows from, or -1. @changed is called on
 * the event loop.
 */
int sampling_start(Sampling *sampling, const Services *services, const SamplingPlan *plan,
                   JobFunction *changed, void *data);
void sampling_note_code(Sampling *sampling, const CodeChange *change);
void sampling_stop(Sampling *sampling);

bool sampling_is_starting(const Sampling *sampling);

/* Returns whether @sampling holds no resources: it was never started, or has stopped. */
bool sampling_is_over(const Sampling *sampling);
