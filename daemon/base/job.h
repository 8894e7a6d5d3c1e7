/* SPDX-License-Identifier: MIT */
/* Work that may block: it runs on a thread of its own, so that nothing that hangs holds up the loop
 * or any other job. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "daemon/common/event-loop.h"

typedef struct Jobs Jobs;
typedef void JobFunction(void *data);

/* Part of the object that it works for, which must stay while the job is `running`. Until then the
 * loop leaves alone whatever `work` uses. */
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

/* Calls @work on a new thread, then @done on the loop. Out of threads, it keeps trying. */
void job_start(Job *job, Jobs *jobs, JobFunction *work, JobFunction *done, void *data);
