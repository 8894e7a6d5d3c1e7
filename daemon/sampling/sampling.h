/* SPDX-License-Identifier: MIT */
/* The daemon's end of one capture's stacks: the evidence ring, the gfxmon-unwind that reads it, the
 * process's post with the stall sampler, and its counters. If any of this fails, the frames go on.
 */
#pragma once

#include "daemon/base/services.h"
#include "daemon/sampling/map-sender.h"
#include "daemon/sampling/stall-sampler.h"

typedef struct SamplingPlan {
    Process process;
    int pidfd;          /* borrowed */
    const Lease *lease; /* likewise */
    bool profile;
    unsigned counters; /* a bit set */
} SamplingPlan;

typedef struct Sampling {
    Reason failure; /* what has gone wrong, for the owner to log */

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

    /* The job's. */
    Job job;
    Reason problem;
    int socket, their_socket, rows, ring;
    pid_t unwinder;
    Post post;
    MapSender map_sender;
    CodeChange delivering[CODE_CHANGES_MAX];
    size_t delivering_count;
} Sampling;

/* Gives the socket that the recorder reads rows from, or -1. @changed is called on the loop. */
int sampling_start(Sampling *sampling, const Services *services, const SamplingPlan *plan,
                   JobFunction *changed, void *data);
void sampling_note_code(Sampling *sampling, const CodeChange *change);
void sampling_stop(Sampling *sampling);

bool sampling_is_starting(const Sampling *sampling);

/* It holds nothing: it was never started, or has stopped. */
bool sampling_is_over(const Sampling *sampling);
