/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/judge.h"

#include "daemon/common/names.h"
#include "daemon/common/sorted.h"
#include "include/evidence.h"

/* Frames wait this long, because the unwinder reports once a second, and a hidden window's frame is
 * recognised only by the frame after it. */
#define EVIDENCE_DELAY_NS (3 * NS_PER_S)

/* This limit bounds the memory for a surface that presents as fast as it can. */
#define WAITING_MAX 65536

struct JudgedSurface {
    bool is_window, knows_startup;
    int64_t last_present_ns;
    FrameRule rule;
    Present *waiting;
    size_t waiting_count;
    Pause *pauses; /* those that have not been folded yet */
    size_t pause_count;
};

static JudgedSurface *find_window(const Judge *judge, int64_t id) {
    return id > 0 && (size_t)id <= judge->surface_count && judge->surfaces[id - 1].is_window
               ? &judge->surfaces[id - 1]
               : NULL;
}

static void count_time(FrameTimes *times, int64_t duration_ns) {
    static const int64_t bounds_us[] = FRAME_BOUNDS_US;
    size_t bucket = 0;

    while (bucket < COUNT_OF(bounds_us) && duration_ns > bounds_us[bucket] * NS_PER_US)
        bucket++;
    times->buckets[bucket]++;
    times->total_ns += duration_ns;
}

static void note_fate(Judge *judge, JudgedSurface *surface, const Present *frame) {
    Pause *pause;

    if (frame->fate == FRAME_COUNTS)
        count_time(&judge->times, frame_duration_ns(frame));
    else if (frame->fate == FRAME_UNTIMED)
        return;
    else if (frame->continues_pause && surface->pause_count)
        surface->pauses[surface->pause_count - 1].last_ns = frame->time_ns;
    else if ((pause = ARRAY_APPEND(surface->pauses, surface->pause_count)))
        *pause = (Pause){frame->time_ns, frame->time_ns, frame->fate};
    else
        judge->out_of_memory = true;
}

/* Call arrange() first. Unless @must is set, nothing is judged until the end of the start-up is
 * known. */
static void judge_until(Judge *judge, JudgedSurface *surface, int64_t until_ns, bool must) {
    GapCursor gaps = {judge->gaps, judge->gap_count, judge->gaps_end_ns};
    Present *frames = surface->waiting;
    size_t count = surface->waiting_count, judged = 0;

    if (!count || frames->time_ns > until_ns)
        return;
    if (!surface->knows_startup && !judge->missed_startup &&
        !frame_rule_find_startup(&surface->rule, frames, count, gaps,
                                 must || until_ns - frames->time_ns > STARTUP_MAX_NS))
        return;
    surface->knows_startup = true;

    for (; judged < count && frames[judged].time_ns <= until_ns; judged++) {
        frame_rule_apply(&surface->rule, frames + judged, count - judged, &gaps, &judge->sightings);
        note_fate(judge, surface, &frames[judged]);
    }
    if (!SORTED_DROP(surface->waiting, surface->waiting_count, judged))
        free(TAKE(surface->waiting));
}

/* Sorts the gaps and the evidence, and forgets what no later frame can need. */
static void arrange(Judge *judge) {
    int64_t needed_ns = judge->last_present_ns ?: INT64_MAX;

    FOREACH_ARRAY (surface, judge->surfaces, judge->surface_count)
        if (surface->waiting_count)
            needed_ns = MIN(needed_ns, surface->waiting->start_ns);
    sightings_arrange(&judge->sightings, needed_ns);

    GapCursor passed = {judge->gaps, judge->gap_count, judge->gaps_end_ns};
    SORTED_SORT(judge->gaps, judge->gap_count);
    gap_cursor_advance(&passed, needed_ns);
    judge->gaps_end_ns = passed.end_ns;
    SORTED_DROP(judge->gaps, judge->gap_count, passed.next);
}

static void judge_at_once(Judge *judge, JudgedSurface *surface, int64_t until_ns) {
    arrange(judge);
    judge_until(judge, surface, until_ns, true);
}

void judge_catch_up(Judge *judge, int64_t now_ns) {
    arrange(judge);
    FOREACH_ARRAY (surface, judge->surfaces, judge->surface_count)
        judge_until(judge, surface, now_ns - EVIDENCE_DELAY_NS, now_ns == INT64_MAX);
}

const Pause *judge_find_pause(Judge *judge, int64_t surface_id, int64_t time_ns) {
    JudgedSurface *surface = find_window(judge, surface_id);

    if (!surface)
        return NULL;

    /* Half of the waiting frames are judged together, because the next ones will be asked for
     * soon. */
    if (surface->waiting_count && surface->waiting->time_ns <= time_ns)
        judge_at_once(judge, surface,
                      MAX(time_ns, surface->waiting[surface->waiting_count / 2].time_ns));

    SORTED_DROP(surface->pauses, surface->pause_count,
                SORTED_FIND(surface->pauses, surface->pause_count, time_ns));
    return surface->pause_count && surface->pauses->first_ns <= time_ns ? surface->pauses : NULL;
}

