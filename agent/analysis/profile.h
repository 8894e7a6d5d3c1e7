/* SPDX-License-Identifier: MIT */
/* A profile is a selection of a capture's samples, by time, thread and kind of frame. A wall-clock
 * profile also has the time that the threads waited. */
#pragma once

#include "agent/analysis/crew.h"
#include "agent/analysis/surface.h"

typedef enum FrameChoice {
    FRAMES_ALL,   /* all time, also outside frames */
    FRAMES_EVERY, /* only the time within frames */
    FRAMES_SLOW,  /* the stutters or, if there are none, the frames above the 95th percentile */
    FRAMES_NORMAL,
} FrameChoice;

typedef struct Selection {
    Span span;          /* or zeros for all time */
    const char *thread; /* a name, a pattern or an id, or NULL */
    unsigned counter;
    FrameChoice frames;
    const SurfaceSummary *surface; /* the surface whose frames are meant */
    const Present *frame;          /* one frame, in place of `span` and `frames`; or NULL */

    const Crew *crew;         /* the surface's, to count only the work for its frames; or NULL */
    const ThreadIndex *waits; /* the capture's, for a wall-clock profile; or NULL */
    bool with_idle;           /* threads that wait for work count too */
} Selection;

/* An Omission is a reason to leave some of the selected time out of a profile. */
typedef enum Omission {
    OMIT_NOTHING,
    OMIT_IDLE,      /* the thread had nothing to do */
    OMIT_UNRELATED, /* it ran, but not for the frames */
    OMIT_DELEGATED, /* it waited for another thread, whose time counts in its place */
    OMISSIONS,
} Omission;

/* A bucket holds the time of one kind that one thread spent in one stack. Its weight is in
 * milliseconds, or in events of the chosen counter. */
typedef struct Bucket {
    uint32_t tid;
    StackId stack;
    TimeKind kind;
    Omission omission;

    /* The weight is this call's own. That is the innermost call of the stack that is not inlined
     * from a system's library, but in a wall-clock profile it is the innermost of the program's own
     * code. */
    StackId owner;
    size_t samples; /* of a running thread */
    double weight;
} Bucket;

typedef struct LeftOut {
    double weight;
    size_t threads;
    Bucket heaviest;
} LeftOut;

typedef struct Profile {
    const CaptureEvidence *evidence;
    bool is_wall;
    Bucket *buckets; /* in the order of their threads */
    size_t count, samples, whole_samples;
    size_t frames; /* the number of frames chosen, or 0 for FRAMES_ALL */
    double weight, waiting;
    LeftOut left_out[OMISSIONS];
} Profile;

int profile_select(Profile *profile, const Capture *capture, const Selection *selection);
void profile_clear(Profile *profile);
