/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/sampling.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "daemon/base/helper.h"
#include "daemon/common/clock.h"
#include "daemon/sampling/iterator.h"

/*
 * A stall has up to a hundred stacks of about 10 KiB. A profile takes 5 MiB a second for each CPU,
 * and up to twice that for its waits.
 */
#define RING_BYTES_WATCH (4 << 20)
#define RING_BYTES_PROFILE (32 << 20)

#define SEND_TIMEOUT_S 10

static void advance(Sampling *sampling);

/* Opens the process's /proc directory. Returns -1 if it has changed its program or its user. */
static int open_process(const Sampling *sampling) {
    const SamplingPlan *plan = &sampling->plan;
    _cleanup_(closep) int directory = -1;
    Process now;

    if (process_read(plan->process.pid, &now, &directory, &(Reason){}) < 0 ||
        !process_is_unchanged(&plan->process, &now) || process_has_exited(plan->pidfd))
        return -1;
    return TAKE_FD(directory);
}

static void deliver(void *data) {
    Sampling *sampling = data;
    _cleanup_(closep) int directory = open_process(sampling);
    int r = map_sender_deliver(&sampling->map_sender, sampling->socket, &sampling->plan.process,
                               directory, sampling->services->config->allow_remote_files,
                               sampling->delivering, sampling->delivering_count);

    if (r < 0)
        reason_set_errno(&sampling->problem, REASON_STACKS_LOST, r,
                         UNWINDER_PROGRAM " does not accept the program's libraries");
}

