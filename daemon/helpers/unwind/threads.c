/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/threads.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/clock.h"
#include "daemon/helpers/unwind/wait-kinds.h"
#include "daemon/helpers/unwind/wait-samples.h"

#define RECENT_NS (3 * NS_PER_MS)

/* A runtime may name a thread late, or rename it. The name is read at growing intervals. */
#define RUNTIME_NAME_SIZE 64
#define NAMING_PAUSE_MIN_NS (20 * NS_PER_MS)
#define NAMING_PAUSE_MAX_NS (2 * NS_PER_S)

struct Thread {
    Timeline timeline;
    CheckedThread checked;
    WaitSamples waits;

    char name[THREAD_NAME_SIZE + 1],
        runtime_name[RUNTIME_NAME_SIZE]; /* runtime_name may be empty */
    uint64_t runtime_hint;
    int64_t next_naming_ns, naming_pause_ns;
    bool listed;
    int64_t spent_ns; /* its CPU time between the first checkup and the last */
    int64_t heard_ns; /* the time of its last record, but for those of a profile's waits */

    Look copied; /* its last stack and what that shows, valid until `switches` changes */
    uint32_t switches, major_faults;
};

static int compare_threads(const void *a, const void *b) {
    return COMPARE(((const Thread *)a)->timeline.tid, ((const Thread *)b)->timeline.tid);
}

static Thread *get_thread(Threads *threads, uint32_t tid) {
    return intern(&threads->tree, &(Thread){{tid}, {tid}}, sizeof(Thread), compare_threads,
                  &(bool){0});
}

static void list_thread(Threads *threads, Thread *thread) {
    outbox_add(threads->outbox,
               ROW(threads, .tid = thread->timeline.tid, .cpu_ns = thread->spent_ns,
                   .name = thread->runtime_name[0] ? thread->runtime_name : thread->name));
    thread->listed = true;
}

/* A sample counts as I/O if the thread is in a system call that transfers data, or has just had a
 * major page fault. */
static void take_sample(Threads *threads, Thread *thread, const Evidence *record, int64_t stack) {
    bool faults = (int64_t)record->time - thread->heard_ns < RECENT_NS &&
                  thread->major_faults != record->major_faults;
    WaitKind kind = kind_of_syscall(record);
    bool reading = faults || kind == WAIT_TRANSFER || kind == WAIT_DISK;

    if (stack)
        outbox_add(threads->outbox,
                   ROW(samples, .time_ns = (int64_t)record->time, .tid = thread->timeline.tid,
                       .stack = stack, .reading = reading, .counter = record->counter,
                       .count = record->counter == COUNTER_CLOCK ? 0 : (int64_t)record->value));
}

static void take_usage(Threads *threads, Thread *thread, const Evidence *record) {
    int64_t cpu_ns = checkups_take_usage(&threads->checkups, &thread->checked, record);

    thread->spent_ns += cpu_ns;
    if (cpu_ns)
        list_thread(threads, thread);
}

static void end_checkup(Threads *threads, Thread *presenter, const Evidence *record) {
    stacks_learn_vulkan(threads->stacks, record->value, (int64_t)record->time);
    checkups_end(&threads->checkups, &presenter->checked, (int64_t)record->time, threads->outbox);
}

/* Asks the runtimes for the thread's name if that is due. Returns whether the name may have
 * changed. */
static bool read_runtime_name(const Stacks *stacks, Thread *thread, const StackEvidence *record) {
    if (stacks->runtime_state != RUNTIME_RUNNING ||
        (int64_t)record->head.time < thread->next_naming_ns)
        return false;
    thread->naming_pause_ns =
        MIN(2 * thread->naming_pause_ns + NAMING_PAUSE_MIN_NS, NAMING_PAUSE_MAX_NS);
    thread->next_naming_ns = (int64_t)record->head.time + thread->naming_pause_ns;
    FOREACH_RUNTIME (runtime)
        if (runtime->name_thread &&
            runtime->name_thread(record->registers.sp, &thread->runtime_hint, thread->runtime_name,
                                 sizeof(thread->runtime_name)))
            return true;
    return false;
}

/* A record without a stack has the one that was last copied, unless the thread has run since. */
static Observation observe(Threads *threads, Thread *thread, const Evidence *record, size_t size) {
    const StackEvidence *copy = size > STACK_HEAD_BYTES ? (const void *)record : NULL;
    Space *space = &threads->stacks->space;
    Look look = {copy ? stacks_take(threads->stacks, copy, size) : 0};

    if (record->kind == EVIDENCE_SAMPLE)
        return (Observation){record, look.stack,
                             threads->open_stall.window ? sign_of_spinning(space, record, copy)
                                                        : WAIT_NONE};

    look.kind = copy && awaits_frame_callback(space, copy, size)
                    ? WAIT_COMPOSITOR
                    : sign_of_spinning(space, record, copy);
    if (look.stack)
        thread->copied = look;
    if (look.stack || record->same_stack)
        thread->switches = record->switches;
    if (thread->switches == record->switches)
        look = thread->copied;
    return (Observation){record, look.stack, look.kind,
                         record->other ? &get_thread(threads, record->other)->timeline : NULL};
}

