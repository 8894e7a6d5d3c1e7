/* SPDX-License-Identifier: MIT */
/* Finds the hitches of a surface, each with its cause. A hitch is either a stutter, which is a
 * frame that stands out from its neighbours, or a pause, which is a run of frames that the rule in
 * frame-rule.h leaves out of the figures. docs/stutters.md has the rules. */
#pragma once

#include <math.h>

#include "agent/analysis/blame.h"
#include "agent/analysis/frames.h"

/* Whether a frame is a stutter depends on fewer than this many frames on each side of it. */
#define HITCH_CONTEXT_FRAMES 100

typedef struct Hitch {
    Span span;
    const Series *series;
    size_t frame, frame_count; /* the first frame, and how many; only a pause has several */
    FrameFate fate;            /* FRAME_COUNTS for a stutter, or the fate that makes it a pause */
    double duration_ms, lost_ms;
    Blame blame;
} Hitch;

static inline bool hitch_is_stutter(const Hitch *hitch) {
    return !frame_fate_is_pause(hitch->fate);
}

/* Returns the last link of the hitch's chain of waits, which has its cause. */
static inline const ChainLink *hitch_culprit(const Hitch *hitch) {
    return chain_end(&hitch->blame.chain);
}

/* A wait of no known kind has no cause, but its stack is an answer too. */
static inline bool hitch_is_explained(const Hitch *hitch) {
    return hitch_culprit(hitch)->cause || hitch_culprit(hitch)->stack;
}

/* Returns the culprit's share of the lost time, or NAN if there is no culprit. */
static inline double hitch_share(const Hitch *hitch) {
    return hitch_is_explained(hitch) ? hitch->blame.shares[hitch_culprit(hitch)->cause] : NAN;
}

static inline size_t hitch_number(const Hitch *hitch) {
    return hitch->series->skipped + hitch->frame;
}

typedef struct Hitches {
    Hitch *items; /* in time order */
    size_t count;
} Hitches;

/* @frame_ms comes from counted_values(), and @median_ms is its median. The caller frees the items,
 * also after a failure. */
int hitches_find(Hitches *hitches, const Capture *capture, const Series *series,
                 const double *frame_ms, double median_ms);

/* Returns the hitch that @time_ns lies in, or NULL. It may miss one among frames that overlap. */
const Hitch *hitches_at(const Hitches *hitches, int64_t time_ns);
const Hitch *hitches_of_frame(const Hitches *hitches, size_t frame);

/* Tells whether a frame of @frame_ms would be a stutter beside one of @other_ms. */
bool frame_stands_out(double frame_ms, double other_ms);
