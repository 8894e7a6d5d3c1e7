/* SPDX-License-Identifier: MIT */
/* All figures of one surface or frame domain. */
#pragma once

#include "agent/analysis/frames.h"
#include "agent/analysis/hitches.h"

typedef struct SurfaceSummary {
    const Series *series;
    FrameStats stats;                                  /* of the frames that count */
    double statistics[FRAME_FIGURE_COUNT][STATISTICS]; /* of each per-frame figure */
    size_t freezes;                                    /* among those, the folded ones too */
    double frozen_ms;
    FrameStats without_freezes; /* if there are any; its maximum is that of the detail */
    Hitches hitches;
    double steady_part; /* of the frames, those that take about the median */
    double uneven_part; /* those that are no stutter, but far longer than the one before */
} SurfaceSummary;

int surface_summarise(SurfaceSummary *surface, const Capture *capture, const Series *series);
void surface_clear(SurfaceSummary *surface);
