/* SPDX-License-Identifier: MIT */
#include "daemon/attach/gpu-scheduler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <malloc.h>
#include <string.h>

#include "gpu_scheduler.skel.h"

#define DETACH_AFTER_NS (2 * GPU_PAUSE_NS)
#define RETRY_AFTER_NS (5 * NS_PER_S)

typedef struct Tracepoints {
    const char *queued, *done;
} Tracepoints;

/* Linux 6.17 renamed the tracepoints, and kept their arguments. */
static const Tracepoints generations[] = {
    {"drm_sched_job_queue", "drm_sched_job_done"},
    {"drm_sched_job", "drm_sched_process_job"},
};

struct GpuScheduler {
    const Services *services;
    TAILQ_HEAD(, GpuClient) clients;
    sd_event_source *timer; /* goes off when it may be time to detach */
    bool has_tried;         /* There was an attempt to attach since the clients last paused. */

    /* The rest belongs to the job while one is running. */
    Job job;
    const Tracepoints *tracepoints;
    struct gpu_scheduler *skeleton;
    int queued_link, done_link;
    int64_t retry_ns; /* when to repeat an attempt that ran short of something, or 0 */
    Reason note;
};

/* Returns whether @error may pass, and if so arranges for another attempt. */
static bool retry_if_short(GpuScheduler *scheduler, int error) {
    if (error != -EMFILE && error != -ENFILE && error != -ENOMEM && error != -EAGAIN)
        return false;
    scheduler->retry_ns = clock_ns(CLOCK_MONOTONIC) + RETRY_AFTER_NS;
    return true;
}

/* Loading the real programs reads all of Linux's BTF, so an empty one looks for the tracepoints. */
static int find_tracepoints(GpuScheduler *scheduler) {
    _cleanup_(closep) int program = empty_program_of_type(BPF_PROG_TYPE_RAW_TRACEPOINT, 0);

    if (program < 0)
        return program;
    FOREACH_ARRAY (names, generations, COUNT_OF(generations)) {
        _cleanup_(closep) int link = bpf_raw_tracepoint_open(names->done, program);

        scheduler->tracepoints = names;
        if (link != -ENOENT)
            return MIN(link, 0);
    }
    return -ENOENT;
}

static void unload(void *data) {
    GpuScheduler *scheduler = data;

    gpu_scheduler__destroy(TAKE(scheduler->skeleton));
}

static int load(GpuScheduler *scheduler) {
    int r = find_tracepoints(scheduler);

    if (r == -ENOENT)
        return reason_set(&scheduler->note, REASON_NO_GPU_TIMES,
                          "no GPU here has the " EXACT_GPU_DRIVER " driver; with any other, it "
                          "takes a Vulkan program under `gfxmon run`");
    if (r >= 0)
        r = (scheduler->skeleton = gpu_scheduler__open())
                ? bpf_system_share_maps(scheduler->services->bpf, scheduler->skeleton->obj)
                      ?: gpu_scheduler__load(scheduler->skeleton)
                : -errno;

    /* Loading has read the BTF of Linux and its modules into memory, which can be given back. */
    malloc_trim(0);
    if (r >= 0)
        return 0;

    unload(scheduler);
    return reason_set(&scheduler->note, REASON_NO_GPU_TIMES,
                      "the probes for Linux's GPU scheduler cannot be loaded (%s); %s",
                      strerrordesc_np(-r) ?: "refused",
                      retry_if_short(scheduler, r)
                          ? "gfxmond will try again"
                          : "they take a Linux with CONFIG_DEBUG_INFO_BTF_MODULES");
}

static void detach(void *data) {
    GpuScheduler *scheduler = data;

    closep(&scheduler->queued_link);
    closep(&scheduler->done_link);
}

static int attach_program(int *link, const char *tracepoint, const struct bpf_program *program) {
    *link = bpf_raw_tracepoint_open(tracepoint, bpf_program__fd(program));
    return MIN(*link, 0);
}

static void attach(void *data) {
    GpuScheduler *scheduler = data;

    scheduler->retry_ns = 0;
    if (scheduler->done_link >= 0 || (!scheduler->skeleton && load(scheduler) < 0))
        return;

    /* In this order, no job is seen whose end, or that of the job before it, is missed. */
    int r = attach_program(&scheduler->done_link, scheduler->tracepoints->done,
                           scheduler->skeleton->progs.on_job_done)
                ?: attach_program(&scheduler->queued_link, scheduler->tracepoints->queued,
                                  scheduler->skeleton->progs.on_job_queued);
    if (r < 0) {
        detach(scheduler);
        retry_if_short(scheduler, r);
        reason_set(&scheduler->note, REASON_NO_GPU_TIMES,
                   "Linux's GPU scheduler cannot be probed (%s)", strerrordesc_np(-r) ?: "refused");
        return;
    }
    reason_set(&scheduler->note, REASON_NO_GPU_TIMES,
               "the program gave the scheduler of " EXACT_GPU_DRIVER " no work; with another "
               "driver or user queues, it takes a Vulkan program under `gfxmon run`");
}

