/* SPDX-License-Identifier: MIT */
/*
 * gfxmon-itt.so is the collector that a program's copy of ittnotify loads. This file implements the
 * ITT API on top of the registry and the sender. ittnotify passes on a call with a domain only if
 * that domain is enabled.
 */
#include <dlfcn.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"
#include "daemon/shims/itt/clocks.h"
#include "daemon/shims/itt/sender.h"

#define TASK_DEPTH_MAX 64
#define TIMESTAMP_NONE UINT64_MAX
#define SCOPE_HOST 1

#define OWN(object) ((object) ? (object)->own : NULL)

/*
 * The thread's nested tasks. The depth is kept even without a probe, so that a probe can be placed
 * in the middle of a task.
 */
static __thread struct {
    unsigned depth;
    struct {
        const Name *domain, *name;
        int64_t start_ns; /* 0 if there was no probe when it began */
    } open[TASK_DEPTH_MAX];
} tasks;
static _Atomic unsigned open_tasks; /* the tasks with a start time, of all threads */

/* Hashes an id. Only an id of all zeros gives 0. */
static uint64_t value_of(const IttId *id) {
    uint64_t hash = 0;

    if (!id)
        return 0;
    FOREACH_ARRAY (part, id->parts, COUNT_OF(id->parts)) {
        hash = (hash ^ *part) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

static void frame_begin_v3(const IttDomain *domain, const IttId *id) {
    SEND(ANNOTATION_FRAME_BEGIN, OWN(domain), .value = value_of(id));
}

static void frame_end_v3(const IttDomain *domain, const IttId *id) {
    SEND(ANNOTATION_FRAME_END, OWN(domain), .value = value_of(id));
}

static void frame_submit_v3(const IttDomain *domain, const IttId *id, uint64_t begin,
                            uint64_t end) {
    SEND(ANNOTATION_FRAME, OWN(domain), .start_ns = (int64_t)begin ?: -1,
         .end_ns = end == TIMESTAMP_NONE ? 0 : (int64_t)end ?: -1);
}

/* A frame may begin with this timestamp, so the wait for the probe has to come before it. */
static uint64_t get_timestamp(void) {
    marker_is_ready();
    return clock_ns(CLOCK_MONOTONIC);
}

static void frame_begin(const IttDomain *frame) {
    frame_begin_v3(frame, NULL);
}

static void frame_end(const IttDomain *frame) {
    frame_end_v3(frame, NULL);
}

static void push_task(const IttDomain *domain, const Name *name, int64_t time_ns) {
    if (tasks.depth < TASK_DEPTH_MAX) {
        int64_t start_ns = marker_is_ready() ? time_ns ?: clock_ns(CLOCK_MONOTONIC) : 0;

        tasks.open[tasks.depth] = (typeof(tasks.open[0])){OWN(domain), name, start_ns};
        if (start_ns)
            open_tasks++;
    }
    tasks.depth++;
}

static void task_end_ex(const IttDomain *domain, const ClockDomain *clock, uint64_t time) {
    if (!tasks.depth)
        return;

    unsigned depth = --tasks.depth;
    if (depth >= TASK_DEPTH_MAX || !tasks.open[depth].start_ns)
        return;
    open_tasks--;
    SEND(ANNOTATION_TASK, tasks.open[depth].domain, tasks.open[depth].name, 0,
         tasks.open[depth].start_ns, clocks_convert(clock, time), depth);
}

__attribute__((destructor)) static void send_open_tasks(void) {
    if (open_tasks && marker_is_probed())
        SEND(ANNOTATION_OPEN_TASKS, .value = open_tasks);
}

static void task_end(const IttDomain *domain) {
    task_end_ex(domain, NULL, 0);
}

static void task_begin_ex(const IttDomain *domain, const ClockDomain *clock, uint64_t time,
                          IttId id, IttId parent, const IttString *name) {
    push_task(domain, OWN(name), clocks_convert(clock, time));
}

static void task_begin(const IttDomain *domain, IttId id, IttId parent, const IttString *name) {
    push_task(domain, OWN(name), 0);
}

/*
 * Names a task after its function, or after its offset unless it is exported. The last name is
 * cached, because dladdr() is slow.
 */
static const Name *name_function(const void *function) {
    static __thread const void *last;
    static __thread const Name *name;
    char text[ANNOTATION_NAME_SIZE];
    Dl_info info = {};

    if (marker_is_ready() && TAKE_AS(last, function) != function) {
        dladdr(function, &info);
        FORMAT(text, "%s+%#tx", basename(info.dli_fname ?: ""),
               (const char *)function - (const char *)info.dli_fbase);
        name = registry_name(info.dli_sname ?: text);
    }
    return name;
}

static void task_begin_fn_ex(const IttDomain *domain, const ClockDomain *clock, uint64_t time,
                             IttId id, IttId parent, const void *function) {
    push_task(domain, name_function(function), clocks_convert(clock, time));
}

static void task_begin_fn(const IttDomain *domain, IttId id, IttId parent, const void *function) {
    push_task(domain, name_function(function), 0);
}

static void task_begin_overlapped_ex(const IttDomain *domain, const ClockDomain *clock,
                                     uint64_t time, IttId id, IttId parent, const IttString *name) {
    SEND(ANNOTATION_TASK_BEGIN, OWN(domain), OWN(name), value_of(&id),
         .end_ns = clocks_convert(clock, time));
}

static void task_begin_overlapped(const IttDomain *domain, IttId id, IttId parent,
                                  const IttString *name) {
    task_begin_overlapped_ex(domain, NULL, 0, id, parent, name);
}

static void task_end_overlapped_ex(const IttDomain *domain, const ClockDomain *clock, uint64_t time,
                                   IttId id) {
    SEND(ANNOTATION_TASK_END, OWN(domain), .value = value_of(&id),
         .end_ns = clocks_convert(clock, time));
}

static void task_end_overlapped(const IttDomain *domain, IttId id) {
    task_end_overlapped_ex(domain, NULL, 0, id);
}

static IttCounter *counter_of(Gauge *gauge) {
    return gauge ? &gauge->counter : NULL;
}

static IttCounter *counter_create_typed(const char *name, const char *domain, IttType type) {
    return counter_of(registry_gauge(registry_name(domain), registry_name(name), type));
}

static IttCounter *counter_create(const char *name, const char *domain) {
    return counter_create_typed(name, domain, ITT_U64);
}

static IttCounter *counter_create_v3(const IttDomain *domain, const char *name, IttType type) {
    return counter_of(registry_gauge(OWN(domain), registry_name(name), type));
}

static void add_to(Gauge *gauge, double step) {
    double old = 0, sum = step;

    if (!gauge)
        return;
    while (!__atomic_compare_exchange(&gauge->value, &old, &sum, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED))
        sum = old + step;
    if (marker_is_ready())
        sender_send_value(gauge, sum, 0);
}

static double read_number(IttType type, const void *number) {
    switch (type) {
    case ITT_S64:
        return (double)*(const int64_t *)number;
    case ITT_U32:
        return *(const uint32_t *)number;
    case ITT_S32:
        return *(const int32_t *)number;
    case ITT_U16:
        return *(const uint16_t *)number;
    case ITT_S16:
        return *(const int16_t *)number;
    case ITT_FLOAT:
        return *(const float *)number;
    case ITT_DOUBLE:
        return *(const double *)number;
    default:
        return (double)*(const uint64_t *)number;
    }
}

static void counter_set_value_ex(const IttCounter *counter, const ClockDomain *clock, uint64_t time,
                                 const void *number) {
    Gauge *gauge = OWN(counter);

    if (!gauge || !number)
        return;

    double value = read_number(counter->type, number);
    __atomic_store(&gauge->value, &value, __ATOMIC_RELAXED);
    if (marker_is_ready())
        sender_send_value(gauge, value, clocks_convert(clock, time));
}

static void counter_set_value(const IttCounter *counter, const void *number) {
    counter_set_value_ex(counter, NULL, 0, number);
}

#define COUNTER_STEPS(word, sign)                                                         \
    static void counter_##word##_delta(const IttCounter *counter, uint64_t step) {        \
        add_to(OWN(counter), (sign) * (double)step);                                      \
    }                                                                                     \
    static void counter_##word(const IttCounter *counter) {                               \
        counter_##word##_delta(counter, 1);                                               \
    }                                                                                     \
    static void counter_##word##_delta_v3(const IttDomain *domain, const IttString *name, \
                                          uint64_t step) {                                \
        add_to(registry_gauge(OWN(domain), OWN(name), ITT_U64), (sign) * (double)step);   \
    }                                                                                     \
    static void counter_##word##_v3(const IttDomain *domain, const IttString *name) {     \
        counter_##word##_delta_v3(domain, name, 1);                                       \
    }

