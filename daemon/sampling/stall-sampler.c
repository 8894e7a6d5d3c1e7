/* SPDX-License-Identifier: MIT */
#include "daemon/sampling/stall-sampler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/if_ether.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "daemon/common/clock.h"
#include "daemon/sampling/clocks.h"
#include "daemon/sampling/iterator.h"

/*
 * The scheduler's tracepoints slow every program's context switches a little, so they are detached
 * after this long without a stall. Not sooner, because stalls come in groups, and attaching again
 * soon after a detach waits for an RCU grace period.
 */
#define QUIET_NS (2 * NS_PER_S)

/* A clock's own thread gets this long to start or stop it. */
#define CATCH_UP_NS NS_PER_MS

struct StallSampler {
    StallPrograms programs;
    _Atomic unsigned epoch; /* rises at a CPU hotplug; older perf events may lack a CPU */
    _Atomic int reopen_error;
    _Atomic bool started;
    WaitTracepoints wait_tracepoints;

    pthread_mutex_t mutex; /* protects everything below */
    TAILQ_HEAD(, SampledProcess) processes;
    bool ending;
    pthread_t thread;
    int wakeup; /* an eventfd that wakes the thread */
    struct ring_buffer *alarms;
    Clocks clocks;
    unsigned clocks_epoch;
    int64_t catch_up_ns; /* when clocks_catch_up() is due, or 0 */
    int tracepoints[2];
    int64_t last_stall_ns;
};

static void charge(const SampledProcess *process, int64_t cost_ns) {
    __atomic_fetch_sub(&process->stalls->allowance, cost_ns, __ATOMIC_RELAXED);
}

static void *take_snapshots(void *data) {
    SampledProcess *process = data;
    int requests = process->sampler->programs.snapshot_requests;
    cpu_set_t any_cpu;

    sched_getaffinity(getpid(), sizeof(any_cpu), &any_cpu);
    become_real_time();
    for (int64_t paid_ns = 0; !process->leaving;) {
        if (sem_wait(&process->snapshot_wanted) < 0 || process->leaving)
            continue;

        SnapshotRequest request = {process->slot, atomic_exchange(&process->checkup, false)};

        iterator_run(process->iterator, requests, request);
        if (request.checkup)
            sched_setaffinity(0, sizeof(any_cpu), &any_cpu);

        int64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        charge(process, spent_ns - TAKE_AS(paid_ns, spent_ns));
    }
    return NULL;
}

static void start_watchdog(const StallSampler *sampler, const SampledProcess *process) {
    struct __sk_buff context = {.mark = process->slot};
    char packet[ETH_ZLEN] = {};
    LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = packet, .data_size_in = sizeof(packet),
                .ctx_in = &context, .ctx_size_in = sizeof(context));

    process->stalls->watchdog_wanted = false;
    bpf_prog_test_run_opts(sampler->programs.start_watchdog, &options);
}

static bool attach_tracepoints(StallSampler *sampler) {
    for (size_t i = 0; i < COUNT_OF(sampler->tracepoints); i++)
        if (sampler->tracepoints[i] < 0 && (sampler->tracepoints[i] = bpf_raw_tracepoint_open(
                                                NULL, sampler->programs.on_scheduler[i])) < 0)
            return false;
    return true;
}

static void detach_tracepoints(StallSampler *sampler) {
    FOREACH_ARRAY (tracepoint, sampler->tracepoints, COUNT_OF(sampler->tracepoints))
        closep(tracepoint);
}

/*
 * The frame may end at any moment, and its probe then resets the state. Hence the compare-and-swap.
 */
static void open_stall(StallSampler *sampler, SampledProcess *process) {
    volatile Stalls *stalls = process->stalls;

    sampler->last_stall_ns = clock_ns(CLOCK_MONOTONIC);
    if (!attach_tracepoints(sampler))
        return;
    *sampler->programs.open_stall = process->slot;
    stalls->dropped_before = stalls->dropped;
    stalls->opened_at = clock_ns(CLOCK_MONOTONIC);
    if (__sync_bool_compare_and_swap(&stalls->state, STALL_OVERDUE, STALL_OPEN))
        sem_post(&process->snapshot_wanted);
}

/*
 * A snapshot cannot copy the stack of a running thread. So if the presenting thread is running, the
 * snapshot's thread takes its CPU for that moment.
 */
