/* SPDX-License-Identifier: MIT */
/* Cuts a window's frames into stretches of about half a second, and adds up what is known of each:
 * its frame times and their rhythm, how busy the threads were, and where the presenting thread was
 * found. The verdict and the dips are both made from these, so that they follow a run whose pace
 * changes.
 *
 * The sums are of the ordinary frames, which are those that count and are not lone stutters. */
#pragma once

#include "agent/analysis/surface.h"
#include "agent/capture/software.h"

/* How busy one thread was, in parts of the time. The tid is 0 if that is not known. */
typedef struct ThreadLoad {
    uint32_t tid;
    double running, runnable;
} ThreadLoad;

/* Frames that take about the stretch's mean time are steady. The other counts are among those. */
typedef struct Rhythm {
    double steady, steady_ms;
    double exact, exact_ms; /* as long as the frame before, to half a percent */
    double in_step;         /* displayed one frame time after the frame before */
    double tried, drifting; /* see count_drift() */
} Rhythm;

/* Findings count the moments at which the presenting thread was looked at. */
typedef struct Findings {
    double checkups;
    double blocked[CAUSE_COUNT]; /* the checkups that found it waiting, by cause */
    double for_thread;           /* those of them in which it waited on a futex */
    double for_compositor;       /* those in which it waited for a frame callback */
    double running[CAUSE_COUNT]; /* its stacks while it ran; it may have been spinning */
} Findings;

typedef struct Stretch {
    Span span;
    size_t first, end; /* its frames, including those that are not ordinary */
    double frames, time_ms;
    double cpu_ms, runnable_ms; /* of the presenting thread; 0 if they were not measured */
    double gpu_frames, gpu_ms;  /* of the frames that have a GPU time */
    Rhythm rhythm;
    Findings findings;
    ThreadLoad busiest; /* of the threads that the sums above do not cover */
} Stretch;

typedef struct Stretches {
    const Capture *capture;
    const Series *series;
    double *frame_ms; /* the time of each ordinary frame, and NAN for the others */
    Stretch *items;   /* in time order; each has an ordinary frame */
    size_t count;
} Stretches;

/* @surface may be NULL. Clear the result even if this fails. */
int stretches_cut(Stretches *stretches, const Capture *capture, const SurfaceSummary *surface);
void stretches_clear(Stretches *stretches);

/* Adds the ordinary frames from @first up to @end to the sums of times in @stretch. */
void stretch_add_frames(Stretch *stretch, const Stretches *stretches, size_t first, size_t end);

void findings_add(Findings *sum, const Findings *more);
void rhythm_add(Rhythm *sum, const Rhythm *more);

/* Returns the cause that has the most of @counts, if those are at least @least, or else
 * CAUSE_UNKNOWN. CAUSE_CPU is passed over. */
Cause findings_most(const double counts[CAUSE_COUNT], double least);
double findings_total(const double counts[CAUSE_COUNT]);

static inline double stretch_frame_ms(const Stretch *stretch) {
    return stretch->time_ms / stretch->frames;
}

static inline double load_demand(ThreadLoad load) {
    return load.running + load.runnable;
}

ThreadLoad stretch_presenter(const Stretch *stretch, const Stretches *stretches);

static inline int64_t stretch_middle_ns(const Stretch *stretch) {
    return stretch->span.start_ns + (stretch->span.end_ns - stretch->span.start_ns) / 2;
}

static inline ReadingPoints points_of(const ReadingSeries *series) {
    return series ? (ReadingPoints){series->points, series->count} : (ReadingPoints){};
}
