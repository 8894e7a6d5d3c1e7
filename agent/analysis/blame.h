/* SPDX-License-Identifier: MIT */
/* Finds the cause of one late frame. The critical path says what held the frame up, and the frames
 * around it say how much of that is normal. A wrong cause is worse than none, so weak evidence
 * gives a Doubt instead. docs/stutters.md has the rules. */
#pragma once

#include "agent/analysis/critical-path.h"
#include "agent/capture/capture.h"

/* A Doubt says why a cause is unknown, or why it has no stack. */
typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_UNSEEN,  /* there is no evidence, or too little */
    DOUBT_MIXED,   /* no one thing took enough of the time */
    DOUBT_RUNNING, /* the thread ran, but that may have been compiling or reading */
} Doubt;

typedef struct Blame {
    Chain chain;         /* starts at the presenting thread */
    double share;        /* the cause's share of the lost time, from 0 to 1, or NAN */
    double seen_ms;      /* how much of the frame the evidence covers */
    FunctionId function; /* the function that names the end of the chain, or 0 */
    Doubt doubt;
    const char

        /* The rival is the program that had the CPU instead. It is NULL if unknown, and empty if
         * the program is not the user's. */
        *rival;
} Blame;

/* A Usual holds the typical times of the frames around a late one. */
typedef struct Usual {
    double frame_ns, cpu_ns, runnable_ns;
    bool has_times;    /* thread times were measured; otherwise cpu_ns is an upper bound */
    bool has_checkups; /* the capture's checkups are of this series' thread */
} Usual;

/* Finds the cause for the frame that @present ends, which must have a start. */
int blame_find(Blame *blame, const CaptureEvidence *evidence, const Present *present, Usual usual);