static void check_up(SampledProcess *process) {
    volatile Stalls *stalls = process->stalls;
    int cpu = stalls->checkup_cpu;

    stalls->checkup_due = false;
    if (cpu >= 0)
        move_to_cpu(process->thread, cpu);
    process->checkup = true;
    sem_post(&process->snapshot_wanted);
}

static void set_clocks(StallSampler *sampler, bool running, int64_t now_ns) {
    if (clocks_run(&sampler->clocks, running)) {
        sampler->catch_up_ns = now_ns + CATCH_UP_NS;
    } else if (sampler->catch_up_ns && now_ns >= sampler->catch_up_ns) {
        sampler->catch_up_ns = 0;
        clocks_catch_up(&sampler->clocks);
    }
}

/*
 * Does what each process's watchdog has asked for. Returns a process with an open stall, or NULL.
 */
static SampledProcess *serve_processes(StallSampler *sampler) {
    SampledProcess *process, *stalled = NULL;
    bool sampled = false;

    TAILQ_FOREACH (process, &sampler->processes, link) {
        volatile Stalls *stalls = process->stalls;

        if (stalls->watchdog_wanted)
            start_watchdog(sampler, process);
        if (stalls->state == STALL_OVERDUE)
            open_stall(sampler, process);
        if (stalls->checkup_due)
            check_up(process);
        if (stalls->state == STALL_OPEN)
            stalled = process;
        sampled |= stalls->profile || (stalls->state == STALL_OPEN && !stalls->sampled_until);
    }

    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    *sampler->programs.open_stall = stalled ? stalled->slot : SLOT_COUNT;
    set_clocks(sampler, sampled, now_ns);
    if (stalled)
        sampler->last_stall_ns = now_ns;
    else if (now_ns - sampler->last_stall_ns >= QUIET_NS)
        detach_tracepoints(sampler);
    return stalled;
}

/* Returns for how long the sampler may sleep, or -1 if only an alarm has to wake it. */
static int sleep_ms(const StallSampler *sampler) {
    if (sampler->catch_up_ns)
        return CATCH_UP_NS / NS_PER_MS;
    return sampler->tracepoints[0] < 0 && !sampler->reopen_error ? -1 : QUIET_NS / NS_PER_MS;
}

static void start_counter(const Counter *counter) {
    FOREACH_ARRAY (event, counter->cpus, counter->count)
        cpu_event_run(event, true);
}

static int reopen_counters(SampledProcess *process) {
    FOREACH_ARRAY (counter, process->counters, COUNTER_COUNT) {
        int r = counter->count ? counter_reopen(counter) : 0;

        if (r < 0)
            return r;
        start_counter(counter);
    }
    return 0;
}

static int reopen_outdated_events(StallSampler *sampler) {
    unsigned epoch = sampler->epoch;
    SampledProcess *process;
    int r;

    if (sampler->clocks_epoch != epoch && (r = clocks_reopen(&sampler->clocks)) < 0)
        return r;
    sampler->clocks_epoch = epoch;
    TAILQ_FOREACH (process, &sampler->processes, link) {
        if (process->counters_epoch != epoch && (r = reopen_counters(process)) < 0)
            return r;
        process->counters_epoch = epoch;
    }
    return 0;
}

static void *run_sampler(void *data) {
    StallSampler *sampler = data;
    struct pollfd fds[] = {{sampler->programs.alarms, POLLIN}, {sampler->wakeup, POLLIN}};
    int64_t paid_ns = 0;

    become_real_time();
    pthread_mutex_lock(&sampler->mutex);
    while (!sampler->ending) {
        ring_buffer__consume(sampler->alarms);
        sampler->reopen_error = reopen_outdated_events(sampler);

        /* Each stall is charged for the CPU time of opening it, and of closing the one before. */
        const SampledProcess *stalled = serve_processes(sampler);
        int64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (stalled)
            charge(stalled, spent_ns - paid_ns);
        if (stalled || sampler->tracepoints[0] < 0)
            paid_ns = spent_ns;

        int timeout_ms = sleep_ms(sampler);
        pthread_mutex_unlock(&sampler->mutex);
        if (poll(fds, COUNT_OF(fds), timeout_ms) > 0 && fds[1].revents)
            eventfd_read(sampler->wakeup, &(eventfd_t){0});
        pthread_mutex_lock(&sampler->mutex);
    }
    pthread_mutex_unlock(&sampler->mutex);
    return NULL;
}

