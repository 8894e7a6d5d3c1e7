/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/stall.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/names.h"
#include "daemon/common/sorted.h"
#include "daemon/helpers/unwind/spins.h"
#include "daemon/helpers/unwind/wait-kinds.h"

static void clear(Stall *stall) {
    FOREACH_ARRAY (thread, stall->threads, stall->thread_count)
        **thread = (Timeline){(*thread)->tid};
    free(stall->threads);
    free(stall->waits);
    free(stall->spins);
    free(stall->moments);
    *stall = (Stall){};
}

/* Adds @thread to the stall that began at @window, and returns whether it is new there. */
static bool enter(Stall *stall, int64_t window, Timeline *thread) {
    if (stall->window != window)
        clear(stall);
    stall->window = window;
    if (thread->window == window)
        return false;
    *thread = (Timeline){thread->tid, window, .busy_ns = window};
    *(Timeline **)must(ARRAY_APPEND(stall->threads, stall->thread_count)) = thread;
    return true;
}

static void add_moment(Stall *stall, Timeline *thread, int64_t time_ns, int64_t worked_ns) {
    *(Moment *)must(ARRAY_APPEND(stall->moments, stall->moment_count)) =
        (Moment){time_ns, worked_ns, thread};
}

/* A thread that waits for a disk or a CPU is still at its work. */
static void end_wait(Stall *stall, Timeline *thread, Observation seen) {
    Wait wait = TAKE_AS(thread->wait, (Wait){});

    wait.thread = thread;
    wait.end_ns = thread->busy_ns = (int64_t)seen.record->time;
    wait.stack = seen.stack;
    if (seen.shows == WAIT_COMPOSITOR && wait.kind && !wait.waker)
        wait.kind = WAIT_COMPOSITOR;
    if (!wait.start_ns || wait.end_ns <= wait.start_ns)
        return;
    *(Wait *)must(ARRAY_APPEND(stall->waits, stall->wait_count)) = wait;

    int64_t worked_ns = wait.end_ns - (wait.kind == WAIT_DISK ? wait.start_ns : wait.woken_ns);
    if (worked_ns > 0 && seen.shows != WAIT_SPIN)
        add_moment(stall, thread, wait.end_ns, worked_ns);
}

/* If the first scheduler event of a thread in a stall says that it was woken or runs, the thread
 * has been waiting since the stall began. */
void stall_take(Stall *stall, int64_t window, Timeline *thread, Observation seen) {
    const Evidence *record = seen.record;
    int64_t time_ns = (int64_t)record->time;
    Wait *wait = &thread->wait;

    /* A record can reach the ring after the first of the next stall. */
    if (window < stall->window)
        return;
    if (enter(stall, window, thread) && record->kind != EVIDENCE_SAMPLE)
        *wait = (Wait){.start_ns = window};

    switch (record->kind) {
    case EVIDENCE_SAMPLE:
        spins_take(stall, thread, seen);
        add_moment(stall, thread, time_ns, seen.shows == WAIT_SPIN ? 0 : SAMPLE_PERIOD_NS);
        break;
    case EVIDENCE_PREEMPTED:
        if (seen.stack || seen.shows)
            spins_take(stall, thread, seen);
        *wait = (Wait){.start_ns = time_ns};
        break;
    case EVIDENCE_ASLEEP:
        spins_end(stall, thread, time_ns);
        *wait = (Wait){.start_ns = time_ns, .kind = kind_of_wait(record)};
        if (wait->kind != WAIT_DISK)
            add_moment(stall, thread, time_ns, 0);
        break;
    case EVIDENCE_STILL_ASLEEP:
        wait->kind = kind_of_wait(record);
        break;
    case EVIDENCE_WOKEN:
        wait->kind = kind_when_woken(record);
        wait->woken_ns = MAX(time_ns, wait->start_ns);
        wait->waker = seen.waker;
        break;
    case EVIDENCE_RUNS:
        if (!wait->woken_ns)
            *wait = (Wait){.start_ns = wait->start_ns, .woken_ns = wait->start_ns};
        end_wait(stall, thread, seen);
        break;
    default:
        break;
    }
}

void stall_add_presenter(Stall *stall, int64_t window, Timeline *thread) {
    if (enter(stall, window, thread))
        thread->wait = (Wait){.start_ns = window};
    thread->needed_ns = window;
}

/* A thread may wait for another in a loop, with a timeout. Then each wait that timed out was also a
 * wait for the thread that ended the last one. */
static void join_timeouts(Stall *stall) {
    for (size_t i = stall->wait_count; i-- > 0;) {
        Wait *wait = &stall->waits[i];
        const Wait *next = wait->kind ? TAKE_AS(wait->thread->next_wait, wait) : NULL;

        if (next && wait->stack && wait->stack == next->stack &&
            (wait->kind == WAIT_SLEEP || wait->kind == WAIT_POLL))
            wait->waker = wait->waker ?: next->waker;
    }
}

/* Writes the waits that the late threads depended on. It goes backwards from those threads to each
 * waker. */
static void write_waits(Stall *stall, int64_t sampled_ns, Outbox *outbox) {
    for (size_t i = stall->wait_count; i-- > 0;) {
        const Wait *wait = &stall->waits[i];
        int64_t needed_ns = wait->thread->needed_ns, since_ns = MAX(wait->start_ns, needed_ns);

        if (wait->start_ns < stall->window || wait->start_ns > sampled_ns || !needed_ns ||
            wait->end_ns <= needed_ns)
            continue;
        if (wait->waker) {
            enter(stall, stall->window, wait->waker);
            wait->waker->needed_ns = MIN(wait->waker->needed_ns ?: since_ns, since_ns);
        }
        outbox_add(outbox, ROW(waits, .tid = wait->thread->tid, .start_ns = wait->start_ns,
                               .woken_ns = wait->woken_ns, .end_ns = wait->end_ns,
                               .waker = wait->waker ? wait->waker->tid : 0, .stack = wait->stack,
                               .kind = wait_kind_names[wait->kind]));
    }
}

/* The record's value is the number of records that were dropped. If there are any, the stall is
 * left out. */
void stall_close(Stall *stall, Timeline *presenter, Observation seen, Outbox *outbox) {
    const Evidence *record = seen.record;
    int64_t end_ns = (int64_t)record->time, sampled_ns = end_ns - record->other * NS_PER_US;

    stall_add_presenter(stall, (int64_t)record->window, presenter);
    if (presenter->wait.kind) {
        presenter->wait.woken_ns = presenter->wait.woken_ns ?: end_ns;
        end_wait(stall, presenter, seen);
    }
    if (!record->value && sampled_ns > stall->window) {
        FOREACH_ARRAY (thread, stall->threads, stall->thread_count)
            spins_end(stall, *thread, end_ns);
        spins_find_wakers(stall, sampled_ns);
        SORTED_SORT(stall->waits, stall->wait_count);
        join_timeouts(stall);
        write_waits(stall, sampled_ns, outbox);
        outbox_add(outbox, ROW(stalls, .start_ns = stall->window, .end_ns = sampled_ns,
                               .tid = record->tid));
    }
    clear(stall);
}
