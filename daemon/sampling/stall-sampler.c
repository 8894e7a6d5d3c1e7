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

/*
 * The scheduler's tracepoints slow every program's context switches a little, so they are detached
 * after this long without a stall. Not sooner, because stalls come in groups, and attaching again
 * soon after a detach waits for an RCU grace period.
 */
#define QUIET_NS (2 * NS_PER_S)

struct StallSampler {
    StallPrograms programs;
    _Atomic unsigned epoch; /* rises at a CPU hotplug; older perf events may lack a CPU */
    _Atomic int reopen_error;
    _Atomic bool started;

    pthread_mutex_t mutex; /* protects everything below */
    TAILQ_HEAD(, Post) posts;
    bool ending;
    pthread_t thread;
    int nudge; /* an eventfd that wakes the thread */
    struct ring_buffer *alarms;
    Clocks clocks;
    unsigned clocks_epoch;
    int tracepoints[2];
    int64_t last_stall_ns;
};

static void charge(const Post *post, int64_t cost_ns) {
    __atomic_fetch_sub(&post->stalls->allowance, cost_ns, __ATOMIC_RELAXED);
}

static void *take_snapshots(void *data) {
    Post *post = data;
    int orders = post->stall_sampler->programs.snapshot_orders;
    uint32_t self = gettid();

    become_urgent();
    for (int64_t paid_ns = 0; !post->leaving;) {
        if (sem_wait(&post->snapshot_wanted) < 0 || post->leaving)
            continue;

        SnapshotOrder order = {post->slot, atomic_exchange(&post->checkup, false)};
        _cleanup_(closep) int run = bpf_iter_create(post->iterator);

        /*
         * Reading runs the iterator. It writes to the evidence ring, and nothing to this
         * descriptor.
         */
        if (bpf_map_update_elem(orders, &self, &order, 0) == 0)
            while (read(run, &(char){0}, 1) > 0)
                continue;

        int64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        charge(post, spent_ns - TAKE_AS(paid_ns, spent_ns));
    }
    bpf_map_delete_elem(orders, &self);
    return NULL;
}

static void start_watchdog(const StallSampler *stall_sampler, const Post *post) {
    struct __sk_buff context = {.mark = post->slot};
    char packet[ETH_ZLEN] = {};
    LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = packet, .data_size_in = sizeof(packet),
                .ctx_in = &context, .ctx_size_in = sizeof(context));

    post->stalls->watchdog = WATCHDOG_RUNNING;
    bpf_prog_test_run_opts(stall_sampler->programs.start_watchdog, &options);
}

static bool attach_tracepoints(StallSampler *stall_sampler) {
    for (size_t i = 0; i < COUNT_OF(stall_sampler->tracepoints); i++)
        if (stall_sampler->tracepoints[i] < 0 &&
            (stall_sampler->tracepoints[i] =
                 bpf_raw_tracepoint_open(NULL, stall_sampler->programs.on_scheduler[i])) < 0)
            return false;
    return true;
}

static void detach_tracepoints(StallSampler *stall_sampler) {
    FOREACH_ARRAY (tracepoint, stall_sampler->tracepoints, COUNT_OF(stall_sampler->tracepoints))
        closep(tracepoint);
}

/*
 * The frame may end at any moment, and its probe then resets the state. Hence the compare-and-swap.
 */
static void open_stall(StallSampler *stall_sampler, Post *post) {
    volatile Stalls *stalls = post->stalls;

    stall_sampler->last_stall_ns = clock_ns(CLOCK_MONOTONIC);
    if (!attach_tracepoints(stall_sampler))
        return;
    *stall_sampler->programs.open_stall = post->slot;
    stalls->dropped_before = stalls->dropped;
    stalls->opened_at = clock_ns(CLOCK_MONOTONIC);
    if (__sync_bool_compare_and_swap(&stalls->state, STALL_OVERDUE, STALL_OPEN))
        sem_post(&post->snapshot_wanted);
}

/*
 * Does what each process's watchdog has asked for. Returns a process with an open stall, or NULL.
 */