static void note_name(Threads *threads, Thread *thread, const Evidence *record, size_t size) {
    if ((size > STACK_HEAD_BYTES &&
         read_runtime_name(threads->stacks, thread, (const void *)record)) ||
        !thread->listed || memcmp(thread->name, record->name, THREAD_NAME_SIZE) != 0) {
        memcpy(thread->name, record->name, THREAD_NAME_SIZE);
        list_thread(threads, thread);
    }
}

static void take_wait_record(Threads *threads, Thread *thread, const Evidence *record,
                             size_t size) {
    KeyedStack stack = {
        record->value,
        size > STACK_HEAD_BYTES ? stacks_take(threads->stacks, (const void *)record, size) : 0};

    note_name(threads, thread, record, size);
    if (record->kind == EVIDENCE_WAIT)
        wait_samples_take(&thread->waits, (const void *)record, threads->outbox);
    else if (record->kind == EVIDENCE_WAIT_STACK)
        wait_samples_take_stack(&thread->waits, stack, threads->outbox);
    else
        get_thread(threads, record->other)->waits.waker_stack = stack;
}

static void take_own_record(Threads *threads, Thread *thread, const Evidence *record, size_t size) {
    Observation seen = observe(threads, thread, record, size);

    note_name(threads, thread, record, size);
    if (record->kind == EVIDENCE_USAGE) {
        take_usage(threads, thread, record);
    } else if (record->kind == EVIDENCE_SAMPLE) {
        take_sample(threads, thread, record, seen.stack);

        /* A profile's samples do not say which stall they are in. */
        if (threads->open_stall.window && record->counter == COUNTER_CLOCK)
            stall_take(&threads->stall, (int64_t)threads->open_stall.window, &thread->timeline,
                       seen);
    } else if (record->window) {
        stall_take(&threads->stall, (int64_t)record->window, &thread->timeline, seen);
    }

    if (record->kind == EVIDENCE_STILL_ASLEEP || record->kind == EVIDENCE_STILL_RUNNABLE)
        checkups_take_snapshot(&threads->checkups, &thread->checked, seen);
    thread->major_faults = record->major_faults;
    thread->heard_ns = (int64_t)record->time;
}

static void close_stall(Threads *threads, Thread *presenter, const Evidence *record) {
    stall_close(&threads->stall, &presenter->timeline,
                (Observation){record, presenter->copied.stack, presenter->copied.kind},
                threads->outbox);
}

/* Keeps the record that would close the open stall, in case the program ends first. Only a stall's
 * last record names the presenting thread, so this uses the thread of the latest checkup or stall.
 * The time in @open is the start of the latest stall, whether or not that is still open. */
static void track_open_stall(Evidence *open, const Evidence *record) {
    if (record->kind == EVIDENCE_WINDOW || record->kind == EVIDENCE_CHECKUP)
        open->tid = record->tid;

    if (record->kind == EVIDENCE_WINDOW) {
        open->window = open->window == record->window ? 0 : open->window;
        open->time = MAX(open->time, record->window);
    } else if (record->kind != EVIDENCE_USAGE && record->window > open->time) {
        *open = (Evidence){record->window, record->window, .tid = open->tid,
                           .dropped = record->dropped};
    }
    if (record->dropped > open->dropped)
        open->value = record->dropped - open->dropped;
}

static void flush_waits(const void *node, VISIT visit, void *outbox) {
    if (visit == postorder || visit == leaf)
        wait_samples_flush(&(*(Thread *const *)node)->waits, outbox);
}

void threads_finish(Threads *threads, int64_t now_ns) {
    Evidence end = threads->open_stall;

    end.time = now_ns;
    if (end.window && end.tid)
        close_stall(threads, get_thread(threads, end.tid), &end);
    twalk_r(threads->tree, flush_waits, threads->outbox);
}

void threads_take(Threads *threads, const Evidence *record, size_t size) {
    if (!threads->tree && threads->stacks->profile)
        outbox_add(threads->outbox, ROW(has_waits, .value = true));

    Thread *thread = get_thread(threads, record->tid);
    char name[THREAD_NAME_SIZE + 1] = {};

    track_open_stall(&threads->open_stall, record);
    if (record->kind == EVIDENCE_RIVAL)
        outbox_add(threads->outbox, ROW(rivals, .time_ns = (int64_t)record->time,
                                        .tid = record->tid, .own = optional(record->value != 0),
                                        .name = memcpy(name, record->name, THREAD_NAME_SIZE)));
    else if (record->kind == EVIDENCE_WINDOW)
        close_stall(threads, thread, record);
    else if (record->kind == EVIDENCE_ALSO_LATE)
        stall_add_presenter(&threads->stall, (int64_t)record->window, &thread->timeline);
    else if (record->kind == EVIDENCE_CHECKUP)
        end_checkup(threads, thread, record);
    else if (record->kind >= EVIDENCE_WAIT)
        take_wait_record(threads, thread, record, size);
    else
        take_own_record(threads, thread, record, size);
}
