/* SPDX-License-Identifier: MIT */
/* A profile is a selection of a capture's samples, by time, thread and kind of frame. Its hot spots
 * are the functions, modules or threads that have the most samples. */
#pragma once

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
} Selection;

/* A bucket holds the samples of one thread with one stack. Its weight is in milliseconds, or in
 * events of the chosen counter. */
typedef struct Bucket {
    uint32_t tid;
    StackId stack;
    size_t samples;
    double weight;
} Bucket;

typedef struct Profile {
    const CaptureEvidence *evidence;
    Bucket *buckets;
    size_t count, samples, whole_samples;
    size_t frames; /* the number of frames chosen, or 0 for FRAMES_ALL */
    double weight;
} Profile;

int profile_select(Profile *profile, const Capture *capture, const Selection *selection);
void profile_clear(Profile *profile);

typedef enum Grouping {
    BY_FUNCTION,
    BY_MODULE,
    BY_THREAD,
    BY_DOMAIN, /* this and the next select samples, and are not for hotspots_rank() */
    BY_FRAME,
    GROUPINGS,
} Grouping;

extern const char *const grouping_names[GROUPINGS];

typedef struct Hotspot {
    const char *name, *module; /* only a function has a module */
    uint32_t id;               /* a function's id, that of a module's first function, or a tid */
    double self, total;        /* its own weight, and that with its callees */
} Hotspot;

/* Returns the hot spots, sorted by their own weight, for the caller to free. Returns NULL if memory
 * runs out. */
Hotspot *hotspots_rank(const Profile *profile, Grouping by, size_t *count);

/* A contrast is a hot spot of the slow frames, with its own weight per slow and per normal
 * frame. */
typedef struct Contrast {
    Hotspot spot;
    double slow, normal; /* the second is NAN if there is no normal frame */
} Contrast;

/* Works like hotspots_rank(), but puts the largest difference first. */
Contrast *hotspots_contrast(const Profile *slow, const Profile *normal, Grouping by, size_t *count);
