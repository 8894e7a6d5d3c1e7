/* SPDX-License-Identifier: MIT */
/* Thins a surface's frame times for drawing. Time is divided into steps, such as pixels, and each
 * step keeps its shortest, mean and longest frame, so that no spike is lost. */
#pragma once

#include "agent/analysis/frames.h"

/* A step summarises the frames that end within it. */
typedef struct CurveStep {
    size_t first, end; /* the indices of all its frames, from the one up to the other */
    size_t count;      /* the timed frames; the members below are valid only if there are any */
    size_t worst;      /* the index of the longest frame */
    double min_ms, mean_ms, max_ms;
} CurveStep;

/* Returns the index of the first frame that ends at or after @time_ns, or the number of frames. */
size_t curve_find(const Series *series, int64_t time_ns);

/* Divides the time from @from_ns up to @to_ns into @count steps. Frames that are true in @omitted,
 * which may be NULL, are left out. */
void curve_thin(const Series *series, const bool *omitted, int64_t from_ns, int64_t to_ns,
                CurveStep *steps, size_t count);
