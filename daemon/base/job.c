/* SPDX-License-Identifier: MIT */
#include "daemon/base/job.h"

#include <fcntl.h>

#define RETRY_US (100 * US_PER_MS)

struct Jobs {
    sd_event *event;
    int finished[2]; /* Each thread writes its job's address to this pipe when it is done. */
    sd_event_source *finished_source, *retry_timer;
    TAILQ_HEAD(, Job) waiting;
    unsigned count;
};

static void *job_thread(void *data) {
    Job *job = data;

    job->work(job->data);
    if (write(job->jobs->finished[1], &data, sizeof(data)) < 0)
        abort();
    return NULL;
}

static int start_waiting(sd_event_source *timer, uint64_t now, void *data) {
    Jobs *jobs = data;

    TAILQ_FOREACH_SAFE (job, &jobs->waiting, link) {
        if (pthread_create(&job->thread, NULL, job_thread, job) != 0)
            return event_timer_set(jobs->event, &jobs->retry_timer, RETRY_US, start_waiting, jobs);
        TAILQ_REMOVE(&jobs->waiting, job, link);
    }
    return 0;
}

void job_start(Job *job, Jobs *jobs, JobFunction *work, JobFunction *done, void *data) {
    *job = (Job){.running = true, .jobs = jobs, .work = work, .done = done, .data = data};
    jobs->count++;
    TAILQ_INSERT_TAIL(&jobs->waiting, job, link);
    start_waiting(NULL, 0, jobs);
}

static int on_finished(sd_event_source *source, int fd, uint32_t events, void *data) {
    Jobs *jobs = data;
    void *address;

    if (read(fd, &address, sizeof(address)) != sizeof(address))
        return 0;

    Job *job = address;
    pthread_join(job->thread, NULL);
    jobs->count--;
    job->running = false;
    if (job->done)
        job->done(job->data);
    return 0;
}

int jobs_new(Jobs **out, sd_event *event) {
    Jobs *jobs = *out = calloc(1, sizeof(*jobs));

    if (!jobs)
        return -ENOMEM;
    *jobs = (Jobs){.event = event, .finished = {-1, -1}};
    TAILQ_INIT(&jobs->waiting);

    if (pipe2(jobs->finished, O_CLOEXEC) < 0)
        return -errno;
    return sd_event_add_io(event, &jobs->finished_source, jobs->finished[0], EPOLLIN, on_finished,
                           jobs);
}

void jobs_free(Jobs *jobs) {
    if (!jobs)
        return;
    sd_event_source_disable_unref(jobs->finished_source);
    sd_event_source_disable_unref(jobs->retry_timer);
    closep(&jobs->finished[0]);
    closep(&jobs->finished[1]);
    free(jobs);
}

bool jobs_idle(const Jobs *jobs) {
    return jobs->count == 0;
}
