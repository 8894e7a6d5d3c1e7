/* SPDX-License-Identifier: MIT */
/* Says what an ordinary frame spends its time on. The frames around a late one give the amounts of
 * running and waiting, and the checkups around it show where the thread waits. */
#pragma once

#include "agent/analysis/critical-path.h"

/* A Usual holds the typical times of the frames around a late one. */
typedef struct Usual {
    double frame_ns, cpu_ns, runnable_ns; /* the CPU time is 0 if it was not counted */
    bool has_checkups;                    /* the capture's checkups are of this series' thread */
} Usual;

/* Without counts, this gives the whole frame as an upper bound. */
double usual_in_state(Usual usual, ThreadState state);

/* Returns an upper bound on the time that a usual frame spends on the same thing as @segment. */
double usual_part_ns(Usual usual, const CaptureEvidence *evidence, const Segment *segment);

/* Tells whether the usual frames around @time_ns wait for the driver, and for hardly anything
 * else. */
bool usual_wait_is_for_driver(Usual usual, const CaptureEvidence *evidence, int64_t time_ns);
