/* SPDX-License-Identifier: MIT */
/* A surface's frame times over time, thinned for drawing so that no spike is lost. */
#pragma once

#include "agent/analysis/frames.h"

/* The frames that end within one step of time. */
typedef struct CurveStep {
    size_t count; /* of those with a frame time; the rest is valid only if there are any */
    size_t worst; /* the index of the longest */
    double min_ms, mean_ms, max_ms;
} CurveStep;

/* The index of the first frame that ends at or after @time_ns, or the count. */
size_t curve_find(const Series *series, int64_t time_ns);

/* Divides the time from @from_ns up to @to_ns into @count steps. Frames that are true in @omitted,
 * which may be NULL, are left out. */
void curve_thin(const Series *series, const bool *omitted, int64_t from_ns, int64_t to_ns,
                CurveStep *steps, size_t count);
