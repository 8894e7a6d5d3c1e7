/* SPDX-License-Identifier: MIT */
/* The latest presents of all of a process's windows. A value that is known only after its frame,
 * such as the time at which the frame was displayed, finds that frame here. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "include/event.h"

#define RECENT_PRESENTS 1024

typedef struct RecentPresent {
    int64_t surface, time_ns; /* the key of the frame's row in `frame_values` */
    uint64_t handle;          /* as in Event */
    uint32_t tid;
    Api api;
    uint32_t x11_window; /* a swapchain's, or 0 if it is unknown */
    uint8_t image;       /* as in Event */
} RecentPresent;

typedef struct RecentPresents {
    RecentPresent items[RECENT_PRESENTS];
    size_t total; /* how many there have ever been */
} RecentPresents;

static inline void recent_add(RecentPresents *recent, int64_t surface, uint32_t x11_window,
                              const Event *event) {
    recent->items[recent->total++ % RECENT_PRESENTS] =
        (RecentPresent){surface,    (int64_t)event->time,     event->handle,        event->tid,
                        event->api, .x11_window = x11_window, .image = event->image};
}

/* Returns the present that came @age presents before the latest, or NULL if it is forgotten. */
static inline const RecentPresent *recent_at(const RecentPresents *recent, size_t age) {
    return age < recent->total && age < RECENT_PRESENTS
               ? &recent->items[(recent->total - 1 - age) % RECENT_PRESENTS]
               : NULL;
}

/* Goes back in time from the latest present. */
#define FOREACH_RECENT_PRESENT(present, recent)              \
    for (size_t age_ = 0; age_ != SIZE_MAX; age_ = SIZE_MAX) \
        for (const RecentPresent *present; (present = recent_at(recent, age_)); age_++)
