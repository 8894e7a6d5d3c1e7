/* SPDX-License-Identifier: MIT */
/* Weighs the segments of a critical path: which cause, function and stack took the most time. */
#pragma once

#include "agent/analysis/critical-path.h"

/* Less time than this has too few samples to show that it is spread over several functions. */
#define SPREAD_MIN_NS 8e6

/* This is a sorted slice of a critical path's segments, with their total time. */
typedef struct Segments {
    Segment *items;
    size_t count;
    double time_ns;
} Segments;

/* Sorts the segments of @path by the presenting thread's state, and then by cause and function. */
Segments segments_sort(CriticalPath *path);

Segments segments_in_state(Segments segments, ThreadState state);

/* Returns those whose chain ends in @cause, either in a waker or in the first thread. @segments
 * must be of one state. */
Segments segments_of_cause(Segments segments, Cause cause, bool in_waker);

/* Returns a segment with the heaviest stack of the heaviest function. There must be one. */
const Segment *segments_typical(Segments of_one_cause);

/* Returns the earliest of @segments, as many as it takes to cover @time_ns. This reorders them. */
Segments segments_earliest(Segments of_one_cause, double time_ns);

/* Returns the innermost part of @stack whose function accounts, with its callees, for @least_ns of
 * @segments, or 0 if none does. */
StackId segments_find_function(const CaptureEvidence *evidence, Segments segments, StackId stack,
                               double least_ns);