static int add_surface(Judge *judge, const char *domain) {
    JudgedSurface *surface = ARRAY_APPEND(judge->surfaces, judge->surface_count);

    if (surface)
        *surface = (JudgedSurface){.is_window = !domain, .last_present_ns = -1};
    return surface ? 0 : -ENOMEM;
}

static int add_frame(Judge *judge, const Row *row) {
    JudgedSurface *surface = find_window(judge, row->frames.surface);
    int64_t tid = optional_get(row->frames.tid);

    if (!surface)
        return 0;
    if (surface->waiting_count == WAITING_MAX)
        judge_at_once(judge, surface, surface->waiting[WAITING_MAX / 2].time_ns);

    Present *frame = ARRAY_APPEND(surface->waiting, surface->waiting_count);
    if (!frame)
        return -ENOMEM;

    /* The waiting frames must stay in order, though the presents of two threads may not be. */
    *frame = (Present){.time_ns = MAX(row->frames.time_ns, surface->last_present_ns),
                       .tid = tid < 0 ? judge->usual_tid : tid,
                       .cpu_us = MAX(optional_get(row->frames.cpu_us), 0),
                       .runnable_us = MAX(optional_get(row->frames.runnable_us), 0)};
    frame_link(frame, &surface->last_present_ns);
    judge->last_present_ns = MAX(judge->last_present_ns, frame->time_ns);
    return 0;
}

static int add_gap(Judge *judge, Span span) {
    Gap *gap = ARRAY_APPEND(judge->gaps, judge->gap_count);

    if (gap)
        *gap = (Gap){span.start_ns, span.end_ns};
    return gap ? 0 : -ENOMEM;
}

/* Evidence far from any frame is dropped. A profile's samples go on after the drawing has ended,
 * and would otherwise pile up. */
static bool is_near_frames(const Judge *judge, int64_t time_ns) {
    return time_ns >= 0 && time_ns - EVIDENCE_DELAY_NS < judge->last_present_ns;
}

static bool is_near_span(const Judge *judge, int64_t start_ns, int64_t end_ns) {
    return is_near_frames(judge, start_ns) && end_ns >= start_ns;
}

static WaitKind wait_kind(const char *name) {
    return name_find(wait_kind_names, WAIT_KINDS, name ?: "", WAIT_OTHER);
}

static int take_row(Judge *judge, const Row *row) {
    Sightings *sightings = &judge->sightings;

    switch (row->table) {
    case TABLE_surfaces:
        return add_surface(judge, row->surfaces.domain);
    case TABLE_frames:
        return add_frame(judge, row);
    case TABLE_gaps:
        return add_gap(judge, (Span){row->gaps.start_ns, row->gaps.end_ns});
    case TABLE_functions:
        return sightings_add_function(
            sightings, row->functions.name, row->functions.module,
            name_find(code_role_names, CODE_ROLES, row->functions.role, CODE_SYSTEM));
    case TABLE_stacks:
        return sightings_add_stack(sightings, row->stacks.caller, row->stacks.function);
    case TABLE_stalls:
        if (!is_near_span(judge, row->stalls.start_ns, row->stalls.end_ns))
            return 0;
        return sightings_add_stall(sightings, (Span){row->stalls.start_ns, row->stalls.end_ns});
    case TABLE_waits:
        if (!is_near_span(judge, row->waits.start_ns, MIN(row->waits.woken_ns, row->waits.end_ns)))
            return 0;
        return sightings_add_wait(sightings, (Span){row->waits.start_ns, row->waits.end_ns},
                                  row->waits.woken_ns, wait_kind(row->waits.kind),
                                  row->waits.stack);
    case TABLE_checkups:
        if (!is_near_frames(judge, row->checkups.end_ns))
            return 0;
        return sightings_add_checkup(sightings, row->checkups.end_ns, wait_kind(row->checkups.kind),
                                     row->checkups.stack);
    case TABLE_samples:
        if (!is_near_frames(judge, row->samples.time_ns) || row->samples.counter != COUNTER_CLOCK)
            return 0;
        return sightings_add_sample(sightings, row->samples.time_ns, row->samples.tid,
                                    row->samples.stack);
    default:
        return 0;
    }
}

int judge_take_row(void *judge, const Row *row) {
    int r = take_row(judge, row);

    return ((Judge *)judge)->out_of_memory ? -ENOMEM : r;
}

void judge_clear(Judge *judge) {
    FOREACH_ARRAY (surface, judge->surfaces, judge->surface_count) {
        free(surface->waiting);
        free(surface->pauses);
    }
    free(judge->surfaces);
    free(judge->gaps);
    sightings_clear(&judge->sightings);
    *judge = (Judge){};
}
