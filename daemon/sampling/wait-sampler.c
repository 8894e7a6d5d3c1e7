/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/wait-sampler.h"

#include <bpf/bpf.h>

#include "daemon/common/clock.h"
#include "daemon/sampling/iterator.h"

/* The sweeps come sooner at first, so that a short run has some. */
#define SWEEP_PAUSE_MIN_NS (125 * NS_PER_MS)
#define SWEEP_PAUSE_MAX_NS NS_PER_S
#define LAST_SWEEP_PATIENCE_NS (2 * NS_PER_S)

/* Returns whether @semaphore was posted within @time_ns. */
static bool await(sem_t *semaphore, int64_t time_ns) {
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + time_ns;
    struct timespec end = {end_ns / NS_PER_S, end_ns % NS_PER_S};

    return TEMP_FAILURE_RETRY(sem_clockwait(semaphore, CLOCK_MONOTONIC, &end)) == 0;
}

static int attach(WaitTracepoints *tracepoints, const char *name, int program) {
    int link = bpf_raw_tracepoint_open(name, program);

    if (link >= 0)
        tracepoints->links[tracepoints->count++] = link;
    return MIN(link, 0);
}

/*
 * Since Linux 6.16, a thread passes sched_exit_tp whenever it has got a CPU. Before that, the
 * nearest are the end of a system call and the loading of the thread's floating-point registers.
 * Those are loaded only if another program or thread has had the CPU meanwhile, so some waits
 * outside system calls then have no stack.
 */
static int attach_all(WaitTracepoints *tracepoints, const StallPrograms *programs) {
    int r = attach(tracepoints, "sched_exit_tp", programs->copy_wait_stack);

    if (r == -ENOENT) {
        attach(tracepoints, "x86_fpu_regs_activated", programs->copy_wait_stack);
        r = attach(tracepoints, "sys_exit", programs->copy_wait_stack);
    }
    FOREACH_ARRAY (program, programs->time_waits, COUNT_OF(programs->time_waits))
        r = r ?: attach(tracepoints, NULL, *program);
    return r;
}

static int hold_tracepoints(WaitTracepoints *tracepoints, const StallPrograms *programs) {
    LOCK_SCOPE(&tracepoints->mutex);

    if (tracepoints->users) {
        tracepoints->users++;
        return 0;
    }

    int r = attach_all(tracepoints, programs);
    tracepoints->users = r >= 0;
    while (r < 0 && tracepoints->count)
        close(tracepoints->links[--tracepoints->count]);
    return r;
}

static void release_tracepoints(WaitTracepoints *tracepoints) {
    LOCK_SCOPE(&tracepoints->mutex);

    tracepoints->users--;
    while (!tracepoints->users && tracepoints->count)
        close(tracepoints->links[--tracepoints->count]);
}

static void sweep(const WaitSampler *sampler, bool is_last) {
    iterator_run(sampler->iterator, sampler->requests,
                 (SnapshotRequest){sampler->slot, .is_last_sweep = is_last});
}

static void *run_sweeps(void *data) {
    WaitSampler *sampler = data;

    for (int64_t pause_ns = SWEEP_PAUSE_MIN_NS; !await(&sampler->ending, pause_ns);
         pause_ns = MIN(2 * pause_ns, SWEEP_PAUSE_MAX_NS))
        sweep(sampler, false);
    sweep(sampler, true);
    sem_post(&sampler->ended);
    return NULL;
}

int wait_sampler_start(WaitSampler *sampler, WaitTracepoints *tracepoints,
                       const StallPrograms *programs, unsigned slot, int pidfd) {
    _cleanup_(closep) int iterator = iterator_open(programs->sweep, pidfd);
    int r = iterator < 0 ? iterator : hold_tracepoints(tracepoints, programs);

    if (r < 0)
        return r;

    *sampler = (WaitSampler){tracepoints, iterator, programs->snapshot_requests, slot};
    sem_init(&sampler->ending, 0, 0);
    sem_init(&sampler->ended, 0, 0);
    sweep(sampler, false);
    if ((r = -pthread_create(&sampler->thread, NULL, run_sweeps, sampler)) < 0)
        release_tracepoints(TAKE(sampler->tracepoints));
    else
        iterator = -1;
    return r;
}

void wait_sampler_finish(WaitSampler *sampler) {
    if (!sampler->tracepoints)
        return;
    sem_post(&sampler->ending);
    await(&sampler->ended, LAST_SWEEP_PATIENCE_NS);
}

void wait_sampler_stop(WaitSampler *sampler) {
    if (!sampler->tracepoints)
        return;
    release_tracepoints(TAKE(sampler->tracepoints));
    pthread_join(sampler->thread, NULL);
    closep(&sampler->iterator);
}
