/* SPDX-License-Identifier: MIT */
/* The frames of a surface that stand out: stutters, and pauses. docs/stutters.md has the rules. */
#pragma once

#include "agent/analysis/blame.h"
#include "agent/analysis/frames.h"

/* Whether a frame is one rests on fewer frames to either side of it. */
#define HITCH_CONTEXT_FRAMES 100

typedef struct Hitch {
    Span span;
    const Series *series;
    size_t frame, frame_count; /* the first, and how many; only a pause has several */
    FrameFate fate;            /* FRAME_COUNTS for a stutter, or the fate that makes it a pause */
    double duration_ms, lost_ms;
    Blame blame;

} Hitch;

static inline bool hitch_is_stutter(const Hitch *hitch) {
    return !frame_fate_is_pause(hitch->fate);
}

/* Gives the activity at the end of the hitch's chain of waits, which is its cause. */
static inline const Deed *hitch_culprit(const Hitch *hitch) {
    return chain_end(&hitch->blame.chain);
}

static inline size_t hitch_number(const Hitch *hitch) {
    return hitch->series->skipped + hitch->frame;
}

typedef struct Hitches {
    Hitch *items; /* in order */
    size_t count;
} Hitches;

/* @frame_ms is from counted_times_ms(), and has the median @median_ms. The caller frees the items,
 * also after a failure. */
int hitches_find(Hitches *hitches, const Capture *capture, const Series *series,
                 const double *frame_ms, double median_ms);

/* The one that @time_ns lies in, or NULL. Among frames that overlap, it may be missed. */
const Hitch *hitches_at(const Hitches *hitches, int64_t time_ns);
const Hitch *hitches_of_frame(const Hitches *hitches, size_t frame);

/* Whether a frame of @frame_ms would be a stutter beside one of @other_ms. */
bool frame_stands_out(double frame_ms, double other_ms);