static Post *make_round(StallSampler *stall_sampler) {
    Post *post, *stalled = NULL;
    bool sampled = false;

    TAILQ_FOREACH (post, &stall_sampler->posts, link) {
        volatile Stalls *stalls = post->stalls;

        if (stalls->watchdog == WATCHDOG_WANTED)
            start_watchdog(stall_sampler, post);
        if (stalls->state == STALL_OVERDUE)
            open_stall(stall_sampler, post);
        if (stalls->checkup_due) {
            stalls->checkup_due = false;
            post->checkup = true;
            sem_post(&post->snapshot_wanted);
        }
        if (stalls->state == STALL_OPEN)
            stalled = post;
        sampled |= stalls->profile || (stalls->state == STALL_OPEN && !stalls->sampled_until);
    }

    *stall_sampler->programs.open_stall = stalled ? stalled->slot : SLOT_COUNT;
    clocks_run(&stall_sampler->clocks, sampled);
    if (stalled)
        stall_sampler->last_stall_ns = clock_ns(CLOCK_MONOTONIC);
    else if (clock_ns(CLOCK_MONOTONIC) - stall_sampler->last_stall_ns >= QUIET_NS)
        detach_tracepoints(stall_sampler);
    return stalled;
}

static void start_counter(const Counter *counter) {
    FOREACH_ARRAY (event, counter->cpus, counter->count)
        cpu_event_run(event, true);
}

static int reopen_counters(Post *post) {
    FOREACH_ARRAY (counter, post->counters, COUNTER_COUNT) {
        int r = counter->count ? counter_reopen(counter) : 0;

        if (r < 0)
            return r;
        start_counter(counter);
    }
    return 0;
}

static int reopen_outdated_events(StallSampler *stall_sampler) {
    unsigned epoch = stall_sampler->epoch;
    Post *post;
    int r;

    if (stall_sampler->clocks_epoch != epoch && (r = clocks_reopen(&stall_sampler->clocks)) < 0)
        return r;
    stall_sampler->clocks_epoch = epoch;
    TAILQ_FOREACH (post, &stall_sampler->posts, link) {
        if (post->counters_epoch != epoch && (r = reopen_counters(post)) < 0)
            return r;
        post->counters_epoch = epoch;
    }
    return 0;
}

static void *keep_guard(void *data) {
    StallSampler *stall_sampler = data;
    struct pollfd fds[] = {{stall_sampler->programs.alarms, POLLIN},
                           {stall_sampler->nudge, POLLIN}};
    int64_t paid_ns = 0;

    become_urgent();
    pthread_mutex_lock(&stall_sampler->mutex);
    while (!stall_sampler->ending) {
        ring_buffer__consume(stall_sampler->alarms);
        stall_sampler->reopen_error = reopen_outdated_events(stall_sampler);

        /* Each stall is charged for the CPU time of opening it, and of closing the one before. */
        const Post *stalled = make_round(stall_sampler);
        int64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (stalled)
            charge(stalled, spent_ns - paid_ns);
        if (stalled || stall_sampler->tracepoints[0] < 0)
            paid_ns = spent_ns;

        bool idle = stall_sampler->tracepoints[0] < 0 && !stall_sampler->reopen_error;
        int timeout_ms = idle ? -1 : QUIET_NS / NS_PER_MS;
        pthread_mutex_unlock(&stall_sampler->mutex);
        if (poll(fds, COUNT_OF(fds), timeout_ms) > 0 && fds[1].revents)
            eventfd_read(stall_sampler->nudge, &(eventfd_t){0});
        pthread_mutex_lock(&stall_sampler->mutex);
    }
    pthread_mutex_unlock(&stall_sampler->mutex);
    return NULL;
}

static int on_alarm(void *data, void *record, size_t size) {
    return 0;
}

