/* SPDX-License-Identifier: MIT */
#include "agent/analysis/domain.h"

#include <string.h>

int ranking_compute(Ranking *ranking, const Capture *capture, const Selection *selection) {
    _cleanup_(profile_clear) Profile profile = {};
    _cleanup_(freep) Hotspot *spots = NULL;
    size_t count = 0;

    if (profile_select(&profile, capture, selection) < 0 ||
        !(spots = hotspots_rank(&profile, BY_FUNCTION, &count)))
        return -ENOMEM;

    *ranking = (Ranking){profile.is_wall, profile.frames, profile.samples, profile.weight};
    memcpy(ranking->left_out, profile.left_out, sizeof(ranking->left_out));
    FOREACH_ARRAY (spot, spots, MIN(count, RANKING_MAX))
        if (spot->self > 0)
            ranking->spots[ranking->count++] = *spot;
    return 0;
}

static int compare_durations(const void *left, const void *right) {
    const TimedFrame *a = left, *b = right;

    return COMPARE(b->duration_ms, a->duration_ms) ?: COMPARE(a->frame, b->frame);
}

void timed_frames_sort(TimedFrame *frames, size_t count) {
    qsort(frames, count, sizeof(*frames), compare_durations);
}

TimedFrame *frames_by_duration(const Capture *capture, const Series *series, size_t *count) {
    TimedFrame *frames = calloc(series->count + 1, sizeof(*frames));

    if (!frames)
        return NULL;
    *count = 0;
    for (size_t i = 0; i < series->count; i++)
        if (series->presents[i].fate != FRAME_UNTIMED)
            frames[(*count)++] = (TimedFrame){frame_time_ms(&series->presents[i]), i};
    timed_frames_sort(frames, *count);
    return frames;
}

static int rank(Rankings *rankings, const Crew *crew, Selection selection) {
    const ThreadIndex *index = crew->index;

    selection.crew = crew;
    if (ranking_compute(&rankings->cpu, index->capture, &selection) < 0)
        return -ENOMEM;
    selection.waits = index;
    return index->threads ? ranking_compute(&rankings->wall, index->capture, &selection) : 0;
}

/* Keeps the longest frames, in the order of timed_frames_sort(). */
static void find_longest(DomainSummary *domain, const Series *series) {
    for (size_t i = 0; i < series->count; i++) {
        TimedFrame timed = {frame_time_ms(&series->presents[i]), i};
        size_t place = domain->longest_count;

        if (series->presents[i].fate == FRAME_UNTIMED)
            continue;
        for (; place && compare_durations(&timed, &domain->longest[place - 1].timed) < 0; place--)
            if (place < LONGEST_FRAMES)
                domain->longest[place].timed = domain->longest[place - 1].timed;
        if (place < LONGEST_FRAMES)
            domain->longest[place].timed = timed;
        domain->longest_count = MIN(domain->longest_count + 1, LONGEST_FRAMES);
    }
}

int domain_summarise(DomainSummary *domain, const ThreadIndex *index,
                     const SurfaceSummary *surface) {
    _cleanup_(crew_clear) Crew crew = {};
    const Series *series = surface->series;

    *domain = (DomainSummary){surface};
    if (crew_find(&crew, index, series) < 0)
        return -ENOMEM;

    find_longest(domain, series);
    FOREACH_ARRAY (longest, domain->longest, domain->longest_count)
        if (rank(&longest->rankings, &crew,
                 (Selection){.frame = &series->presents[longest->timed.frame]}) < 0)
            return -ENOMEM;
    return rank(&domain->all, &crew, (Selection){.frames = FRAMES_EVERY, .surface = surface}) ?:
           rank(&domain->slow, &crew, (Selection){.frames = FRAMES_SLOW, .surface = surface}) ?:
           rank(&domain->fast, &crew, (Selection){.frames = FRAMES_NORMAL, .surface = surface});
}