static int on_alarm(void *data, void *record, size_t size) {
    return 0;
}

static int start(StallSampler *sampler) {
    if ((sampler->wakeup < 0 && (sampler->wakeup = eventfd(0, EFD_CLOEXEC)) < 0) ||
        (!sampler->alarms &&
         !(sampler->alarms = ring_buffer__new(sampler->programs.alarms, on_alarm, NULL, NULL))))
        return -errno;

    sampler->clocks_epoch = sampler->epoch;
    int r = clocks_open(&sampler->clocks, sampler->programs.on_sample)
                ?: -pthread_create(&sampler->thread, NULL, run_sampler, sampler);
    if (r < 0)
        clocks_close(&sampler->clocks);
    sampler->started = r >= 0;
    return r;
}

/* A thread that is only just starting is woken by stall_sampler_add(). */
void stall_sampler_reopen_events(StallSampler *sampler) {
    sampler->epoch++;
    if (sampler->started)
        eventfd_write(sampler->wakeup, 1);
}

int stall_sampler_reopen_error(const StallSampler *sampler) {
    return sampler->reopen_error;
}

WaitTracepoints *stall_sampler_wait_tracepoints(StallSampler *sampler) {
    return &sampler->wait_tracepoints;
}

unsigned stall_sampler_open_counters(StallSampler *sampler, SampledProcess *process,
                                     unsigned wanted) {
    unsigned available = 1U << COUNTER_CLOCK;

    process->counters_epoch = sampler->epoch;
    for (unsigned i = COUNTER_CLOCK + 1; i < COUNTER_COUNT; i++) {
        Counter *counter = &process->counters[i];

        if (!(wanted >> i & 1))
            continue;
        if (counter_open(counter, sampler->programs.on_sample,
                         (SampleCookie){.counter = i, .slot = process->slot}) < 0)
            counter_close(counter);
        else
            available |= 1U << i;
        start_counter(counter);
    }
    return available;
}

int stall_sampler_add(StallSampler *sampler, SampledProcess *process) {
    LOCK_SCOPE(&sampler->mutex);

    process->sampler = sampler;
    sem_init(&process->snapshot_wanted, 0, 0);

    int r = (sampler->started ? 0 : start(sampler))
                ?: -pthread_create(&process->thread, NULL, take_snapshots, process);
    if (r < 0) {
        process->sampler = NULL;
    } else {
        TAILQ_INSERT_TAIL(&sampler->processes, process, link);
        eventfd_write(sampler->wakeup, 1);
    }
    return r;
}

static void remove_process(StallSampler *sampler, SampledProcess *process) {
    pthread_mutex_lock(&sampler->mutex);
    TAILQ_REMOVE(&sampler->processes, process, link);
    eventfd_write(sampler->wakeup, 1);
    pthread_mutex_unlock(&sampler->mutex);

    process->leaving = true;
    sem_post(&process->snapshot_wanted);
    pthread_join(process->thread, NULL);
    process->sampler = NULL;
}

void stall_sampler_remove(SampledProcess *process) {
    if (process->sampler)
        remove_process(process->sampler, process);
    FOREACH_ARRAY (counter, process->counters, COUNTER_COUNT)
        counter_close(counter);
}

StallSampler *stall_sampler_new(StallPrograms programs) {
    StallSampler *sampler = malloc(sizeof(*sampler));
    pthread_mutexattr_t attributes;

    if (!sampler)
        return NULL;
    *sampler = (StallSampler){programs, .wakeup = -1, .tracepoints = {-1, -1}};
    TAILQ_INIT(&sampler->processes);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&sampler->mutex, &attributes);
    return sampler;
}

void stall_sampler_free(StallSampler *sampler) {
    if (!sampler)
        return;
    if (sampler->started) {
        pthread_mutex_lock(&sampler->mutex);
        sampler->ending = true;
        eventfd_write(sampler->wakeup, 1);
        pthread_mutex_unlock(&sampler->mutex);
        pthread_join(sampler->thread, NULL);
    }
    detach_tracepoints(sampler);
    clocks_close(&sampler->clocks);
    ring_buffer__free(sampler->alarms);
    closep(&sampler->wakeup);
    free(sampler);
}
