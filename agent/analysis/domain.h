/* SPDX-License-Identifier: MIT */
/* Ranks the hot spots of an ITT frame domain: in all its frames, in the slow and the fast ones, and
 * in each of the longest. A frame gets the time of the threads that worked for it (crew.h). */
#pragma once

#include "agent/analysis/hotspots.h"

#define RANKING_MAX 20
#define LONGEST_FRAMES 5

/* A ranking lists the functions that have the most time of their own. */
typedef struct Ranking {
    bool is_wall;
    size_t frames, samples;
    double weight;
    Hotspot spots[RANKING_MAX];
    size_t count;
    LeftOut left_out[OMISSIONS];
} Ranking;

int ranking_compute(Ranking *ranking, const Capture *capture, const Selection *selection);

/* These rank the same frames by CPU time, and by running and waiting together. The second has
 * nothing if the capture has no waits. */
typedef struct Rankings {
    Ranking cpu, wall;
} Rankings;

/* Returns the ranking that says most about where the frames' time went. */
static inline const Ranking *rankings_best(const Rankings *rankings) {
    return rankings->wall.count ? &rankings->wall : &rankings->cpu;
}

typedef struct TimedFrame {
    double duration_ms;
    size_t frame;
} TimedFrame;

/* Sorts the longest frame first, and of equal frames the earliest. */
void timed_frames_sort(TimedFrame *frames, size_t count);

/* Returns the timed frames, the longest first, for the caller to free. Returns NULL if memory runs
 * out. */
TimedFrame *frames_by_duration(const Capture *capture, const Series *series, size_t *count);

typedef struct DomainSummary {
    const SurfaceSummary *surface;
    Rankings all, slow, fast;
    struct {
        TimedFrame timed;
        Rankings rankings;
    } longest[LONGEST_FRAMES];
    size_t longest_count;
} DomainSummary;

int domain_summarise(DomainSummary *domain, const ThreadIndex *index,
                     const SurfaceSummary *surface);

/* Tells whether a domain's median frame is shorter than the time between two samples. @surface may
 * be NULL. */
static inline bool domain_is_too_fast(const SurfaceSummary *surface) {
    return surface && surface->series->domain && surface->stats.p50_ms * SAMPLES_PER_S < 1000;
}
