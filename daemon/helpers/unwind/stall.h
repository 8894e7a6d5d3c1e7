/* SPDX-License-Identifier: MIT */
/* Collects what the threads do during one stall, and at its end writes the waits that the late
 * frame depended on.
 *
 * Linux reports the waits of a thread that sleeps, and who wakes it. It knows nothing of a thread
 * that waits by spinning, so such waits are inferred: a spin is a stretch in which a thread keeps
 * showing signs of spinning, and its waker is the thread that worked until the spin ended. */
#pragma once

#include "daemon/common/clock.h"
#include "daemon/protocol/outbox.h"
#include "include/capture-format.h"
#include "include/evidence.h"

#define SAMPLE_PERIOD_NS (NS_PER_S / SAMPLES_PER_S)

typedef struct Timeline Timeline;

typedef struct Wait {
    int64_t end_ns, start_ns, woken_ns, stack;
    Timeline *thread, *waker;
    WaitKind kind;
    size_t spin; /* one more than the index of the spin that it is a part of, or 0 */
} Wait;

/* A Spin that has no signs is none. It ended between last_ns and next_ns. */
typedef struct Spin {
    Timeline *thread, *waker;
    int64_t start_ns, last_ns, next_ns;
    size_t first_wait, first_moment; /* how many of each the stall had when it began */
    unsigned signs, clock_signs, misses, latest_misses;
    int64_t stack, stack_votes;
} Spin;

/* A Timeline is what is known of one thread in the latest stall that it was seen in. */
struct Timeline {
    uint32_t tid;
    int64_t window;    /* the start of that stall */
    Wait wait;         /* its current wait, if start_ns is set */
    int64_t busy_ns;   /* since when it has been known to be on its CPU without spinning */
    int64_t needed_ns; /* the frame waited for it from then on, if this is set */
    Spin spin;

    const Wait *next_wait; /* its following wait; only join_timeouts() uses this */

    /* Only find_waker() uses these, to sum up what the thread did during a spin of another. */
    struct {
        const Spin *during;
        int64_t worked_ns, rests;
        bool is_resting;
    } tally;
};

/* A Moment says that a thread has worked for this long, or with 0 that it has stopped working. */
typedef struct Moment {
    int64_t time_ns, worked_ns;
    Timeline *thread;
} Moment;

typedef struct Stall {
    int64_t window; /* its start, or 0 if none is open */
    Timeline **threads;
    Wait *waits;
    Spin *spins;
    Moment *moments;
    size_t thread_count, wait_count, spin_count, moment_count;
} Stall;

/* What the unwinder has made of one record. */
typedef struct Observation {
    const Evidence *record;
    int64_t stack;   /* or 0 */
    WaitKind shows;  /* what the stack shows: a sign of spinning, WAIT_COMPOSITOR or WAIT_NONE */
    Timeline *waker; /* or NULL */
} Observation;

/* Takes a sample or a scheduler event of @thread in the stall that began at @window. */
void stall_take(Stall *stall, int64_t window, Timeline *thread, Observation seen);

/* Notes that the frame of @thread is late in the stall that began at @window. */
void stall_add_presenter(Stall *stall, int64_t window, Timeline *thread);

/* Writes the stall's rows. @seen is its EVIDENCE_WINDOW, with the last stack of @presenter. */
void stall_close(Stall *stall, Timeline *presenter, Observation seen, Outbox *outbox);
