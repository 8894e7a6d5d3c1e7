/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/timeline.h"

#include "daemon/common/clock.h"

void timeline_init(Timeline *timeline, Writer *writer, int64_t start_ns) {
    *timeline = (Timeline){.writer = writer, .start_ns = start_ns, .last_event_ns = start_ns};
    surfaces_init(&timeline->surfaces);
}

void timeline_clear(Timeline *timeline) {
    surfaces_clear(&timeline->surfaces);
    gpu_jobs_clear(&timeline->gpu_jobs);
    judge_clear(&timeline->judge);
}

static void add_gap(Timeline *timeline, int64_t from_ns, int64_t to_ns, const char *kind,
                    uint32_t lost) {
    /* The events of two threads can be a little out of order. */
    writer_add(timeline->writer, ROW(gaps, .start_ns = MIN(from_ns, to_ns),
                                     .end_ns = MAX(from_ns, to_ns), .kind = kind, .lost = lost));
    timeline->last_gap_ns = MAX(timeline->last_gap_ns, to_ns);
    timeline->lost += lost;
    if (lost)
        feedback_lose_track(&timeline->feedback);
}

void timeline_add_gap(Timeline *timeline, int64_t start_ns, int64_t end_ns, const char *kind) {
    add_gap(timeline, start_ns, end_ns, kind, 0);
}

bool timeline_claim_gpu(Timeline *timeline, GpuSource source) {
    timeline->gpu_source = timeline->gpu_source ?: source;
    return timeline->gpu_source == source;
}

void timeline_lose_event(Timeline *timeline, int64_t time_ns) {
    add_gap(timeline, timeline->last_event_ns, time_ns + 1, GAP_LOST, 1);
}

void timeline_note_lost(Timeline *timeline, uint32_t slot_lost, int64_t time_ns) {
    int32_t lost = (int32_t)(slot_lost - timeline->slot_lost);

    if (lost > 0) {
        add_gap(timeline, timeline->last_event_ns, time_ns, GAP_LOST, lost);
        timeline->slot_lost = slot_lost;
    }
}

/* Returns how far one of a thread's totals, which wrap around, has grown in a frame. Two clocks go
 * into the CPU time, and their drift can take a time near 0 below it. */
static Optional growth(uint32_t begin_us, uint32_t end_us) {
    return optional(MAX((int32_t)(end_us - begin_us), 0));
}

static void describe_first_frame(Timeline *timeline, const Event *event) {
    timeline->judge.usual_tid = event->tid;
    writer_set_number(timeline->writer, "frame_tid", event->tid);
    if (event->has_exact_times)
        writer_set_number(timeline->writer, "exact_cpu_times", 1);
    else
        WRITER_NOTE(timeline->writer, REASON_NO_CPU_TIMES,
                    "this Linux lacks CONFIG_FAIR_GROUP_SCHED or CONFIG_SCHED_INFO");
}

void timeline_add_frame(Timeline *timeline, Track *track, const Event *begin, const Event *end) {
    int64_t start_ns = (int64_t)begin->time, end_ns = (int64_t)end->time;
    const Present frame = {end_ns, MIN(start_ns ?: -1, end_ns)};
    bool has_one_thread = start_ns && begin->tid == end->tid;

    if (!track->id) {
        track->id = ++timeline->surface_count;
        writer_add(timeline->writer, ROW(surfaces, .id = track->id, .api = api_name(end->api),
                                         .domain = track->domain));
        timeline->apis |= 1U << end->api;
    }
    if (frame_is_timed(&frame, &(GapCursor){.end_ns = timeline->last_gap_ns}))
        pace_meter_add(&track->meter, end_ns, frame_duration_ns(&frame));

    if (!timeline->frames)
        describe_first_frame(timeline, end);
    if (track->domain && begin->tid != end->tid &&
        TAKE_AS(track->starter, begin->tid) != begin->tid)
        writer_add(timeline->writer, ROW(frame_starters, .surface = track->id, .tid = begin->tid));

    writer_add(timeline->writer,
               ROW(frames, .surface = track->id, .time_ns = end_ns,
                   .tid = end->tid != timeline->judge.usual_tid ? optional(end->tid) : (Optional){},
                   .cpu_us = has_one_thread ? growth(begin->cpu_us, end->cpu_us) : (Optional){},
                   .runnable_us =
                       has_one_thread ? growth(begin->runnable_us, end->runnable_us) : (Optional){},
                   .start_ns = track->domain ? start_ns : 0));
    timeline->frames++;
}

