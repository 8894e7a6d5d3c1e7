/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/threads.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/clock.h"
#include "daemon/common/names.h"

/* A snapshot that is younger than this belongs to the checkup that is ending. */
#define SNAPSHOT_AGE_MAX_NS (50 * NS_PER_MS)

#define RECENT_NS (3 * NS_PER_MS)

/* A runtime may name a thread late, or rename it. The name is read at growing intervals. */
#define RUNTIME_NAME_SIZE 64
#define NAMING_PAUSE_MIN_NS (20 * NS_PER_MS)
#define NAMING_PAUSE_MAX_NS (2 * NS_PER_S)

struct Thread {
    uint32_t tid;
    char name[THREAD_NAME_SIZE + 1],
        runtime_name[RUNTIME_NAME_SIZE]; /* runtime_name may be empty */
    uint64_t runtime_hint;
    int64_t next_naming_ns, naming_pause_ns;
    bool listed;
    int64_t heard_ns; /* the time of its last record */

    int64_t stack; /* its last stack, valid until `switches` changes */
    uint32_t switches, major_faults;

    int64_t window;                   /* the start of the stall in which it was last seen */
    Wait wait;                        /* its current wait, if start_ns is set */
    int64_t needed_window, needed_ns; /* in that stall, the frame waited for it from then on */

    const Wait *next_wait; /* its following wait; only join_timeouts() uses this */

    int64_t seen_ns, seen_stack; /* when and where the last snapshot found it waiting */
    WaitKind seen_kind;

    int64_t cpu_ns, runnable_ns, spent_ns;
};

static WaitKind kind_of_syscall(const Evidence *record) {
    static const struct {
        int on_64bit, on_32bit;
        WaitKind kind;
    } calls[] = {
        {202, 240, WAIT_FUTEX},    /* futex */
        {449, 422, WAIT_FUTEX},    /* futex_waitv, futex_time64 */
        {65, 449, WAIT_FUTEX},     /* semop, futex_waitv */
        {73, 143, WAIT_FUTEX},     /* flock */
        {35, 162, WAIT_SLEEP},     /* nanosleep */
        {230, 267, WAIT_SLEEP},    /* clock_nanosleep */
        {219, 407, WAIT_SLEEP},    /* restart_syscall, clock_nanosleep_time64 */
        {7, 168, WAIT_POLL},       /* poll */
        {271, 309, WAIT_POLL},     /* ppoll */
        {23, 142, WAIT_POLL},      /* select */
        {270, 308, WAIT_POLL},     /* pselect6 */
        {232, 256, WAIT_POLL},     /* epoll_wait */
        {281, 319, WAIT_POLL},     /* epoll_pwait */
        {441, 414, WAIT_POLL},     /* epoll_pwait2, ppoll_time64 */
        {0, 3, WAIT_TRANSFER},     /* read */
        {17, 180, WAIT_TRANSFER},  /* pread64 */
        {19, 145, WAIT_TRANSFER},  /* readv */
        {295, 333, WAIT_TRANSFER}, /* preadv */
        {327, 378, WAIT_TRANSFER}, /* preadv2 */
        {1, 4, WAIT_TRANSFER},     /* write */
        {18, 181, WAIT_TRANSFER},  /* pwrite64 */
        {74, 118, WAIT_TRANSFER},  /* fsync */
        {75, 148, WAIT_TRANSFER},  /* fdatasync */
        {45, 371, WAIT_TRANSFER},  /* recvfrom */
        {47, 372, WAIT_TRANSFER},  /* recvmsg */
        {257, 295, WAIT_TRANSFER}, /* openat */
    };

    FOREACH_ARRAY (call, calls, COUNT_OF(calls))
        if (record->syscall == (record->is_32bit ? call->on_32bit : call->on_64bit))
            return call->kind;
    return record->syscall < 0 ? WAIT_FAULT : WAIT_OTHER;
}

/* Intel's driver counts waiting for the GPU, in an ioctl, as waiting for I/O. */
static WaitKind kind_of_wait(const Evidence *record) {
    bool in_ioctl = record->syscall == (record->is_32bit ? 54 : 16);

    return record->io_wait && !in_ioctl ? WAIT_DISK : kind_of_syscall(record);
}

/* Who ended a wait says more about it. A futex that no thread woke has timed out, like a sleep. A
 * poll that a thread ended has received something, like a read. */
static WaitKind kind_when_woken(const Evidence *record) {
    WaitKind kind = kind_of_wait(record);

    if (kind == WAIT_FUTEX && !record->value)
        return WAIT_SLEEP;
    return kind == WAIT_POLL && record->value ? WAIT_TRANSFER : kind;
}

static int compare_threads(const void *a, const void *b) {
    return COMPARE(((const Thread *)a)->tid, ((const Thread *)b)->tid);
}

static Thread *get_thread(Threads *threads, uint32_t tid) {
    return intern(&threads->tree, &(Thread){tid}, sizeof(Thread), compare_threads, &(bool){0});
}

