/* SPDX-License-Identifier: MIT */
#include "daemon/screens/flip-counter.h"

#include <bpf/bpf.h>
#include <malloc.h>

#include "daemon/common/clock.h"
#include "screens.skel.h"

#define DRM_CLASS "/sys/class/drm"

/* Attaching patches Linux's code, which is too slow to repeat at each short pause of a program. */
#define LINGER_US (5 * US_PER_S)

/* A failure may pass. Each attempt reads all of Linux's BTF, so the wait doubles up to this. */
#define RETRY_MAX_NS (600 * NS_PER_S)

struct FlipCounter {
    const Services *services;
    sd_event_source *linger; /* This exists for as long as counts are wanted. */
    bool is_attached;        /* or will be, once the job is done */
    int error;               /* of the latest attempt */
    int64_t retry_ns, retry_wait_ns;

    Job job;
    struct screens *skeleton;
    int job_error;
};

static int load(FlipCounter *counter) {
    if (!(counter->skeleton = screens__open_and_load()))
        return -errno;

    /* Loading has read the BTF of Linux and its modules into memory, which can be given back. */
    malloc_trim(0);
    bpf_program__set_autoattach(counter->skeleton->progs.list_screens, false);
    return 0;
}

static void switch_work(void *data) {
    FlipCounter *counter = data;

    if (counter->is_attached)
        counter->job_error =
            (counter->skeleton ? 0 : load(counter)) ?: screens__attach(counter->skeleton);
    else
        screens__detach(counter->skeleton);
    if (counter->job_error)
        screens__destroy(TAKE(counter->skeleton));
}

static void advance(FlipCounter *counter);

static void switch_done(void *data) {
    FlipCounter *counter = data;

    counter->error = TAKE_AS(counter->job_error, 0);
    if (counter->error) {
        counter->is_attached = false;
        counter->retry_wait_ns = MIN(2 * counter->retry_wait_ns + NS_PER_S, RETRY_MAX_NS);
        counter->retry_ns = clock_ns(CLOCK_MONOTONIC) + counter->retry_wait_ns;
    }
    advance(counter);
}

static void advance(FlipCounter *counter) {
    bool is_wanted = counter->linger;

    if (counter->job.running || clock_ns(CLOCK_MONOTONIC) < counter->retry_ns ||
        TAKE_AS(counter->is_attached, is_wanted) == is_wanted)
        return;
    job_start(&counter->job, counter->services->jobs, switch_work, switch_done, counter);
}

static int on_unwanted(sd_event_source *timer, uint64_t now, void *data) {
    FlipCounter *counter = data;

    counter->linger = sd_event_source_disable_unref(counter->linger);
    advance(counter);
    return 0;
}

int flip_counter_keep_running(FlipCounter *counter, Reason *why) {
    if (!counter->is_attached && access(DRM_CLASS, F_OK) < 0)
        return reason_set(why, REASON_NO_SCREEN_UPDATES, "this machine has no display driver");

    event_timer_set(counter->services->event, &counter->linger, LINGER_US, on_unwanted, counter);
    advance(counter);
    if (counter->error)
        return reason_set_errno(why, REASON_NO_SCREEN_UPDATES, counter->error,
                                "gfxmond could not probe Linux's DRM module, and will try again");
    return 0;
}

size_t flip_counter_list(const FlipCounter *counter, pid_t thread, Screen screens[SCREENS_MAX]) {
    union bpf_iter_link_info task = {.task.tid = thread};
    LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &task, .iter_info_len = sizeof(task));

    if (counter->job.running || !counter->skeleton)
        return 0;

    int program = bpf_program__fd(counter->skeleton->progs.list_screens);
    _cleanup_(closep) int link = bpf_link_create(program, 0, BPF_TRACE_ITER, &options);
    _cleanup_(closep) int run = link < 0 ? -1 : bpf_iter_create(link);
    ssize_t size = run < 0 ? 0 : read(run, screens, SCREENS_MAX * sizeof(Screen));
    return MAX(size, 0) / sizeof(Screen);
}

FlipCounter *flip_counter_new(const Services *services) {
    FlipCounter *counter = calloc(1, sizeof(*counter));

    if (counter)
        counter->services = services;
    return counter;
}

void flip_counter_free(FlipCounter *counter) {
    if (!counter)
        return;
    sd_event_source_disable_unref(counter->linger);
    screens__destroy(counter->skeleton);
    free(counter);
}
