/* SPDX-License-Identifier: MIT */
/* Summarises one window or frame domain: the statistics of its per-frame figures, its freezes, its
 * hitches and how evenly it is paced. */
#pragma once

#include "agent/analysis/frames.h"
#include "agent/analysis/hitches.h"

/* Of the frames that are known to have been displayed or dropped. The rate is NAN without any. */
typedef struct Displayed {
    size_t frames, dropped;
    double average_fps; /* at which those that count have reached the screen */
} Displayed;

typedef struct SurfaceSummary {
    const Series *series;
    FrameStats stats;                                  /* of the frames that count */
    double statistics[FRAME_FIGURE_COUNT][STATISTICS]; /* of each per-frame figure */
    size_t measured[FRAME_FIGURE_COUNT];               /* how many frames those statistics cover */
    const char *why_absent[FRAME_FIGURE_COUNT]; /* for each of those but the frame time, or NULL */
    const char *why_no_mode; /* or NULL if the present mode is known, or does not apply */
    Displayed displayed;
    size_t freezes; /* the number of freezes, the folded ones included */
    double frozen_ms;
    FrameStats without_freezes; /* set if there are freezes; its maximum ignores folded frames */
    Hitches hitches;
    double uneven_part; /* the share of frames that are no stutter, but far exceed the one before */
} SurfaceSummary;

/* Returns the time of all frames that count, the folded ones included. */
static inline double surface_timed_ms(const SurfaceSummary *surface) {
    return surface->stats.timed_ms + surface->series->folded.total / NS_PER_MS;
}

int surface_summarise(SurfaceSummary *surface, const Capture *capture, const Series *series);
void surface_clear(SurfaceSummary *surface);