static void list_thread(Threads *threads, Thread *thread) {
    outbox_add(threads->outbox,
               ROW(threads, .tid = thread->tid, .cpu_ns = thread->spent_ns,
                   .name = thread->runtime_name[0] ? thread->runtime_name : thread->name));
    thread->listed = true;
}

static int64_t current_stack(const Thread *thread, const Evidence *record) {
    return thread->switches == record->switches ? thread->stack : 0;
}

/* A sample counts as I/O if the thread is in a system call that transfers data, or has just had a
 * major page fault. */
static void take_sample(Threads *threads, Thread *thread, const Evidence *record, int64_t stack) {
    bool faults = (int64_t)record->time - thread->heard_ns < RECENT_NS &&
                  thread->major_faults != record->major_faults;
    bool reading = faults || kind_of_syscall(record) == WAIT_TRANSFER;

    if (stack)
        outbox_add(threads->outbox,
                   ROW(samples, .time_ns = (int64_t)record->time, .tid = thread->tid,
                       .stack = stack, .reading = reading, .counter = record->counter,
                       .count = record->counter == COUNTER_CLOCK ? 0 : (int64_t)record->value));
}

static void end_wait(Threads *threads, Thread *thread, int64_t end_ns, int64_t stack) {
    Wait wait = TAKE_AS(thread->wait, (Wait){});

    wait.end_ns = end_ns;
    wait.stack = stack;
    if (wait.start_ns && end_ns > wait.start_ns)
        *(Wait *)must(ARRAY_APPEND(threads->waits, threads->wait_count)) = wait;
}

/* Tracks a thread's current wait. If the first record of a thread in a stall says that it was woken
 * or runs, the thread has been waiting since the stall began. */
static void follow(Threads *threads, Thread *thread, const Evidence *record) {
    int64_t time_ns = (int64_t)record->time, window = (int64_t)record->window;
    Wait *wait = &thread->wait;

    if (TAKE_AS(thread->window, window) != window)
        *wait = (Wait){thread, .start_ns = window};

    switch (record->kind) {
    case EVIDENCE_ASLEEP:
    case EVIDENCE_PREEMPTED:
        *wait = (Wait){thread, .start_ns = time_ns,
                       .kind = record->kind == EVIDENCE_ASLEEP ? kind_of_wait(record) : WAIT_NONE};
        break;
    case EVIDENCE_STILL_ASLEEP:
        wait->kind = kind_of_wait(record);
        break;
    case EVIDENCE_WOKEN:
        wait->kind = kind_when_woken(record);
        wait->woken_ns = MAX(time_ns, wait->start_ns);
        wait->waker = record->other ? get_thread(threads, record->other) : NULL;
        break;
    case EVIDENCE_RUNS:
        if (!wait->woken_ns)
            *wait = (Wait){thread, NULL, wait->start_ns, wait->start_ns};
        end_wait(threads, thread, time_ns, current_stack(thread, record));
        break;
    default:
        break;
    }
}

static void need(Thread *thread, int64_t window, int64_t since_ns) {
    bool again = TAKE_AS(thread->needed_window, window) == window;

    thread->needed_ns = again ? MIN(thread->needed_ns, since_ns) : since_ns;
}

/* A thread may wait for another in a loop, with a timeout. Then each wait that timed out was also a
 * wait for the thread that ended the last one. */
static void join_timeouts(Threads *threads) {
    FOREACH_ARRAY (wait, threads->waits, threads->wait_count)
        wait->thread->next_wait = NULL;
    for (size_t i = threads->wait_count; i-- > 0;) {
        Wait *wait = &threads->waits[i];
        const Wait *next = wait->kind ? TAKE_AS(wait->thread->next_wait, wait) : NULL;

        if (next && wait->stack && wait->stack == next->stack &&
            (wait->kind == WAIT_SLEEP || wait->kind == WAIT_POLL))
            wait->waker = wait->waker ?: next->waker;
    }
}

/* Writes the waits of a stall that the presenting thread depended on. It goes backwards from that
 * thread to each waker. The record's value is the number of records that were dropped; if there are
 * any, the stall is left out. */
static void close_stall(Threads *threads, Thread *presenter, const Evidence *record) {
    int64_t window = (int64_t)record->window, end_ns = (int64_t)record->time;
    int64_t sampled_ns = end_ns - record->other * NS_PER_US;

    if (presenter->window == window && presenter->wait.kind) {
        presenter->wait.woken_ns = presenter->wait.woken_ns ?: end_ns;
        end_wait(threads, presenter, end_ns, presenter->stack);
    }

    join_timeouts(threads);
    need(presenter, window, window);
    for (size_t i = record->value ? 0 : threads->wait_count; i-- > 0;) {
        const Wait *wait = &threads->waits[i];
        const Thread *thread = wait->thread;

        if (wait->start_ns < window || wait->start_ns > sampled_ns ||
            thread->needed_window != window || wait->end_ns <= thread->needed_ns)
            continue;
        if (wait->waker)
            need(wait->waker, window, MAX(wait->start_ns, thread->needed_ns));
        outbox_add(threads->outbox, ROW(waits, .tid = thread->tid, .start_ns = wait->start_ns,
                                        .woken_ns = wait->woken_ns, .end_ns = wait->end_ns,
                                        .waker = wait->waker ? wait->waker->tid : 0,
                                        .stack = wait->stack, .kind = wait_kind_names[wait->kind]));
    }

    if (!record->value && sampled_ns > window)
        outbox_add(threads->outbox,
                   ROW(stalls, .start_ns = window, .end_ns = sampled_ns, .tid = presenter->tid));
    free(TAKE(threads->waits));
    threads->wait_count = 0;
}

