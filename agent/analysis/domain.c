/* SPDX-License-Identifier: MIT */
#include "agent/analysis/domain.h"

int ranking_compute(Ranking *ranking, const Capture *capture, const Selection *selection) {
    _cleanup_(profile_clear) Profile profile = {};
    _cleanup_(freep) Hotspot *spots = NULL;
    size_t count = 0;

    if (profile_select(&profile, capture, selection) < 0 ||
        (profile.samples && !(spots = hotspots_rank(&profile, BY_FUNCTION, &count))))
        return -ENOMEM;

    *ranking = (Ranking){profile.frames, profile.samples, profile.weight};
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

static int rank_frames(Ranking *ranking, const Capture *capture, const SurfaceSummary *surface,
                       FrameChoice frames) {
    return ranking_compute(ranking, capture, &(Selection){.frames = frames, .surface = surface});
}

int domain_summarise(DomainSummary *domain, const Capture *capture, const SurfaceSummary *surface) {
    size_t count = 0;
    _cleanup_(freep) TimedFrame *frames = frames_by_duration(capture, surface->series, &count);

    *domain = (DomainSummary){surface, .longest_count = MIN(count, LONGEST_FRAMES)};
    if (!frames)
        return -ENOMEM;

    for (size_t i = 0; i < domain->longest_count; i++) {
        Selection selection = {frame_span(&surface->series->presents[frames[i].frame])};

        domain->longest[i].timed = frames[i];
        if (ranking_compute(&domain->longest[i].ranking, capture, &selection) < 0)
            return -ENOMEM;
    }
    return rank_frames(&domain->all, capture, surface, FRAMES_EVERY) ?:
           rank_frames(&domain->slow, capture, surface, FRAMES_SLOW) ?:
           rank_frames(&domain->fast, capture, surface, FRAMES_NORMAL);
}