static void add_present(Timeline *timeline, Surface *surface, const Event *event) {
    const SurfaceState *state = &surface->state, *written = &surface->written;

    timeline_add_frame(timeline, &surface->track, &surface->last, event);
    commits_add_present(&timeline->feedback.commits, surface, event);
    latency_add_present(&timeline->latency, surface, event, timeline->last_gap_ns,
                        timeline->writer);
    surface->last = *event;
    recent_add(&timeline->recent, surface->track.id, surface->x11_window, event);
    gpu_jobs_take_present(timeline);

    if (state->width != written->width || state->height != written->height ||
        state->mode != written->mode) {
        writer_add(timeline->writer, ROW(surface_states, .surface = surface->track.id,
                                         .time_ns = (int64_t)event->time, .width = state->width,
                                         .height = state->height, .present_mode = state->mode));
        surface->written = *state;
        if (surface->window_system)
            writer_set_text(timeline->writer, "window_system", surface->window_system);
    }
}

/* One call may have presented to several swapchains. */
static void end_present(Timeline *timeline, const Event *event) {
    commits_end_present(&timeline->feedback.commits, event);
    FOREACH_RECENT_PRESENT (present, &timeline->recent) {
        if (present->tid != event->tid)
            continue;
        if (present->time_ns < (int64_t)event->start)
            return;
        if (present->time_ns == (int64_t)event->start)
            writer_add(timeline->writer,
                       ROW(frame_values, .surface = present->surface, .time_ns = present->time_ns,
                           .in_present_ns = optional((int64_t)(event->time - event->start))));
    }
}

static void add_message(Timeline *timeline, const Event *event) {
    feedback_take(&timeline->feedback, event, timeline->writer);
    latency_take(&timeline->latency, event, timeline->writer);
}

void timeline_add_event(Timeline *timeline, const Event *event) {
    int64_t time_ns = (int64_t)event->time;
    size_t surfaces_before = timeline->surfaces.count;
    Surface *presented;

    timeline_note_lost(timeline, event->lost, time_ns);
    gpu_jobs_take_event(timeline, event);

    if (event->role == ROLE_STOPPED || event->role == ROLE_SUSPENDED)
        timeline_add_gap(timeline, (int64_t)event->start, time_ns,
                         event->role == ROLE_STOPPED ? GAP_STOPPED : GAP_SUSPENDED);
    else if (event->role == ROLE_PRESENT_END)
        end_present(timeline, event);
    else if (event->role == ROLE_MESSAGE)
        add_message(timeline, event);
    else if (surfaces_follow(&timeline->surfaces, event, &presented) < 0)
        timeline_lose_event(timeline, time_ns);
    else if (presented)
        add_present(timeline, presented, event);
    else if (surfaces_before && !timeline->surfaces.count)
        writer_set_number(timeline->writer, "closed_ns", time_ns);

    timeline->last_event_ns = time_ns;
}

unsigned timeline_read_pace(const Timeline *timeline, int64_t now_ns, Pace *pace) {
    const Surface *surface;
    unsigned most = 0;

    *pace = (Pace){};
    TAILQ_FOREACH (surface, &timeline->surfaces.list, link)
        pace_meter_read(&surface->track.meter, now_ns, pace, &most);
    return most;
}