static int open_tmp(int directory) {
    _cleanup_(closep) int root = openat(directory, "root", O_PATH | O_CLOEXEC);
    struct open_how how = {O_PATH | O_DIRECTORY | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = (int)syscall(SYS_openat2, root, "tmp", &how, sizeof(how));

    /*
     * The unit's RestrictSUIDSGID= blocks openat2(). The fallback follows no link, which could lead
     * out of the process's root.
     */
    return fd < 0 && errno == ENOSYS ? openat(root, "tmp", (int)how.flags | O_NOFOLLOW) : fd;
}

static pid_t read_own_pid(pid_t pid) {
    char directory[32], ids[256];

    FORMAT(directory, "/proc/%d", pid);
    machine_read_field(directory, "status", "NSpid", ids, sizeof(ids));

    const char *last = ids + strlen(ids);
    while (last > ids && strchr("0123456789", last[-1]))
        last--;
    return (pid_t)strtol(last, NULL, 10);
}

static int spawn(Sampling *sampling) {
    const Process *process = &sampling->plan.process;
    _cleanup_(closep) int directory = open_process(sampling),
                          nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    _cleanup_(closep) int memory = openat(directory, "mem", O_RDONLY | O_CLOEXEC),
                          tmp = open_tmp(directory),
                          cmdline = openat(directory, "cmdline", O_RDONLY | O_CLOEXEC),
                          environment = openat(directory, "environ", O_RDONLY | O_CLOEXEC),
                          root = openat(directory, "root", O_PATH | O_CLOEXEC),
                          cwd = openat(directory, "cwd", O_PATH | O_CLOEXEC),
                          mounts = openat(directory, "ns/mnt", O_RDONLY | O_CLOEXEC);
    _cleanup_(closep) int still = open_process(sampling);
    int fds[] = {sampling->their_socket,
                 sampling->ring,
                 sampling->rows,
                 memory,
                 tmp,
                 cmdline,
                 environment,
                 root,
                 cwd,
                 mounts};
    Reason why;

    for (size_t i = UNWINDER_FD_MEMORY - HELPER_FD_FIRST; i < COUNT_OF(fds); i++)
        if (fds[i] < 0 || still < 0)
            fds[i] = nothing;
    if (helper_spawn(UNWINDER_PROGRAM, process->uid, process->gid, fds, COUNT_OF(fds),
                     &sampling->unwinder, &why) < 0)
        return reason_set(&sampling->problem, REASON_STACKS_LOST, "%s", why.message);
    return 0;
}

static int add_to_samplers(Sampling *sampling, const StallPrograms *programs) {
    StallSampler *stall_sampler = sampling->services->stall_sampler;
    SampledProcess *sampled = &sampling->sampled;
    const SamplingPlan *plan = &sampling->plan;

    if ((sampled->iterator = iterator_open(programs->snapshot, plan->pidfd)) < 0)
        return sampled->iterator;

    sampled->stalls->profile = plan->profile;
    sampled->stalls->serial = (uint32_t)(clock_ns(CLOCK_MONOTONIC) / NS_PER_US) | 1;
    sampled->stalls->watchdog_wanted = true;

    int r = stall_sampler_add(stall_sampler, sampled);
    if (r >= 0 && plan->profile)
        r = wait_sampler_start(&sampling->wait_sampler,
                               stall_sampler_wait_tracepoints(stall_sampler), programs,
                               sampled->slot, plan->pidfd);
    return r
               ?: bpf_map_update_elem(programs->rings, &(uint32_t){EVIDENCE_RING_OF(sampled->slot)},
                                      &sampling->ring, 0);
}

static void start_work(void *data) {
    Sampling *sampling = data;
    const SamplingPlan *plan = &sampling->plan;
    StallPrograms programs = bpf_system_stall_programs(sampling->services->bpf);
    int r = sampling->ring =
        bpf_map_create(BPF_MAP_TYPE_RINGBUF, "gfxmon_stacks", 0, 0,
                       plan->profile ? RING_BYTES_PROFILE : RING_BYTES_WATCH, NULL);

    if (r >= 0) {
        UnwinderStart start = {read_own_pid(plan->process.pid), plan->profile,
                               plan->counters | 1U << COUNTER_CLOCK,
                               stall_sampler_open_counters(sampling->services->stall_sampler,
                                                           &sampling->sampled, plan->counters)};

        if (send(sampling->socket, &start, sizeof(start), MSG_NOSIGNAL) > 0 && spawn(sampling) >= 0)
            deliver(sampling);
        r = sampling->problem.code ? 0 : add_to_samplers(sampling, &programs);
    }
    if (r < 0 && !process_has_exited(plan->pidfd))
        reason_set_errno(&sampling->problem, REASON_STACKS_LOST, r,
                         "setting up the sampling of stacks");
}

/* The unwinder ends when its socket closes, so a profile sends its last waits first. */
static void stop_work(void *data) {
    Sampling *sampling = data;
    SampledProcess *sampled = &sampling->sampled;

    wait_sampler_finish(&sampling->wait_sampler);
    sampled->stalls->serial = 0;
    closep(&sampling->socket);

    wait_sampler_stop(&sampling->wait_sampler);
    stall_sampler_remove(sampled);
    closep(&sampled->iterator);
    bpf_map_delete_elem(bpf_system_stall_programs(sampling->services->bpf).rings,
                        &(uint32_t){EVIDENCE_RING_OF(sampled->slot)});
    closep(&sampling->ring);
    map_sender_clear(&sampling->map_sender);
}

static void fail(Sampling *sampling, const Reason *why) {
    if (!TAKE_AS(sampling->stop_wanted, true))
        sampling->failure = *why;
}

static void job_done(void *data) {
    Sampling *sampling = data;

    closep(&sampling->their_socket);
    closep(&sampling->rows);
    if (sampling->unwinder)
        helper_reap(sampling->services->event, TAKE_AS(sampling->unwinder, 0));
    if (sampling->problem.code)
        fail(sampling, &sampling->problem);
    if (sampling->state != SAMPLING_RUNNING)
        sampling->state++;
    advance(sampling);
    sampling->changed(sampling->data);
}

static void advance(Sampling *sampling) {
    Jobs *jobs = sampling->services->jobs;

    if (sampling->job.running || sampling->state != SAMPLING_RUNNING)
        return;

    if (sampling->stop_wanted) {
        sampling->state = SAMPLING_STOPPING;
        sampling->hangup = sd_event_source_disable_unref(sampling->hangup);
        job_start(&sampling->job, jobs, stop_work, job_done, sampling);
        return;
    }

    sampling->delivering_count = 0;
    FOREACH_ARRAY (change, sampling->changes, sampling->change_count)
        if (map_sender_cares(&sampling->map_sender, change))
            sampling->delivering[sampling->delivering_count++] = *change;
    sampling->change_count = 0;
    if (sampling->delivering_count)
        job_start(&sampling->job, jobs, deliver, job_done, sampling);
}

/* The unwinder may send one CallListPlan, which needs no check. Any other event is its end. */
static int on_unwinder(sd_event_source *source, int fd, uint32_t events, void *data) {
    Sampling *sampling = data;
    CallListPlan plan;
    Reason why;

    if (events == EPOLLIN) {
        if (recv(fd, &plan, sizeof(plan), MSG_DONTWAIT) == sizeof(plan))
            sampling->sampled.stalls->call_list = plan;
        return sd_event_source_set_io_events(source, 0);
    }

    reason_set(&why, REASON_STACKS_LOST, UNWINDER_PROGRAM " has ended");
    fail(sampling, &why);
    sampling->hangup = sd_event_source_disable_unref(sampling->hangup);
    advance(sampling);
    sampling->changed(sampling->data);
    return 0;
}

int sampling_start(Sampling *sampling, const Services *services, const SamplingPlan *plan,
                   JobFunction *changed, void *data) {
    int control[2] = {-1, -1}, rows[2] = {-1, -1};

    *sampling =
        (Sampling){.services = services,
                   .plan = *plan,
                   .changed = changed,
                   .data = data,
                   .ring = -1,
                   .sampled = {&plan->lease->slot->stalls, plan->lease->index, .iterator = -1}};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, rows) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) < 0) {
        reason_set_errno(&sampling->failure, REASON_STACKS_LOST, errno,
                         "starting " UNWINDER_PROGRAM);
        closep(&rows[1]);
        return rows[0];
    }

    sampling->socket = control[0];
    sampling->their_socket = control[1];
    sampling->rows = rows[1];
    sampling->state = SAMPLING_STARTING;
    setsockopt(sampling->socket, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){SEND_TIMEOUT_S},
               sizeof(struct timeval));
    sd_event_add_io(services->event, &sampling->hangup, sampling->socket, EPOLLIN, on_unwinder,
                    sampling);
    job_start(&sampling->job, services->jobs, start_work, job_done, sampling);
    return rows[0];
}

/*
 * When too many changes are waiting, the last one is made to force a delivery, which reads all maps
 * anyway.
 */
void sampling_note_code(Sampling *sampling, const CodeChange *change) {
    if (sampling_is_over(sampling))
        return;
    if (sampling->change_count < CODE_CHANGES_MAX)
        sampling->changes[sampling->change_count++] = *change;
    else
        sampling->changes[CODE_CHANGES_MAX - 1].is_file = true;
    advance(sampling);
}

void sampling_stop(Sampling *sampling) {
    sampling->stop_wanted = true;
    if (!sampling_is_over(sampling))
        advance(sampling);
}

bool sampling_is_starting(const Sampling *sampling) {
    return sampling->state == SAMPLING_STARTING;
}

bool sampling_is_over(const Sampling *sampling) {
    return sampling->state == SAMPLING_NEW || sampling->state == SAMPLING_OVER;
}
