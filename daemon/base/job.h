/* SPDX-License-Identifier: MIT */
/* A job is work that may block. Each runs on a thread of its own, so that one that hangs holds up
 * neither the event loop nor any other job. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "daemon/common/event-loop.h"

typedef struct Jobs Jobs;
typedef void JobFunction(void *data);

/* A Job is a member of the object that it works for. While it is `running`, that object must not be
 * freed, and the loop must not touch anything that `work` uses. */
typedef struct Job {
    bool running;

    Jobs *jobs;
    JobFunction *work, *done;
    void *data;
    pthread_t thread;
    TAILQ_ENTRY(Job) link;
} Job;

int jobs_new(Jobs **jobs, sd_event *event);
void jobs_free(Jobs *jobs);
bool jobs_idle(const Jobs *jobs);

/* Calls @work on a new thread, and then @done, unless that is NULL, on the loop. If no thread can
 * be created, it tries again until one can. */
void job_start(Job *job, Jobs *jobs, JobFunction *work, JobFunction *done, void *data);
