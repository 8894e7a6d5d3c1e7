/* SPDX-License-Identifier: MIT */
/* Ranks the hot spots of an ITT frame domain: in all its frames, in the slow and the fast ones, and
 * in each of the longest. A frame gets the samples of every thread between its begin and its
 * end. */
#pragma once

#include "agent/analysis/profile.h"

#define RANKING_MAX 20
#define LONGEST_FRAMES 5

/* A ranking lists the functions that have the most samples of their own. */
typedef struct Ranking {
    size_t frames, samples;
    double weight;
    Hotspot spots[RANKING_MAX];
    size_t count;
} Ranking;

int ranking_compute(Ranking *ranking, const Capture *capture, const Selection *selection);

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
    Ranking all, slow, fast;
    struct {
        TimedFrame timed;
        Ranking ranking;
    } longest[LONGEST_FRAMES];
    size_t longest_count;
} DomainSummary;

int domain_summarise(DomainSummary *domain, const Capture *capture, const SurfaceSummary *surface);

/* Tells whether a domain's median frame is shorter than the time between two samples. @surface may
 * be NULL. */
static inline bool domain_is_too_fast(const SurfaceSummary *surface) {
    return surface && surface->series->domain && surface->stats.p50_ms * SAMPLES_PER_S < 1000;
}
