/* SPDX-License-Identifier: MIT */
/* A choice of a capture's samples, and the hot spots in it. */
#pragma once

#include "agent/analysis/surface.h"

typedef enum FrameChoice {
    FRAMES_ALL,   /* and the time outside them */
    FRAMES_EVERY, /* but not that */
    FRAMES_SLOW,  /* the stutters or, if there are none, those above the 95th percentile */
    FRAMES_NORMAL,
} FrameChoice;

typedef struct Selection {
    Span span;          /* or zeros for all time */
    const char *thread; /* a name, a pattern or an id, or NULL */
    unsigned counter;
    FrameChoice frames;
    const SurfaceSummary *surface; /* that the frames are of */
} Selection;

/* The samples of one thread with one stack. Their weight is milliseconds, or the counter's count.
 */
typedef struct Heap {
    uint32_t tid;
    StackId stack;
    size_t samples;
    double weight;
} Heap;

typedef struct Profile {
    const CaptureEvidence *evidence;
    Heap *heaps;
    size_t count, samples, whole_samples;
    size_t frames; /* that were chosen, unless that was FRAMES_ALL */
    double weight;
} Profile;

int profile_select(Profile *profile, const Capture *capture, const Selection *selection);
void profile_clear(Profile *profile);

typedef enum Grouping {
    BY_FUNCTION,
    BY_MODULE,
    BY_THREAD,
    BY_DOMAIN, /* these two choose samples, and are not for hotspots_rank() */
    BY_FRAME,
    GROUPINGS,
} Grouping;

extern const char *const grouping_names[GROUPINGS];

typedef struct Hotspot {
    const char *name, *module; /* the second is NULL unless it is a function's */
    uint32_t id;               /* a function's, the first of a module's functions', or a tid */
    double self, total;        /* weights: in it, and also in what it calls */
} Hotspot;

/* Gives those that occur, the most self weight first, for the caller to free; or NULL. */
Hotspot *hotspots_rank(const Profile *profile, Grouping by, size_t *count);

/* A hot spot of the slow frames, and its self weight in each frame of the two kinds. */
typedef struct Contrast {
    Hotspot spot;
    double slow, normal; /* the second is NAN if there is no such frame */
} Contrast;

/* Likewise, with the largest difference first. */
Contrast *hotspots_contrast(const Profile *slow, const Profile *normal, Grouping by, size_t *count);
