/* SPDX-License-Identifier: MIT */
#include "agent/analysis/usual.h"

#include <math.h>

#include "agent/analysis/stack.h"

/* The usual frame is estimated from this many checkups around the late one, and needs at least
 * CHECKUPS_MIN. */
#define CHECKUPS_AROUND 32
#define CHECKUPS_MIN 4

/* The driver must have at least this many of the waits that those checkups found, and this share.
 * A frame limiter does not sleep in a late frame, so a sleep weighs less than other waits. */
#define DRIVER_WAITS_MIN 2
#define DRIVER_SHARE_MIN 0.75
#define SLEEP_WEIGHT 0.1

typedef struct Checkups {
    const Checkup *items;
    size_t count;
} Checkups;

static Checkups checkups_around(Usual usual, const CaptureEvidence *evidence, int64_t time_ns) {
    size_t total = evidence->checkup_count, count = MIN(total, CHECKUPS_AROUND);
    size_t middle = SORTED_FIND(evidence->checkups, total, time_ns);

    if (!usual.has_checkups || count < CHECKUPS_MIN)
        return (Checkups){};
    return (Checkups){&evidence->checkups[MIN(middle - MIN(middle, count / 2), total - count)],
                      count};
}

double usual_in_state(Usual usual, ThreadState state) {
    if (!usual.cpu_ns)
        return usual.frame_ns;
    return state == THREAD_RUNNING    ? usual.cpu_ns
           : state == THREAD_RUNNABLE ? usual.runnable_ns
                                      : fmax(usual.frame_ns - usual.cpu_ns - usual.runnable_ns, 0);
}

/* Checkups tell how often the presenting thread waits in a function, and how busy the busiest
 * thread is. This returns the part of a frame that they allow for @segment. */
static double part_by_checkups(Usual usual, const CaptureEvidence *evidence,
                               const Segment *segment) {
    Checkups checkups = checkups_around(usual, evidence, segment->start_ns);
    bool is_work = chain_end(&segment->chain)->cause == CAUSE_CPU;
    double busy = 0, found = 1; /* starts at 1 to allow for sampling error */

    if (!checkups.count || is_work == (segment->chain.length == 1))
        return 1;
    FOREACH_ARRAY (checkup, checkups.items, checkups.count) {
        busy += (double)checkup->busy_ns / fmax((double)(checkup->end_ns - checkup->start_ns), 1);
        found += stack_named_call(evidence, checkup->stack)->function == segment->function;
    }
    return (is_work ? busy : 2 * found) / (double)checkups.count;
}

double usual_part_ns(Usual usual, const CaptureEvidence *evidence, const Segment *segment) {
    Cause cause = chain_end(&segment->chain)->cause;

    if (cause == CAUSE_COMPILE || cause == CAUSE_IO || cause == CAUSE_GC)
        return 0;
    if (cause == CAUSE_SCHEDULING)
        return segment->state == THREAD_RUNNABLE ? usual.runnable_ns : 0;
    return fmin(usual_in_state(usual, segment->state),
                usual.frame_ns * part_by_checkups(usual, evidence, segment));
}

bool usual_wait_is_for_driver(Usual usual, const CaptureEvidence *evidence, int64_t time_ns) {
    Checkups checkups = checkups_around(usual, evidence, time_ns);
    double waits = 0, for_driver = 0;

    FOREACH_ARRAY (checkup, checkups.items, checkups.count) {
        Cause cause = link_of_checkup(evidence, checkup).cause;

        if (checkup->kind && cause != CAUSE_SCHEDULING && cause != CAUSE_CPU)
            waits += cause == CAUSE_SLEEP ? SLEEP_WEIGHT : 1;
        for_driver += cause == CAUSE_PRESENT;
    }
    return for_driver >= fmax(DRIVER_WAITS_MIN, waits * DRIVER_SHARE_MIN);
}
