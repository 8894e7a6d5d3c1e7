/* SPDX-License-Identifier: MIT */
/* The hot spots of a profile are the functions, modules or threads that have the most weight. */
#pragma once

#include "agent/analysis/profile.h"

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
    double kinds[TIME_KINDS];  /* these add up to `self` */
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
