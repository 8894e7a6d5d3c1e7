/* SPDX-License-Identifier: MIT */
#include "daemon/recorder/timeline.h"

void timeline_init(Timeline *timeline, Writer *writer, int64_t start_ns) {
    *timeline = (Timeline){.writer = writer, .last_event_ns = start_ns};
    surfaces_init(&timeline->surfaces);
}

void timeline_clear(Timeline *timeline) {
    surfaces_clear(&timeline->surfaces);
}

static void add_gap(Timeline *timeline, int64_t from_ns, int64_t to_ns, const char *kind,
                    uint32_t lost) {
    /* The events of two threads can be a little out of order. */
    writer_add(timeline->writer,
               &(Row){TABLE_GAPS, {MIN(from_ns, to_ns), MAX(from_ns, to_ns), lost}, {kind}});
    timeline->last_gap_ns = MAX(timeline->last_gap_ns, to_ns);
    timeline->lost += lost;
}

void timeline_add_gap(Timeline *timeline, int64_t start_ns, int64_t end_ns, const char *kind) {
    add_gap(timeline, start_ns, end_ns, kind, 0);
}

void timeline_note_lost(Timeline *timeline, uint32_t slot_lost, int64_t time_ns) {
    int32_t lost = (int32_t)(slot_lost - timeline->slot_lost);

    if (lost > 0) {
        add_gap(timeline, timeline->last_event_ns, time_ns, GAP_LOST, lost);
        timeline->slot_lost = slot_lost;
    }
}

static void add_frame(Timeline *timeline, Surface *surface, const Event *event) {
    const SurfaceState *state = &surface->state, *written = &surface->written;
    const Event *last = &surface->last;
    int64_t time_ns = (int64_t)event->time, last_ns = (int64_t)last->time;
    Row frame = {TABLE_FRAMES, {0, time_ns, event->tid, -1, -1}};

    if (!surface->id) {
        surface->id = ++timeline->surface_count;
        writer_add(timeline->writer,
                   &(Row){TABLE_SURFACES, {surface->id}, {api_name(surface->api)}});
        timeline->apis |= 1U << surface->api;
    } else if (last_ns >= timeline->last_gap_ns && time_ns > last_ns) {
        pace_meter_add(&surface->meter, time_ns, time_ns - last_ns);
    }

    if (state->width != written->width || state->height != written->height ||
        state->mode != written->mode) {
        writer_add(timeline->writer, &(Row){TABLE_SURFACE_STATES,
                                            {surface->id, time_ns, state->width, state->height},
                                            {state->mode}});
        surface->written = *state;
    }

    frame.numbers[0] = surface->id;
    if (last_ns && last->tid == event->tid) {
        frame.numbers[3] = event->cpu_us - last->cpu_us;
        frame.numbers[4] = event->runnable_us - last->runnable_us;
    }
    writer_add(timeline->writer, &frame);
    surface->last = *event;
    timeline->frames++;
}

void timeline_add_event(Timeline *timeline, const Event *event) {
    int64_t time_ns = (int64_t)event->time;
    Surface *presented;

    timeline_note_lost(timeline, event->lost, time_ns);

    if (event->role == ROLE_STOPPED || event->role == ROLE_SUSPENDED)
        timeline_add_gap(timeline, (int64_t)event->start, time_ns,
                         event->role == ROLE_STOPPED ? GAP_STOPPED : GAP_SUSPENDED);
    else if (surfaces_follow(&timeline->surfaces, event, &presented) < 0)
        add_gap(timeline, timeline->last_event_ns, time_ns + 1, GAP_LOST, 1);
    else if (presented)
        add_frame(timeline, presented, event);

    timeline->last_event_ns = time_ns;
}

void timeline_read_pace(const Timeline *timeline, int64_t now_ns, Pace *pace) {
    const Surface *surface;
    unsigned most = 0;

    *pace = (Pace){};
    TAILQ_FOREACH (surface, &timeline->surfaces.list, link) {
        Pace own;
        unsigned frames = pace_meter_read(&surface->meter, now_ns, &own);

        if (frames > most) {
            most = frames;
            *pace = own;
        }
    }
}
