/* SPDX-License-Identifier: MIT */
/* The rule for frames decides which frames count in the figures. All do, except those of the
 * start-up before the first steady drawing, those that overlap a gap, and those in which evidence
 * shows that the program waited for input or that its window was hidden. No frame is left out for
 * its duration alone.
 *
 * The reader applies the rule to a capture, and the recorder applies it to what goes into the
 * metrics and the totals per minute. docs/stutters.md explains it to users. */
#pragma once

#include "daemon/common/capture-info.h"
#include "daemon/common/capture/sightings.h"

/* A frame that counts and takes at least this long is a freeze. */
#define FREEZE_NS NS_PER_S

/* The start-up must end within this many frames, and this long after a surface's first present. */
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

/* A GapCursor moves through the gaps, in the order of their starts, in step with a surface's
 * frames. */
typedef struct GapCursor {
    const Gap *gaps;
    size_t count;
    int64_t end_ns; /* the latest end of the gaps that it has passed */
    size_t next;
} GapCursor;

/* Moves the cursor past the gaps that begin before @time_ns. */
void gap_cursor_advance(GapCursor *cursor, int64_t time_ns);

bool frame_is_timed(const Present *frame, GapCursor *gaps);

/* A FrameRule is what the rule remembers of a surface from one frame to the next. It starts
 * zeroed. */
typedef struct FrameRule {
    int64_t startup_end_ns;
    Place place;    /* where the last frame waited, if that frame was slow */
    bool throttled; /* the last frame was one of a hidden window's throttled frames */
    FrameFate last_fate;
} FrameRule;

/* Returns whether the program had been drawing for some time when its capture began. A late
 * auto-detect does not count, because it is late only by the moment that it takes to learn a new
 * driver. */
static inline bool startup_was_missed(const CaptureInfo *info, bool started_late) {
    return info->counted_before || (started_late && info->via == VIA_ATTACH);
}

/* Finds the end of the start-up among a surface's first frames. Returns false if later frames could
 * still change the answer. Set @all if there are no later frames. */
bool frame_rule_find_startup(FrameRule *rule, const Present *frames, size_t count, GapCursor gaps,
                             bool all);

/* Sets the fate of a window's next frame, which is the first of @count, and records whether it
 * continues a pause. The rule may look ahead at the other frames. */
void frame_rule_apply(FrameRule *rule, Present *frames, size_t count, GapCursor *gaps,
                      const Sightings *sightings);
