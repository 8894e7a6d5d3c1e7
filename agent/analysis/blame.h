/* SPDX-License-Identifier: MIT */
/* Divides the time that one late frame lost among its causes. Each frame has its thread's exact
 * times of running, of waiting for a CPU and of being blocked, so what each of those has beyond a
 * usual frame is known. The critical path then says what the thread did in that state, and where.
 * A wrong cause is worse than none, so time without enough evidence stays unknown.
 * docs/stutters.md has the rules. */
#pragma once

#include "agent/analysis/usual.h"
#include "agent/capture/capture.h"

/* A Doubt says why a cause has no function. */
typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_UNSEEN,   /* there is no evidence, or too little */
    DOUBT_INFERRED, /* the wait was not seen, but other frames show what the thread waits for */
    DOUBT_SPREAD,   /* no one function took enough of the time */
} Doubt;

typedef struct Blame {
    /* Each of these divides the lost time, and adds up to 1. In the presenting thread's own shares,
     * all waiting for other threads is CAUSE_LOCK. The others go by what those threads did. */
    double own_shares[CAUSE_COUNT], shares[CAUSE_COUNT];

    Chain chain;         /* starts at the presenting thread, with the largest of its own shares */
    FunctionId function; /* the function that names the end of the chain, or 0 */
    Doubt doubt;
    double seen_ms; /* how much of the frame the stacks cover */

    /* The rival is the program that had the CPU instead. It is NULL if unknown, and empty if the
     * program is not the user's. */
    const char *rival;
} Blame;

/* Finds the causes for the frame that @present ends, which must have a start. */
int blame_find(Blame *blame, const Capture *capture, const Present *present, Usual usual);

/* Lists the causes that have a share of at least @least, the largest first. Returns how
 * many there are. */
size_t shares_rank(const double shares[CAUSE_COUNT], double least, Cause causes[CAUSE_COUNT]);
