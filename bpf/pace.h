/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Estimates the pace of a series of frames, and from that when a frame is overdue.
 *
 * A report calls a frame a stutter by comparing it with a percentile of its neighbours. A probe has
 * no time to sort, so it estimates each percentile by moving it a small step towards each frame.
 * One long frame therefore barely changes the pace. After a whole block of faster or slower frames,
 * the estimates jump to those.
 *
 * This file uses nothing of BPF, so that a unit test can include it.
 */
#pragma once

#include <stdbool.h>

#include "include/evidence.h"

#define MS 1000000LL

/* A program's first frames are often long, so they form shorter blocks. */
#define PACE_BLOCK_FRAMES 8
#define PACE_FIRST_BLOCK_FRAMES 2

/* A step is this part of the estimate. */
#define PACE_STEP_PARTS 64

/*
 * Frame generation presents several frames at once. Presents that follow each other this closely
 * count as one, so that the pace is that of the bursts.
 */
#define BURST_GAP_NS (2 * MS)
#define BURST_FOLLOWERS_MAX 7

/*
 * The long-term frame time starts from the median after SETTLING_FRAMES. It then follows a rising
 * median within about SETTLE_UP_NS, and a falling one sooner.
 */
#define SETTLING_FRAMES 32
#define SETTLE_UP_NS (8000 * MS)
#define SETTLE_DOWN_NS (2000 * MS)

/* A stutter is at least this much longer than its neighbours. */
#define STUTTER_MARGIN_NS (5 * MS)

/*
 * No frame is overdue before this. It limits how often the timer fires, which is most of what a
 * smooth program pays.
 */
#define DEADLINE_MIN_NS (9 * MS)

static inline __s64 least(__s64 a, __s64 b) {
    return a < b ? a : b;
}

static inline __s64 most(__s64 a, __s64 b) {
    return a > b ? a : b;
}

/* BPF cannot divide signed numbers. */
static inline __s64 part_of(__s64 time, __u64 parts) {
    return (__s64)((__u64)time / parts);
}

/* Moves @estimate towards @frame. It comes to rest where it falls @odds times as often as it rises.
 */
static inline __s64 step_towards(__s64 estimate, __s64 frame, int odds) {
    __s64 step = part_of(estimate, PACE_STEP_PARTS);

    return frame > estimate ? least(estimate + odds * step, frame) : most(estimate - step, frame);
}

static inline void pace_end_block(FramePace *pace) {
    pace->usual = least(most(pace->usual, pace->shortest), pace->longest);
    pace->median = least(most(pace->median, pace->shortest), pace->longest);

    __s64 block = pace->median * PACE_BLOCK_FRAMES;
    if (pace->frames <= SETTLING_FRAMES)
        pace->settled = pace->median;
    else if (pace->median > pace->settled)
        pace->settled += part_of(pace->median - pace->settled, 1 + part_of(SETTLE_UP_NS, block));
    else
        pace->settled -= part_of(pace->settled - pace->median, 1 + part_of(SETTLE_DOWN_NS, block));
}

static inline void pace_add_frame(FramePace *pace, __s64 frame) {
    if (frame >= BURST_GAP_NS) {
        pace->followers = 0;
    } else if (pace->followers < BURST_FOLLOWERS_MAX) {
        pace->followers++;
        return;
    }

    /* Any faster pace has the same deadlines. */
    frame = most(frame, BURST_GAP_NS);

    if (!pace->frames)
        pace->usual = pace->median = pace->settled = frame;
    pace->usual = step_towards(pace->usual, frame, 4);
    pace->median = step_towards(pace->median, frame, 1);

    __u32 block = pace->frames < PACE_BLOCK_FRAMES ? PACE_FIRST_BLOCK_FRAMES : PACE_BLOCK_FRAMES;
    bool begins_block = pace->frames++ % block == 0;
    pace->shortest = begins_block ? frame : least(pace->shortest, frame);
    pace->longest = begins_block ? frame : most(pace->longest, frame);
    if (pace->frames % block == 0)
        pace_end_block(pace);
}

/* Returns the age from which a frame is likely to become a stutter. */
static inline __s64 pace_deadline(const FramePace *pace) {
    return most(pace->usual + most(part_of(pace->usual, 4), STUTTER_MARGIN_NS), DEADLINE_MIN_NS);
}

/*
 * Returns the age from which a frame may become a stutter. Looking from then on covers most of the
 * lost time of even the smallest stutter. The median serves where long frames are so frequent that
 * they are the usual ones.
 */
static inline __s64 pace_early_deadline(const FramePace *pace) {
    __s64 by_usual = pace->usual + most(part_of(pace->usual, 8), STUTTER_MARGIN_NS / 2);
    __s64 by_median = pace->median + most(part_of(pace->median, 2), STUTTER_MARGIN_NS);

    return most(least(by_usual, by_median), DEADLINE_MIN_NS);
}

/* Returns whether the recent frames are clearly slower than those of the seconds before. */
static inline bool pace_has_dropped(const FramePace *pace) {
    return pace->median > pace->settled + most(part_of(pace->settled, 5), BURST_GAP_NS);
}