COUNTER_STEPS(inc, 1)
COUNTER_STEPS(dec, -1)

static void pause_scoped(int scope) {
    if (scope & SCOPE_HOST)
        sender_pause();
}

static void resume_scoped(int scope) {
    if (scope & SCOPE_HOST)
        sender_resume();
}

#define AS(name, function) \
    { "__itt_" #name, function }
#define SAME(name) AS(name, name)

static const struct {
    const char *name;
    void *function;
} functions[] = {
    AS(domain_create, registry_domain),
    AS(string_handle_create, registry_string),
    AS(thread_set_name, sender_name_thread),
    AS(pause, sender_pause),
    AS(resume, sender_resume),
    AS(detach, sender_detach),
    AS(frame_create, registry_domain),
    AS(clock_domain_create, clocks_add),
    AS(clock_domain_reset, clocks_reset),
    AS(counter_set_value_v3, counter_set_value),
    SAME(pause_scoped),
    SAME(resume_scoped),
    SAME(get_timestamp),
    SAME(frame_begin),
    SAME(frame_end),
    SAME(frame_begin_v3),
    SAME(frame_end_v3),
    SAME(frame_submit_v3),
    SAME(task_begin),
    SAME(task_begin_ex),
    SAME(task_begin_fn),
    SAME(task_begin_fn_ex),
    SAME(task_begin_overlapped),
    SAME(task_begin_overlapped_ex),
    SAME(task_end),
    SAME(task_end_ex),
    SAME(task_end_overlapped),
    SAME(task_end_overlapped_ex),
    SAME(counter_create),
    SAME(counter_create_typed),
    SAME(counter_create_v3),
    SAME(counter_set_value),
    SAME(counter_set_value_ex),
    SAME(counter_inc),
    SAME(counter_inc_v3),
    SAME(counter_inc_delta),
    SAME(counter_inc_delta_v3),
    SAME(counter_dec),
    SAME(counter_dec_v3),
    SAME(counter_dec_delta),
    SAME(counter_dec_delta_v3),
};

static void begin(void) {
    registry_init();
    marker_init();
}

/* Each library with a copy of ittnotify calls this at its first annotation. */
EXPORT void collector_init(IttGlobal *global, int groups) __asm__("__itt_api_init");

void collector_init(IttGlobal *global, int groups) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool has_counters = false;
    int error = errno;

    pthread_once(&once, begin);
    for (const IttFunction *entry = global->functions; entry->name; entry++)
        has_counters |= strcmp(entry->name, "__itt_counter_create_typed") == 0;
    registry_adopt(global, has_counters);

    for (const IttFunction *entry = global->functions; entry->name; entry++) {
        void *chosen = entry->without_collector;

        FOREACH_ARRAY (own, functions, COUNT_OF(functions))
            if (entry->group & groups && strcmp(own->name, entry->name) == 0)
                chosen = own->function;
        __atomic_store_n(entry->pointer, chosen, __ATOMIC_RELEASE);
    }
    errno = error;
}
