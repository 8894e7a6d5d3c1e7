/* SPDX-License-Identifier: MIT */
/* Summarises one window or frame domain: the statistics of its per-frame figures, its freezes, its
 * hitches and how evenly it is paced. */
#pragma once

#include "agent/analysis/frames.h"
#include "agent/analysis/hitches.h"

typedef struct SurfaceSummary {
    const Series *series;
    FrameStats stats;                                  /* of the frames that count */
    double statistics[FRAME_FIGURE_COUNT][STATISTICS]; /* of each per-frame figure */
    size_t freezes; /* the number of freezes, the folded ones included */
    double frozen_ms;
    FrameStats without_freezes; /* set if there are freezes; its maximum ignores folded frames */
    Hitches hitches;
    double steady_part; /* the share of frames that take about the median time */
    double uneven_part; /* the share that are no stutter, but far longer than the frame before */
} SurfaceSummary;

int surface_summarise(SurfaceSummary *surface, const Capture *capture, const Series *series);
void surface_clear(SurfaceSummary *surface);
