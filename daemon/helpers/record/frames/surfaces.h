/* SPDX-License-Identifier: MIT */
/* Works out which window a present is for, and what is known of that window.
 *
 * Only the entries of calls are probed, so the handle that a call returns is not seen until a later
 * call passes it. Where that leaves a doubt, a size or a mode stays unknown, and a window's frames
 * are split into two series rather than mixed with another window's. */
#pragma once

#include <stdbool.h>

#include "daemon/helpers/record/frames/pace.h"

/* Beyond this number of surfaces, the one that has been idle longest is forgotten. */
#define SURFACES_MAX 1024

typedef struct SurfaceState {
    uint32_t width, height; /* 0 if unknown */
    const char *mode;       /* NULL if unknown */
} SurfaceState;

/* A Track is one series of frames in the capture: those of a window or of an ITT domain. */
typedef struct Track {
    int64_t id;         /* 0 until its first frame */
    const char *domain; /* the name of a frame domain, escaped, or NULL for a surface */
    PaceMeter meter;
    uint32_t starter; /* the thread that last began a frame which another thread ended */
} Track;

typedef struct Surface {
    Api api;
    SurfaceState state;

    /* These three belong to the timeline, which writes the frames. */
    Track track;
    Event last; /* the latest present */
    SurfaceState written;

    uint64_t window;           /* VkSurfaceKHR or wl_egl_window, or 0 */
    uint32_t x11_window;       /* that of the VkSurfaceKHR, or 0 */
    uint64_t handles[4];       /* the newest first; a replaced swapchain may still present */
    const char *window_system; /* of a Vulkan surface, or NULL if unknown */
    bool mode_inferred;
    struct {
        uint64_t time; /* 0 if nothing is being created */
        uint32_t tid;
        SurfaceState state;
    } creation; /* a swapchain or EGLSurface whose handle has not been seen yet */
    TAILQ_ENTRY(Surface) link;
} Surface;

typedef struct Surfaces {
    TAILQ_HEAD(SurfaceList, Surface) list; /* the one that presented last is first */
    size_t count;
    const char *current_mode[API_COUNT]; /* set for "the current surface" since the last present */
} Surfaces;

void surfaces_init(Surfaces *surfaces);
void surfaces_clear(Surfaces *surfaces);

/* Follows a graphics call. If the call presents a new frame, *@presented is set to its surface, and
 * otherwise to NULL. This fails only if memory runs out. */
int surfaces_follow(Surfaces *surfaces, const Event *event, Surface **presented);