/* Adds up a thread's CPU time. The first checkup only sets the baseline, because its times include
 * everything before the capture. */
static void take_usage(Threads *threads, Thread *thread, const Evidence *record) {
    int64_t cpu_ns = (int64_t)record->value - TAKE_AS(thread->cpu_ns, (int64_t)record->value);
    int64_t runnable_ns =
        (int64_t)record->window - TAKE_AS(thread->runnable_ns, (int64_t)record->window);

    if (!threads->checkup_ns || cpu_ns <= 0)
        return;
    if (cpu_ns + runnable_ns > threads->busy_ns) {
        threads->busiest = thread;
        threads->busy_ns = cpu_ns + runnable_ns;
    }
    thread->spent_ns += cpu_ns;
    list_thread(threads, thread);
}

static void end_checkup(Threads *threads, Thread *presenter, const Evidence *record) {
    int64_t time_ns = (int64_t)record->time;
    bool waiting = time_ns - TAKE_AS(presenter->seen_ns, 0) < SNAPSHOT_AGE_MAX_NS;

    stacks_learn_vulkan(threads->stacks, record->value, time_ns);
    if (threads->checkup_ns)
        outbox_add(threads->outbox,
                   ROW(checkups, .start_ns = threads->checkup_ns, .end_ns = time_ns,
                       .busiest = threads->busiest ? threads->busiest->tid : 0,
                       .busy_ns = threads->busy_ns, .stack = waiting ? presenter->seen_stack : 0,
                       .kind = waiting ? wait_kind_names[presenter->seen_kind] : NULL));
    threads->checkup_ns = time_ns;
    threads->busiest = NULL;
    threads->busy_ns = 0;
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

/* A fast disk answers before a snapshot has started, and the snapshot's own thread then keeps the
 * woken thread off its CPU. So a thread that is in a read counts as waiting even if it is
 * runnable. */
static bool is_found_waiting(const Evidence *record) {
    WaitKind kind = kind_of_wait(record);

    return record->kind == EVIDENCE_STILL_ASLEEP || (record->kind == EVIDENCE_STILL_RUNNABLE &&
                                                     (kind == WAIT_DISK || kind == WAIT_TRANSFER));
}

static void take_own_record(Threads *threads, Thread *thread, const Evidence *record, size_t size) {
    const StackEvidence *copy = size > STACK_HEAD_BYTES ? (const void *)record : NULL;
    int64_t stack = copy ? stacks_take(threads->stacks, copy, size) : 0;

    if ((copy && read_runtime_name(threads->stacks, thread, copy)) || !thread->listed ||
        memcmp(thread->name, record->name, THREAD_NAME_SIZE) != 0) {
        memcpy(thread->name, record->name, THREAD_NAME_SIZE);
        list_thread(threads, thread);
    }

    if (record->kind == EVIDENCE_USAGE) {
        take_usage(threads, thread, record);
    } else if (record->kind == EVIDENCE_SAMPLE) {
        take_sample(threads, thread, record, stack);
    } else {
        if (stack || record->same_stack) {
            thread->stack = stack ?: thread->stack;
            thread->switches = record->switches;
        }
        if (record->window)
            follow(threads, thread, record);
    }

    if (is_found_waiting(record)) {
        thread->seen_ns = (int64_t)record->time;
        thread->seen_kind = kind_of_wait(record);
        thread->seen_stack = current_stack(thread, record);
    }
    thread->major_faults = record->major_faults;
    thread->heard_ns = (int64_t)record->time;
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

void threads_finish(Threads *threads, int64_t now_ns) {
    Evidence end = threads->open_stall;

    end.time = now_ns;
    if (end.window && end.tid)
        close_stall(threads, get_thread(threads, end.tid), &end);
}

void threads_take(Threads *threads, const Evidence *record, size_t size) {
    Thread *thread = get_thread(threads, record->tid);
    char name[THREAD_NAME_SIZE + 1] = {};

    track_open_stall(&threads->open_stall, record);
    if (record->kind == EVIDENCE_RIVAL)
        outbox_add(threads->outbox, ROW(rivals, .time_ns = (int64_t)record->time,
                                        .name = memcpy(name, record->name, THREAD_NAME_SIZE)));
    else if (record->kind == EVIDENCE_WINDOW)
        close_stall(threads, thread, record);
    else if (record->kind == EVIDENCE_CHECKUP)
        end_checkup(threads, thread, record);
    else
        take_own_record(threads, thread, record, size);
}
