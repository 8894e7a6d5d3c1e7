/* SPDX-License-Identifier: MIT */
/* Which frames count in the figures. All do, but for the start-up before the first steady drawing,
 * those across a gap, and those in which evidence shows that the program waited for input or that
 * its window was hidden. No frame is left out for its duration alone.
 *
 * Reports and the history apply the rule to a capture, and the recorder applies it to what goes
 * into the metrics and the totals per minute. docs/stutters.md explains it. */
#pragma once

#include "daemon/common/capture-info.h"
#include "daemon/common/capture/sightings.h"

/* A frame that counts and takes so long is a freeze. */
#define FREEZE_NS NS_PER_S

/* Steady drawing is looked for within so long of a surface's first present, and so many frames. */
#define STARTUP_FRAMES_MAX 600
#define STARTUP_MAX_NS (60 * NS_PER_S)

static inline bool frame_fate_is_pause(FrameFate fate) {
    return fate != FRAME_COUNTS && fate != FRAME_UNTIMED;
}

/* A pause is a run of frames that have the same one of those fates. This is its kind, as reports
 * and the table `minutes` name it. */
static inline const char *pause_kind(FrameFate fate) {
    return fate == FRAME_STARTUP ? MINUTES_STARTUP : MINUTES_IDLE;
}

/* Gives a window's frame its start, which is the present before unless it has one of its own.
 * *@last_ns is the time of the window's latest present, or -1, and moves on to this frame. */
void frame_link(Present *frame, int64_t *last_ns);

/* Passes through gaps in the order of their starts, along with one surface's frames. */
typedef struct GapCursor {
    const Gap *gaps;
    size_t count;
    int64_t end_ns; /* the latest of those that it has passed */
    size_t next;
} GapCursor;

/* Passes those that begin before @time_ns. */
void gap_cursor_advance(GapCursor *cursor, int64_t time_ns);

bool frame_is_timed(const Present *frame, GapCursor *gaps);

/* What the rule remembers of a surface from one frame to the next. It begins as zeros. */
typedef struct FrameRule {
    int64_t startup_end_ns;
    Place place;    /* of the last frame, if that was slow */
    bool throttled; /* the last frame was one of a hidden window's row */
    FrameFate last_fate;
} FrameRule;

/* Whether the program had been drawing for some time when its capture began. Auto-detect is late
 * only by the moment that it takes to learn a new driver. */
static inline bool startup_was_missed(const CaptureInfo *info, bool started_late) {
    return info->counted_before || (started_late && info->via == VIA_ATTACH);
}

/* Finds the end of the start-up among a surface's first frames. Gives false if later frames may
 * change the answer, which they cannot if the frames are said to be @all. */
bool frame_rule_find_startup(FrameRule *rule, const Present *frames, size_t count, GapCursor gaps,
                             bool all);

/* Sets the fate of a window's next frame, which is the first of @count, and marks whether it
 * continues a pause. The rule may look ahead at the other frames. */
void frame_rule_apply(FrameRule *rule, Present *frames, size_t count, GapCursor *gaps,
                      const Sightings *sightings);
