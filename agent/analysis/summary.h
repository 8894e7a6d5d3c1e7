/* SPDX-License-Identifier: MIT */
/* Everything that a report says about a capture. What cannot be known is NAN. */
#pragma once

#include "agent/analysis/frames.h"

#define SUMMARY_NOTES_MAX 4

typedef struct SurfaceSummary {
    const Series *series;
    FrameStats stats;
} SurfaceSummary;

typedef struct Summary {
    const Capture *capture;
    double duration_s;
    double cpu_percent; /* of one core */
    double peak_memory_mb;
    double lost_events;
    SurfaceSummary *surfaces; /* the one with most frames first */
    size_t surface_count;
    Reason notes[SUMMARY_NOTES_MAX]; /* what the capture lacks, and why */
    size_t note_count;
} Summary;

/* Borrows @capture. */
int summary_compute(Summary *summary, const Capture *capture);
void summary_clear(Summary *summary);
