/* SPDX-License-Identifier: MIT */
/* Which window a present is for, and what is known of that window.
 *
 * Only the entries of calls are probed, so the handle that a call returns is not seen until a later
 * call passes it. Where that leaves a doubt, a size or a mode stays unknown, and a series is split
 * rather than mixed with another. */
#pragma once

#include <stdbool.h>

#include "daemon/helpers/record/frames/pace.h"

/* Past this many at once, the one that has been idle longest is forgotten. */
#define SURFACES_MAX 1024

typedef struct SurfaceState {
    uint32_t width, height; /* or 0 */
    const char *mode;       /* or NULL */
} SurfaceState;

/* A series of frames in the capture. */
typedef struct Track {
    int64_t id;         /* or 0 before its first */
    const char *domain; /* the name of a frame domain, escaped, or NULL for a surface */
    PaceMeter meter;
} Track;

typedef struct Surface {
    Api api;
    SurfaceState state;

    /* For whoever writes the frames. */
    Track track;
    Event last; /* its last present */
    SurfaceState written;

    uint64_t window;     /* VkSurfaceKHR or wl_egl_window, or 0 */
    uint64_t handles[4]; /* the newest first; a replaced swapchain may still present */
    bool mode_inferred;
    struct {
        uint64_t time; /* or 0 */
        uint32_t tid;
        SurfaceState state;
    } creation; /* of a swapchain or EGLSurface whose handle has not been seen yet */
    TAILQ_ENTRY(Surface) link;
} Surface;

typedef struct Surfaces {
    TAILQ_HEAD(SurfaceList, Surface) list; /* the one that presented last is first */
    size_t count;
    const char *current_mode[API_COUNT]; /* was set for "the current surface" since a present */
} Surfaces;

void surfaces_init(Surfaces *surfaces);
void surfaces_clear(Surfaces *surfaces);

/* Takes note of a call. For a present that is a new frame, *@presented is its surface, and
 * otherwise NULL. Fails only if memory runs out. */
int surfaces_follow(Surfaces *surfaces, const Event *event, Surface **presented);
