/* SPDX-License-Identifier: MIT */
#include "daemon/attach/probes.h"

#include <bpf/bpf.h>
#include <pthread.h>
#include <stdatomic.h>

#include "daemon/base/helper.h"
#include "daemon/base/perf-event.h"

#define FD_PATH_SIZE 32

/*
 * Linux closes one uprobe perf event at a time, in about a tenth of a second, and whoever opens one
 * queues behind all that are being closed. So events are closed a few at a time, and not while any
 * probe is being placed, unless that takes longer than YIELD_S.
 */
#define CLOSES_AT_ONCE 8
#define YIELD_S 2
static pthread_rwlock_t placing = PTHREAD_RWLOCK_INITIALIZER;

/* The removals that are running, and when the last one ended, indexed by their ProbeKinds. */
static struct {
    atomic_uint running;
    _Atomic int64_t ended_ns;
} removals[(PROBES_FOR_FRAMES | PROBES_FOR_CALLS) + 1];

void probes_hold_removals(void) {
    pthread_rwlock_rdlock(&placing);
}

void probes_allow_removals(void) {
    pthread_rwlock_unlock(&placing);
}

bool probes_were_at_risk(const ProbeProgram *program, ProbeKinds kinds, int64_t since_ns) {
    for (size_t i = 0; i < COUNT_OF(removals); i++)
        if (i & kinds && (removals[i].running || removals[i].ended_ns >= since_ns))
            return true;
    return !program->multi_links;
}

/*
 * Linux takes a uprobe's file by path, and the path that the process used may lead elsewhere by
 * now.
 */
static void path_of_fd(char out[FD_PATH_SIZE], int fd) {
    snprintf(out, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
}

/*
 * Adds @fd to @descriptors, which then own it. A negative @fd is returned as the error that it is.
 */
static int keep(Descriptors *descriptors, int fd) {
    int *place = fd < 0 ? NULL : ARRAY_APPEND(descriptors->fds, descriptors->count);

    if (place)
        return *place = fd;
    if (fd < 0)
        return fd;
    close(fd);
    return -ENOMEM;
}

static int open_bare_event(const Probes *probes, const Probe *probe) {
    char path[FD_PATH_SIZE];

    path_of_fd(path, probe->file);
    struct perf_event_attr attributes = {
        .type = probes->program->perf_type,
        .config = probe->on_return,
        .uprobe_path = (uintptr_t)path,
        .probe_offset = probe->offset,
    };
    return perf_event_open(attributes, probes->thread, -1);
}

static int open_event(Probes *probes, const Probe *probe) {
    int event = keep(&probes->events, open_bare_event(probes, probe));

    if (event < 0 || probes->program->multi_links)
        return event;

    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = probe->cookie);
    return keep(&probes->events, bpf_link_create(probe->program, event, BPF_PERF_EVENT, &options));
}

static int open_events(Probes *probes, size_t first) {
    int r = 0;

    probes_hold_removals();
    if (!probes->program->multi_links || probes->thread != probes->pid)
        for (size_t i = first; i < probes->count && r >= 0; i++)
            r = open_event(probes, &probes->items[i]);
    probes_allow_removals();
    return r;
}

int probes_add(Probes *probes, const Probe *batch, size_t count) {
    uint64_t offsets[PROBES_AT_ONCE_MAX], cookies[PROBES_AT_ONCE_MAX];
    size_t first = probes->count;
    char path[FD_PATH_SIZE];
    int r = 0;

    assert(count <= PROBES_AT_ONCE_MAX);
    if (!count)
        return 0;

    Probe *items = reallocarray(probes->items, first + count, sizeof(*items));
    if (!items)
        return -ENOMEM;
    probes->items = items;
    probes->kinds |= batch->on_return || batch->program == probes->program->call_fd
                         ? PROBES_FOR_CALLS
                         : PROBES_FOR_FRAMES;
    for (size_t i = 0; i < count; i++) {
        assert(batch[i].file == batch->file && batch[i].program == batch->program);
        probes->items[probes->count++] = batch[i];
        offsets[i] = batch[i].offset;
        cookies[i] = batch[i].cookie;
    }

    path_of_fd(path, batch->file);
    if (probes->program->multi_links)
        r = keep(&probes->links, multi_link_create(batch->program, path, offsets, cookies, count,
                                                   probes->pid, batch->on_return));
    if (r >= 0)
        r = open_events(probes, first);

    /*
     * If the only trouble is that their thread has exited, the probes are placed by the next move.
     */
    if (r < 0 && r != -ESRCH)
        probes->count = first;
    return r;
}

