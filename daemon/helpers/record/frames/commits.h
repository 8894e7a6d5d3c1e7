/* SPDX-License-Identifier: MIT */
/* Works out which present a Wayland commit shows. Nothing in a commit names its present, so one of
 * two rules has to hold, and otherwise the commit belongs to none.
 *
 * Most drivers commit inside the present call. So the first buffer that a thread commits during a
 * present is that present's.
 *
 * Others commit later, on a thread of their own. A wl_surface's n-th buffer is then a window's n-th
 * present, provided that both were counted from the start and that the driver has skipped none. */
#pragma once

#include "daemon/helpers/record/frames/surfaces.h"

#define COMMITTED_FRAMES 1024
#define WAYLAND_SURFACES_MAX 64

/* A recent present, and what is known of its commit. */
typedef struct CommittedFrame {
    int64_t surface, time_ns;
    uint64_t number; /* it is its window's n-th present; 0 if that is not known */
    uint32_t tid;
    bool has_returned; /* its call is known to be over */
    bool is_fifo;      /* the driver may not skip it */
    bool is_taken;     /* no further commit can be its own */
    bool is_certain;   /* the commit that has taken it is known to be its own */
    bool has_outcome;  /* for the caller: the capture says whether it was displayed */
} CommittedFrame;

typedef struct WaylandSurface {
    uint64_t handle;
    uint64_t buffers; /* how many it has committed */
    int64_t surface;  /* the window that it last showed, or 0 */
    bool has_buffer;  /* one is attached for the next commit */
    bool is_threaded; /* that window was found by counting */
    bool is_out_of_step;
} WaylandSurface;

/* Frames have serials that count from 1. */
typedef struct Commits {
    CommittedFrame frames[COMMITTED_FRAMES];
    uint64_t last_serial;
    WaylandSurface surfaces[WAYLAND_SURFACES_MAX];
    size_t surface_count;
} Commits;

/* Takes a present, while Surface.last is still the one before it. */
void commits_add_present(Commits *commits, const Surface *surface, const Event *event);

void commits_end_present(Commits *commits, const Event *event);

/* These take the message of the same name. commits_commit() returns whether a buffer was
 * committed, and sets *@serial to that of its frame, or to 0. */
void commits_attach(Commits *commits, const Event *event);
bool commits_commit(Commits *commits, const Event *event, uint64_t *serial);
void commits_destroy(Commits *commits, const Event *event);

/* After a loss of events, no present so far is tied to a commit any more. */
void commits_lose_track(Commits *commits);

/* Returns NULL for the serial 0, and for a frame that has been forgotten. */
CommittedFrame *commits_frame(Commits *commits, uint64_t serial);
