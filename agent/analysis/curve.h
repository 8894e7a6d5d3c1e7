/* SPDX-License-Identifier: MIT */
/* A surface's frame times over time, thinned for drawing so that no spike is lost. */
#pragma once

#include "agent/capture/capture.h"

typedef struct Curve {
    const Present *presents; /* borrowed from the series */
    double *frame_ms;        /* see frame_times_ms() */
    size_t count, skipped;   /* as the series has them */
} Curve;

/* The frames that end within one step of time. */
typedef struct CurveStep {
    size_t count; /* of those with a frame time; the rest is valid only if there are any */
    size_t worst; /* the index of the longest */
    double min_ms, mean_ms, max_ms;
} CurveStep;

int curve_init(Curve *curve, const Capture *capture, const Series *series);
void curve_clear(Curve *curve);

/* The index of the first frame that ends at or after @time_ns, or the count. */
size_t curve_find(const Curve *curve, int64_t time_ns);

/* Divides the time from @from_ns up to @to_ns into @count steps. */
void curve_thin(const Curve *curve, int64_t from_ns, int64_t to_ns, CurveStep *steps, size_t count);
