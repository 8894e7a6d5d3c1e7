/* SPDX-License-Identifier: MIT */
/* Divides the time that one late frame lost among its causes. Each frame has its thread's exact
 * times of running, of waiting for a CPU and of being blocked, so what each of those has beyond a
 * usual frame is known. The critical path then says what the thread did in that state, and where.
 * A wrong cause is worse than none, so time without enough evidence stays unknown.
 * docs/stutters.md has the rules. */
#pragma once

#include "agent/analysis/critical-path.h"
#include "agent/capture/capture.h"

/* A Doubt says why a cause has no function. */
typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_UNSEEN, /* there is no evidence, or too little */
    DOUBT_SPREAD, /* no one function took enough of the time */
} Doubt;

typedef struct Blame {
    double shares[CAUSE_COUNT]; /* of the lost time; they add up to 1 */
    Chain chain;         /* starts at the presenting thread, and ends in the largest share's cause */
    FunctionId function; /* the function that names the end of the chain, or 0 */
    Doubt doubt;
    double seen_ms; /* how much of the frame the stacks cover */

    /* The rival is the program that had the CPU instead. It is NULL if unknown, and empty if the
     * program is not the user's. */
    const char *rival;
} Blame;

/* A Usual holds the typical times of the frames around a late one. */
typedef struct Usual {
    double frame_ns, cpu_ns, runnable_ns;
    bool has_checkups; /* the capture's checkups are of this series' thread */
} Usual;

/* Finds the causes for the frame that @present ends, which must have a start. */
int blame_find(Blame *blame, const Capture *capture, const Present *present, Usual usual);

/* Lists the causes that have at least @least of the lost time, the largest share first. Returns how
 * many there are. */
size_t blame_rank(const Blame *blame, double least, Cause causes[CAUSE_COUNT]);
