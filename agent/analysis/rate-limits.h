/* SPDX-License-Identifier: MIT */
/* Finds what limited the frame rate in each stretch of a run. The exact times of the frames say
 * whether a thread was busy, their rhythm says whether a clock held them, and the checkups say
 * where the presenting thread waited. docs/pace.md has the rules. */
#pragma once

#include "agent/analysis/stretches.h"
#include "agent/analysis/verdict.h"

typedef struct StretchLimit {
    Limit limit;
    double period_ms;  /* the time of a steady frame */
    ThreadLoad thread; /* the busiest that the frames depend on */
    bool spins;        /* that thread is busy only because it waits by running */
} StretchLimit;

/* Returns the limit of each stretch for the caller to free, or NULL if memory runs out.
 * @cpu_percent is that of the whole process, or NAN. */
StretchLimit *limits_find(const Stretches *stretches, double cpu_percent);
