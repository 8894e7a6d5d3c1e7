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

/* The scheduler's tracepoints slow every program's context switches a little, so they go again. But
 * attaching them soon after that waits for an RCU grace period, and stalls come in groups. */
#define QUIET_NS (2 * NS_PER_S)

struct Sentry {
    StallPrograms programs;
    _Atomic unsigned epoch; /* events that were opened in an earlier one may lack a CPU */
    _Atomic int reopen_error;
    _Atomic bool started;

    pthread_mutex_t mutex; /* for all below */
    TAILQ_HEAD(, Post) posts;
    bool ending;
    pthread_t thread;
    int nudge; /* an eventfd */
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
    int orders = post->sentry->programs.snapshot_orders;
    uint32_t self = gettid();

    become_urgent();
    for (int64_t paid_ns = 0; !post->leaving;) {
        if (sem_wait(&post->snapshot_wanted) < 0 || post->leaving)
            continue;

        SnapshotOrder order = {post->slot, atomic_exchange(&post->checkup, false)};
        _cleanup_(closep) int run = bpf_iter_create(post->iterator);

        /* The program writes to the evidence ring, and nothing to here. */
        if (bpf_map_update_elem(orders, &self, &order, 0) == 0)
            while (read(run, &(char){0}, 1) > 0)
                continue;

        int64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        charge(post, spent_ns - TAKE_AS(paid_ns, spent_ns));
    }
    bpf_map_delete_elem(orders, &self);
    return NULL;
}

static void start_watchdog(const Sentry *sentry, const Post *post) {
    struct __sk_buff context = {.mark = post->slot};
    char packet[ETH_ZLEN] = {};
    LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = packet, .data_size_in = sizeof(packet),
                .ctx_in = &context, .ctx_size_in = sizeof(context));

    post->stalls->watchdog = WATCHDOG_RUNNING;
    bpf_prog_test_run_opts(sentry->programs.start_watchdog, &options);
}

static bool attach_tracepoints(Sentry *sentry) {
    for (size_t i = 0; i < COUNT_OF(sentry->tracepoints); i++)
        if (sentry->tracepoints[i] < 0 && (sentry->tracepoints[i] = bpf_raw_tracepoint_open(
                                               NULL, sentry->programs.on_scheduler[i])) < 0)
            return false;
    return true;
}

static void detach_tracepoints(Sentry *sentry) {
    FOREACH_ARRAY (tracepoint, sentry->tracepoints, COUNT_OF(sentry->tracepoints))
        closep(tracepoint);
}

/* The frame may come at any moment, and the present probe then takes the state back. */
static void open_stall(Sentry *sentry, Post *post) {
    volatile Stalls *stalls = post->stalls;

    sentry->last_stall_ns = clock_ns(CLOCK_MONOTONIC);
    if (!attach_tracepoints(sentry))
        return;
    *sentry->programs.open_stall = post->slot;
    stalls->dropped_before = stalls->dropped;
    stalls->opened_at = clock_ns(CLOCK_MONOTONIC);
    if (__sync_bool_compare_and_swap(&stalls->state, STALL_OVERDUE, STALL_OPEN))
        sem_post(&post->snapshot_wanted);
}