/* A cookie has room for four registers; see role_argument_count(). */
static uint32_t registers_for_cookie(Role role, uint32_t registers) {
    unsigned last = MAX(role_argument_count(role), 4U) - 1;

    return (registers & 0xfff) | (registers >> (4 * last) & 0xf) << 12;
}

int probes_place(Probes *probes, int file, const Sites *sites, Cookie of_file) {
    Probe batches[2][SITES_MAX];
    size_t count = sites->count, counts[2] = {};

    if (probes->count + count > PROBES_PER_PROCESS_MAX)
        return -E2BIG;

    for (size_t i = 0; i < count; i++) {
        const Site *site = &sites->items[i];
        const Function *function = function_at(site->function);
        Cookie cookie = of_file;

        cookie.slot = probes->slot;
        cookie.api = function_api(function);
        cookie.role = function->role;
        cookie.is_32bit = sites->is_32bit != 0;
        cookie.before_present = function->before_present;
        cookie.skip = site->point.skip;
        cookie.registers = registers_for_cookie(function->role, site->point.registers);
        cookie.stack = site->point.stack;

        bool holds = probes->holds_devices && function->role == ROLE_DEVICE_QUEUE;
        batches[holds][counts[holds]++] =
            (Probe){file, holds ? probes->program->holding_fd : probes->program->fd, false,
                    site->entry + site->point.skip, cookie.value};
    }

    int r = probes_add(probes, batches[0], counts[0]);
    return r < 0 && r != -ESRCH ? r : probes_add(probes, batches[1], counts[1]);
}

/*
 * Linux sets the breakpoint anew for each new probe, and leaves it in while any probe needs it. So
 * it is enough to add a second probe that does nothing, and to remove that again.
 */
int probes_restore(Probes *probes, int file, const uint64_t *offsets, size_t count) {
    char path[FD_PATH_SIZE];
    int r = 0;

    if (probes->program->multi_links && probes->thread == probes->pid) {
        _cleanup_(closep) int empty = empty_program_load(true);

        path_of_fd(path, file);
        return empty < 0 ? empty
                         : keep(&probes->retired, multi_link_create(empty, path, offsets, NULL,
                                                                    count, probes->pid, false));
    }

    probes_hold_removals();
    for (size_t i = 0; i < count && r >= 0; i++)
        r = keep(&probes->retired, open_bare_event(probes, &(Probe){file, .offset = offsets[i]}));
    probes_allow_removals();
    return r;
}

int probes_move(Probes *probes, pid_t thread) {
    if (thread == probes->thread)
        return 0;

    assert(!probes->retired.count);
    probes->retired = TAKE_AS(probes->events, (Descriptors){});
    probes->thread = thread;
    return open_events(probes, 0);
}

static void *close_thread(void *fd) {
    close(*(const int *)fd);
    return NULL;
}

/* Each close waits for RCU grace periods. Closes that run in parallel share some of them. */
static void close_together(int *fds, size_t count) {
    _cleanup_(freep) pthread_t *threads = calloc(count, sizeof(*threads));
    size_t started = 0;

    FOREACH_ARRAY (fd, fds, count) {
        if (threads && pthread_create(&threads[started], NULL, close_thread, fd) == 0)
            started++;
        else
            close(*fd);
    }
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

static void close_all(ProbeKinds kinds, Descriptors *descriptors, size_t at_once) {
    while (descriptors->count) {
        size_t count = MIN(descriptors->count, at_once);
        int r = pthread_rwlock_timedwrlock(&placing, &(struct timespec){time(NULL) + YIELD_S});

        removals[kinds].running++;
        if (r == 0)
            pthread_rwlock_unlock(&placing);
        descriptors->count -= count;
        close_together(descriptors->fds + descriptors->count, count);
        helper_await_spawns();
        removals[kinds].ended_ns = clock_ns(CLOCK_MONOTONIC);
        removals[kinds].running--;
    }
    free(TAKE(descriptors->fds));
}

void probes_tidy(Probes *probes) {
    close_all(probes->kinds, &probes->retired, CLOSES_AT_ONCE);
}

static void take_over(Descriptors *descriptors, Descriptors *others) {
    while (others->count)
        keep(descriptors, others->fds[--others->count]);
}

void probes_adopt(Probes *probes, Probes *other) {
    probes->kinds |= other->kinds;
    take_over(&probes->links, &other->links);
    take_over(&probes->events, &other->events);
    take_over(&probes->events, &other->retired);
    probes_remove(other);
}

void probes_remove(Probes *probes) {
    close_all(probes->kinds, &probes->links, SIZE_MAX);
    close_all(probes->kinds, &probes->events, CLOSES_AT_ONCE);
    probes_tidy(probes);
    free(TAKE(probes->items));
    probes->count = 0;
    probes->kinds = 0;
}
