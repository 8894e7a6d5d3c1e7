/* SPDX-License-Identifier: MIT */
/* The cause of one late frame. docs/stutters.md has the rules. */
#pragma once

#include "agent/analysis/trail.h"
#include "agent/capture/capture.h"

/* Why a cause is unknown, or known without a stack. */
typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_UNSEEN,  /* there is no evidence, or too little */
    DOUBT_MIXED,   /* no one thing took enough of the time */
    DOUBT_RUNNING, /* the thread ran, but that may have been compiling or reading */
} Doubt;

typedef struct Blame {
    Chain chain;         /* from the presenting thread on */
    double share;        /* of the lost time, from 0 to 1, or NAN */
    double seen_ms;      /* the part of the frame that the share is taken from */
    FunctionId function; /* the function that names the end of the chain, or 0 */
    Doubt doubt;
    const char
        *rival; /* what ran instead: NULL if that is not known, and empty if not the user's */
} Blame;

/* What the frames around it take. */
typedef struct Usual {
    double frame_ns, cpu_ns, runnable_ns;
    bool has_times;    /* of their threads; else cpu_ns is the most that it can be */
    bool has_checkups; /* those are of the thread that presents */
} Usual;

/* For the frame that @present ends. It must have a start. */
int blame_find(Blame *blame, const CaptureEvidence *evidence, const Present *present, Usual usual);