static int start(StallSampler *stall_sampler) {
    if ((stall_sampler->nudge < 0 && (stall_sampler->nudge = eventfd(0, EFD_CLOEXEC)) < 0) ||
        (!stall_sampler->alarms && !(stall_sampler->alarms = ring_buffer__new(
                                         stall_sampler->programs.alarms, on_alarm, NULL, NULL))))
        return -errno;

    stall_sampler->clocks_epoch = stall_sampler->epoch;
    int r = clocks_open(&stall_sampler->clocks, stall_sampler->programs.on_sample)
                ?: -pthread_create(&stall_sampler->thread, NULL, keep_guard, stall_sampler);
    if (r < 0)
        clocks_close(&stall_sampler->clocks);
    stall_sampler->started = r >= 0;
    return r;
}

/* A thread that is only just starting is woken by stall_sampler_add(). */
void stall_sampler_reopen_events(StallSampler *stall_sampler) {
    stall_sampler->epoch++;
    if (stall_sampler->started)
        eventfd_write(stall_sampler->nudge, 1);
}

int stall_sampler_reopen_error(const StallSampler *stall_sampler) {
    return stall_sampler->reopen_error;
}

unsigned stall_sampler_open_counters(StallSampler *stall_sampler, Post *post, unsigned wanted) {
    unsigned available = 1U << COUNTER_CLOCK;

    post->counters_epoch = stall_sampler->epoch;
    for (unsigned i = COUNTER_CLOCK + 1; i < COUNTER_COUNT; i++) {
        Counter *counter = &post->counters[i];

        if (!(wanted >> i & 1))
            continue;
        if (counter_open(counter, stall_sampler->programs.on_sample,
                         (SampleCookie){.counter = i, .slot = post->slot}) < 0)
            counter_close(counter);
        else
            available |= 1U << i;
        start_counter(counter);
    }
    return available;
}

int stall_sampler_add(StallSampler *stall_sampler, Post *post) {
    pthread_mutex_lock(&stall_sampler->mutex);
    post->stall_sampler = stall_sampler;
    sem_init(&post->snapshot_wanted, 0, 0);

    int r = (stall_sampler->started ? 0 : start(stall_sampler))
                ?: -pthread_create(&post->thread, NULL, take_snapshots, post);
    if (r < 0) {
        post->stall_sampler = NULL;
    } else {
        TAILQ_INSERT_TAIL(&stall_sampler->posts, post, link);
        eventfd_write(stall_sampler->nudge, 1);
    }
    pthread_mutex_unlock(&stall_sampler->mutex);
    return r;
}

static void leave_post(StallSampler *stall_sampler, Post *post) {
    pthread_mutex_lock(&stall_sampler->mutex);
    TAILQ_REMOVE(&stall_sampler->posts, post, link);
    eventfd_write(stall_sampler->nudge, 1);
    pthread_mutex_unlock(&stall_sampler->mutex);

    post->leaving = true;
    sem_post(&post->snapshot_wanted);
    pthread_join(post->thread, NULL);
    post->stall_sampler = NULL;
}

void stall_sampler_remove(Post *post) {
    if (post->stall_sampler)
        leave_post(post->stall_sampler, post);
    FOREACH_ARRAY (counter, post->counters, COUNTER_COUNT)
        counter_close(counter);
}

StallSampler *stall_sampler_new(StallPrograms programs) {
    StallSampler *stall_sampler = malloc(sizeof(*stall_sampler));
    pthread_mutexattr_t attributes;

    if (!stall_sampler)
        return NULL;
    *stall_sampler = (StallSampler){programs, .nudge = -1, .tracepoints = {-1, -1}};
    TAILQ_INIT(&stall_sampler->posts);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&stall_sampler->mutex, &attributes);
    return stall_sampler;
}

void stall_sampler_free(StallSampler *stall_sampler) {
    if (!stall_sampler)
        return;
    if (stall_sampler->started) {
        pthread_mutex_lock(&stall_sampler->mutex);
        stall_sampler->ending = true;
        eventfd_write(stall_sampler->nudge, 1);
        pthread_mutex_unlock(&stall_sampler->mutex);
        pthread_join(stall_sampler->thread, NULL);
    }
    detach_tracepoints(stall_sampler);
    clocks_close(&stall_sampler->clocks);
    ring_buffer__free(stall_sampler->alarms);
    closep(&stall_sampler->nudge);
    free(stall_sampler);
}
