/* SPDX-License-Identifier: MIT */
/* The hot spots of a frame domain: of all its frames, of the slow and the fast, and of the longest.
 * A frame has the samples of every thread from its begin to its end. */
#pragma once

#include "agent/analysis/profile.h"

#define RANKING_MAX 20
#define LONGEST_FRAMES 5

/* The functions with most samples of their own. */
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

/* The longest first, and of equal ones the earliest. */
void timed_frames_sort(TimedFrame *frames, size_t count);

/* The frames that have a time, the longest first, for the caller to free; or NULL. */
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

/* Whether its usual frame is over before the next sample is due. @surface may be NULL. */
static inline bool domain_is_too_fast(const SurfaceSummary *surface) {
    return surface && surface->series->domain && surface->stats.p50_ms * SAMPLES_PER_S < 1000;
}