static void job_done(void *scheduler) {
    gpu_scheduler_update(scheduler);
}

static void attach_done(void *data) {
    GpuScheduler *scheduler = data;
    GpuClient *client;

    /* A client's callback may start the next job, so all get their notes first. */
    TAILQ_FOREACH (client, &scheduler->clients, link)
        if (TAKE_AS(client->is_waiting, false)) {
            client->note = scheduler->note;
            client->has_news = true;
        }
    TAILQ_FOREACH_SAFE (each, &scheduler->clients, link)
        each->changed(each->data);
    gpu_scheduler_update(scheduler);
}

static int on_timer(sd_event_source *source, uint64_t now, void *data) {
    GpuScheduler *scheduler = data;

    scheduler->timer = sd_event_source_disable_unref(scheduler->timer);
    gpu_scheduler_update(scheduler);
    return 0;
}

/* Returns for how much longer the tracepoints are needed. A new client counts as drawing. */
static int64_t time_needed_ns(const GpuScheduler *scheduler, bool *is_awaited) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC), needed_ns = 0;
    const GpuClient *client;

    TAILQ_FOREACH (client, &scheduler->clients, link) {
        int64_t drawn_ns = (int64_t)MAX(client->slot->last_present, client->slot->gpu_jobs_since);

        needed_ns = MAX(needed_ns, drawn_ns + DETACH_AFTER_NS - now_ns);
        *is_awaited |= client->is_waiting;
    }
    return needed_ns;
}

void gpu_scheduler_update(GpuScheduler *scheduler) {
    const Services *services = scheduler->services;
    bool is_awaited = false;

    if (scheduler->job.running)
        return;

    int64_t needed_ns = time_needed_ns(scheduler, &is_awaited);
    bool had_tried = TAKE_AS(scheduler->has_tried, needed_ns || is_awaited);
    bool is_due = scheduler->retry_ns && clock_ns(CLOCK_MONOTONIC) >= scheduler->retry_ns;
    if (is_awaited || (needed_ns && (!had_tried || is_due)))
        job_start(&scheduler->job, services->jobs, attach, attach_done, scheduler);
    else if (scheduler->done_link >= 0 && !needed_ns)
        job_start(&scheduler->job, services->jobs, detach, job_done, scheduler);
    else if (scheduler->done_link >= 0 && !scheduler->timer)
        event_timer_set(services->event, &scheduler->timer, needed_ns / NS_PER_US + 1, on_timer,
                        scheduler);
    else if (scheduler->skeleton && TAILQ_EMPTY(&scheduler->clients))
        job_start(&scheduler->job, services->jobs, unload, job_done, scheduler);
}

void gpu_scheduler_add(GpuScheduler *scheduler, GpuClient *client, volatile Slot *slot,
                       JobFunction *changed, void *data) {
    if (!client->slot) {
        *client = (GpuClient){.slot = slot, .changed = changed, .data = data};
        slot->gpu_jobs_since = clock_ns(CLOCK_MONOTONIC);
        TAILQ_INSERT_TAIL(&scheduler->clients, client, link);
    }
    client->is_waiting = true;
    gpu_scheduler_update(scheduler);
}

void gpu_scheduler_remove(GpuScheduler *scheduler, GpuClient *client) {
    if (!TAKE(client->slot))
        return;
    client->is_waiting = false;
    TAILQ_REMOVE(&scheduler->clients, client, link);
    gpu_scheduler_update(scheduler);
}

GpuScheduler *gpu_scheduler_new(const Services *services) {
    GpuScheduler *scheduler = malloc(sizeof(*scheduler));

    if (!scheduler)
        return NULL;
    *scheduler = (GpuScheduler){services, .queued_link = -1, .done_link = -1};
    TAILQ_INIT(&scheduler->clients);
    return scheduler;
}

void gpu_scheduler_free(GpuScheduler *scheduler) {
    if (!scheduler)
        return;
    sd_event_source_disable_unref(scheduler->timer);
    detach(scheduler);
    unload(scheduler);
    free(scheduler);
}