/* Gives the post of an open stall, or NULL. */
static Post *make_round(Sentry *sentry) {
    Post *post, *stalled = NULL;
    bool sampled = false;

    TAILQ_FOREACH (post, &sentry->posts, link) {
        volatile Stalls *stalls = post->stalls;

        if (stalls->watchdog == WATCHDOG_WANTED)
            start_watchdog(sentry, post);
        if (stalls->state == STALL_OVERDUE)
            open_stall(sentry, post);
        if (stalls->checkup_due) {
            stalls->checkup_due = false;
            post->checkup = true;
            sem_post(&post->snapshot_wanted);
        }
        if (stalls->state == STALL_OPEN)
            stalled = post;
        sampled |= stalls->profile || (stalls->state == STALL_OPEN && !stalls->sampled_until);
    }

    *sentry->programs.open_stall = stalled ? stalled->slot : SLOT_COUNT;
    clocks_run(&sentry->clocks, sampled);
    if (stalled)
        sentry->last_stall_ns = clock_ns(CLOCK_MONOTONIC);
    else if (clock_ns(CLOCK_MONOTONIC) - sentry->last_stall_ns >= QUIET_NS)
        detach_tracepoints(sentry);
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

static int reopen_outdated_events(Sentry *sentry) {
    unsigned epoch = sentry->epoch;
    Post *post;
    int r;

    if (sentry->clocks_epoch != epoch && (r = clocks_reopen(&sentry->clocks)) < 0)
        return r;
    sentry->clocks_epoch = epoch;
    TAILQ_FOREACH (post, &sentry->posts, link) {
        if (post->counters_epoch != epoch && (r = reopen_counters(post)) < 0)
            return r;
        post->counters_epoch = epoch;
    }
    return 0;
}

static void *keep_guard(void *data) {
    Sentry *sentry = data;
    struct pollfd fds[] = {{sentry->programs.alarms, POLLIN}, {sentry->nudge, POLLIN}};
    int64_t paid_ns = 0;

    become_urgent();
    pthread_mutex_lock(&sentry->mutex);
    while (!sentry->ending) {
        ring_buffer__consume(sentry->alarms);
        sentry->reopen_error = reopen_outdated_events(sentry);

        /* Each stall pays for opening it, and for closing the one before. */
        const Post *stalled = make_round(sentry);
        int64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (stalled)
            charge(stalled, spent_ns - paid_ns);
        if (stalled || sentry->tracepoints[0] < 0)
            paid_ns = spent_ns;

        bool idle = sentry->tracepoints[0] < 0 && !sentry->reopen_error;
        int timeout_ms = idle ? -1 : QUIET_NS / NS_PER_MS;
        pthread_mutex_unlock(&sentry->mutex);
        if (poll(fds, COUNT_OF(fds), timeout_ms) > 0 && fds[1].revents)
            eventfd_read(sentry->nudge, &(eventfd_t){0});
        pthread_mutex_lock(&sentry->mutex);
    }
    pthread_mutex_unlock(&sentry->mutex);
    return NULL;
}

static int on_alarm(void *data, void *record, size_t size) {
    return 0;
}

static int start(Sentry *sentry) {
    if ((sentry->nudge < 0 && (sentry->nudge = eventfd(0, EFD_CLOEXEC)) < 0) ||
        (!sentry->alarms &&
         !(sentry->alarms = ring_buffer__new(sentry->programs.alarms, on_alarm, NULL, NULL))))
        return -errno;

    sentry->clocks_epoch = sentry->epoch;
    int r = clocks_open(&sentry->clocks, sentry->programs.on_sample)
                ?: -pthread_create(&sentry->thread, NULL, keep_guard, sentry);
    if (r < 0)
        clocks_close(&sentry->clocks);
    sentry->started = r >= 0;
    return r;
}

/* One that is only just starting is nudged by sentry_add(). */
void sentry_reopen_events(Sentry *sentry) {
    sentry->epoch++;
    if (sentry->started)
        eventfd_write(sentry->nudge, 1);
}

int sentry_reopen_error(const Sentry *sentry) {
    return sentry->reopen_error;
}

unsigned sentry_open_counters(Sentry *sentry, Post *post, unsigned wanted) {
    unsigned available = 1U << COUNTER_CLOCK;

    post->counters_epoch = sentry->epoch;
    for (unsigned i = COUNTER_CLOCK + 1; i < COUNTER_COUNT; i++) {
        Counter *counter = &post->counters[i];

        if (!(wanted >> i & 1))
            continue;
        if (counter_open(counter, sentry->programs.on_sample,
                         (SampleCookie){.counter = i, .slot = post->slot}) < 0)
            counter_close(counter);
        else
            available |= 1U << i;
        start_counter(counter);
    }
    return available;
}

int sentry_add(Sentry *sentry, Post *post) {
    pthread_mutex_lock(&sentry->mutex);
    post->sentry = sentry;
    sem_init(&post->snapshot_wanted, 0, 0);

    int r = (sentry->started ? 0 : start(sentry))
                ?: -pthread_create(&post->thread, NULL, take_snapshots, post);
    if (r < 0) {
        post->sentry = NULL;
    } else {
        TAILQ_INSERT_TAIL(&sentry->posts, post, link);
        eventfd_write(sentry->nudge, 1);
    }
    pthread_mutex_unlock(&sentry->mutex);
    return r;
}

static void leave_post(Sentry *sentry, Post *post) {
    pthread_mutex_lock(&sentry->mutex);
    TAILQ_REMOVE(&sentry->posts, post, link);
    eventfd_write(sentry->nudge, 1);
    pthread_mutex_unlock(&sentry->mutex);

    post->leaving = true;
    sem_post(&post->snapshot_wanted);
    pthread_join(post->thread, NULL);
    post->sentry = NULL;
}

void sentry_remove(Post *post) {
    if (post->sentry)
        leave_post(post->sentry, post);
    FOREACH_ARRAY (counter, post->counters, COUNTER_COUNT)
        counter_close(counter);
}

Sentry *sentry_new(StallPrograms programs) {
    Sentry *sentry = malloc(sizeof(*sentry));
    pthread_mutexattr_t attributes;

    if (!sentry)
        return NULL;
    *sentry = (Sentry){programs, .nudge = -1, .tracepoints = {-1, -1}};
    TAILQ_INIT(&sentry->posts);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&sentry->mutex, &attributes);
    return sentry;
}

void sentry_free(Sentry *sentry) {
    if (!sentry)
        return;
    if (sentry->started) {
        pthread_mutex_lock(&sentry->mutex);
        sentry->ending = true;
        eventfd_write(sentry->nudge, 1);
        pthread_mutex_unlock(&sentry->mutex);
        pthread_join(sentry->thread, NULL);
    }
    detach_tracepoints(sentry);
    clocks_close(&sentry->clocks);
    ring_buffer__free(sentry->alarms);
    closep(&sentry->nudge);
    free(sentry);
}
