/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/commits.h"

#include <string.h>

/* A commit is not expected to follow its present by more than this many others. */
#define PRESENTS_IN_FLIGHT_MAX 64

CommittedFrame *commits_frame(Commits *commits, uint64_t serial) {
    return serial && commits->last_serial - serial < COMMITTED_FRAMES
               ? &commits->frames[serial % COMMITTED_FRAMES]
               : NULL;
}

/* Visits the serials of the latest frames, the newest first. */
#define FOREACH_IN_FLIGHT(serial, commits)         \
    for (uint64_t serial = (commits)->last_serial; \
         serial && (commits)->last_serial - serial < PRESENTS_IN_FLIGHT_MAX; serial--)

static CommittedFrame *latest_of(Commits *commits, int64_t surface) {
    FOREACH_IN_FLIGHT (serial, commits)
        if (commits_frame(commits, serial)->surface == surface)
            return commits_frame(commits, serial);
    return NULL;
}

void commits_add_present(Commits *commits, const Surface *surface, const Event *event) {
    const CommittedFrame *previous = latest_of(commits, surface->track.id);
    bool is_first_ever = !surface->last.time && surface->window;
    uint64_t number = previous && previous->number ? previous->number + 1 : is_first_ever;

    *commits_frame(commits, ++commits->last_serial) =
        (CommittedFrame){surface->track.id, (int64_t)event->time, number, event->tid,
                         .is_fifo = strcmp(surface->state.mode ?: "", "fifo") == 0};
}

void commits_end_present(Commits *commits, const Event *event) {
    FOREACH_IN_FLIGHT (serial, commits)
        if (commits_frame(commits, serial)->tid == event->tid)
            commits_frame(commits, serial)->has_returned = true;
}

static WaylandSurface *find_surface(Commits *commits, uint64_t handle) {
    FOREACH_ARRAY (surface, commits->surfaces, commits->surface_count)
        if (surface->handle == handle)
            return surface;
    return NULL;
}

void commits_attach(Commits *commits, const Event *event) {
    WaylandSurface *surface = find_surface(commits, event->handle);

    if (!surface) {
        /* When the table is full, its last place is reused. */
        commits->surface_count = MIN(commits->surface_count + 1, WAYLAND_SURFACES_MAX);
        surface = &commits->surfaces[commits->surface_count - 1];
        *surface = (WaylandSurface){event->handle};
    }
    surface->has_buffer = true;
}

void commits_destroy(Commits *commits, const Event *event) {
    WaylandSurface *surface = find_surface(commits, event->handle);

    if (surface)
        *surface = commits->surfaces[--commits->surface_count];
}

/* Returns whether a commit of @surface can be that of @frame. Where a driver's thread commits, the
 * program's own commit of a cursor or a decoration may come first, and must not take the frame. */
static bool may_take(const Commits *commits, const WaylandSurface *surface,
                     const CommittedFrame *frame) {
    FOREACH_ARRAY (other, commits->surfaces, commits->surface_count)
        if (other != surface && other->is_threaded && other->surface == frame->surface)
            return false;
    return !frame->is_taken;
}

/* Looks among the frames of the thread's latest call. One call of Vulkan can present several
 * windows, which the driver commits in order. */
static uint64_t find_by_thread(Commits *commits, const WaylandSurface *surface, uint32_t tid) {
    int64_t call_ns = 0;
    uint64_t first = 0;

    FOREACH_IN_FLIGHT (serial, commits) {
        const CommittedFrame *frame = commits_frame(commits, serial);

        if (frame->tid != tid)
            continue;
        if (frame->has_returned || (call_ns && frame->time_ns != call_ns))
            break;
        call_ns = frame->time_ns;
        if (may_take(commits, surface, frame) && frame->surface == surface->surface)
            return serial;
        if (may_take(commits, surface, frame))
            first = serial;
    }
    return first;
}

/* A buffer that no present accounts for shows that the counts do not match, now or later. */
static uint64_t find_by_count(Commits *commits, WaylandSurface *surface) {
    uint64_t found = 0;
    unsigned count = 0;

    FOREACH_IN_FLIGHT (serial, commits) {
        const CommittedFrame *frame = commits_frame(commits, serial);

        if (frame->number == surface->buffers && may_take(commits, surface, frame) &&
            (!surface->surface || frame->surface == surface->surface)) {
            found = serial;
            count++;
        }
    }
    surface->is_out_of_step |= !count;
    return count == 1 && !surface->is_out_of_step ? found : 0;
}

/* Once the driver has committed a window's latest present, it has skipped none of the earlier. */
static void confirm(Commits *commits, uint64_t serial) {
    int64_t surface = commits_frame(commits, serial)->surface;

    for (CommittedFrame *frame; (frame = commits_frame(commits, serial)); serial--)
        if (frame->surface == surface && TAKE_AS(frame->is_certain, true))
            return;
}

bool commits_commit(Commits *commits, const Event *event, uint64_t *serial) {
    WaylandSurface *surface = find_surface(commits, event->handle);

    *serial = 0;
    if (!surface || !TAKE_AS(surface->has_buffer, false))
        return false;
    surface->buffers++;

    uint64_t own = find_by_thread(commits, surface, event->tid);
    CommittedFrame *frame =
        commits_frame(commits, *serial = own ?: find_by_count(commits, surface));
    if (!frame)
        return true;

    surface->surface = frame->surface;
    surface->is_threaded = !own;
    frame->is_taken = true;
    if (!own && frame == latest_of(commits, frame->surface))
        confirm(commits, *serial);
    frame->is_certain |= own || frame->is_fifo;
    return true;
}

void commits_lose_track(Commits *commits) {
    FOREACH_IN_FLIGHT (serial, commits) {
        commits_frame(commits, serial)->is_taken = true;
        commits_frame(commits, serial)->number = 0;
    }
    FOREACH_ARRAY (surface, commits->surfaces, commits->surface_count)
        surface->has_buffer = false;
}
