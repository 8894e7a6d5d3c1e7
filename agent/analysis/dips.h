/* SPDX-License-Identifier: MIT */
/* A dip is a time of seconds in which a window ran clearly below its usual rate. It is an event
 * like a stutter, with a lost time and a cause, and no time is lost to both. docs/pace.md has the
 * rules. */
#pragma once

#include "agent/analysis/surface.h"

typedef struct Stretches Stretches;

/* A dip's cause is a stutter's Cause, or one of these, which only readings can show. */
typedef enum DipCause {
    DIP_GPU = CAUSE_COUNT,
    DIP_CPU_CLOCK,
    DIP_GPU_CLOCK,
    DIP_MEMORY,
    DIP_CAUSE_COUNT,
} DipCause;

typedef struct Dip {
    Span span;
    double lost_ms;
    double frame_ms, usual_ms; /* the mean frame time in the dip, and around it */
    unsigned cause;            /* a Cause or a DipCause */
    uint32_t tid;              /* the thread that the cause is about, or 0 */
    StackId stack;             /* where that thread was, or 0 */
    FunctionId function;       /* the function that names the stack, or 0 */

    /* The rival is the program that had the CPU instead. It is NULL if unknown, and empty if the
     * program is not the user's. */
    const char *rival;

    /* The measure that shows the cause, usually and in the dip, or NAN. It is a clock in MHz, a
     * pressure in percent, or else milliseconds in each frame. */
    double usual_value, value;
} Dip;

typedef struct Dips {
    Dip *items; /* in time order */
    size_t count;
    double lost_ms;
    double slowest_ms; /* the longest frame time that held for a second, in a dip or not; or 0 */
    bool has_absorbed; /* stutters were removed from some surface */
    size_t absorbed[CAUSE_COUNT]; /* how many were removed from the first, by their cause */
} Dips;

/* @stretches are cut from the first of @surfaces. The stutters that are only the ordinary frames of
 * a dip are removed from the surfaces. The caller frees the items, also after a failure. */
int dips_find(Dips *dips, const Stretches *stretches, SurfaceSummary *surfaces, size_t count);
