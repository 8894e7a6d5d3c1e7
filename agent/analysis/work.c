/* SPDX-License-Identifier: MIT */
#include "agent/analysis/work.h"

#include <math.h>

#include "agent/analysis/estimate.h"
#include "daemon/common/clock.h"

/* A window that drew for this share of the longest one's time counts as having drawn equally
 * long. */
#define AS_LONG_MIN 0.9

/* Two windows drew side by side if they overlap this long. A splash window may close a moment after
 * the next one opens. */
#define SIDE_BY_SIDE_MIN_NS (NS_PER_S / 2)

static double timed_frames(const SurfaceSummary *surface) {
    return (double)surface->stats.timed + (double)surface->series->folded.measured;
}

static bool is_window_to_judge(const SurfaceSummary *surface) {
    return !surface->series->domain &&
           timed_frames(surface) >= metric_infos[METRIC_AVERAGE].count_min;
}

static double drawn_ms(const SurfaceSummary *surface) {
    return is_window_to_judge(surface) ? timed_frames(surface) * surface->stats.average_ms : 0;
}

const SurfaceSummary *work_main_surface(const Summary *summary) {
    double longest_ms = 0;

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        longest_ms = fmax(longest_ms, drawn_ms(surface));
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (drawn_ms(surface) >= longest_ms * AS_LONG_MIN)
            return surface;
    return NULL;
}

const SurfaceSummary *work_next_window(const Summary *summary, const SurfaceSummary *previous) {
    const SurfaceSummary *next = NULL;

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (is_window_to_judge(surface) && (!previous || surface->series > previous->series) &&
            (!next || surface->series < next->series))
            next = surface;
    return next;
}

static void span_include(Span *span, int64_t start_ns, int64_t end_ns) {
    *span = (Span){span->end_ns ? MIN(span->start_ns, start_ns) : start_ns,
                   MAX(span->end_ns, MAX(start_ns, end_ns))};
}

Span work_span(const Capture *capture) {
    Span work = {};

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (series->count)
            span_include(&work, series->presents[0].time_ns,
                         series->presents[series->count - 1].time_ns);
    FOREACH_ARRAY (command, capture->computed.commands, capture->computed.command_count)
        if (command->kernel)
            span_include(&work, command->call->span.start_ns,
                         MAX(command->call->span.end_ns, command->span.end_ns));
    return work;
}

/* Returns zeros for a domain, and for a window whose frames are all folded. */
static Span window_span(const Series *series) {
    if (series->domain || !series->count)
        return (Span){};
    return (Span){series->presents[0].time_ns, series->presents[series->count - 1].time_ns};
}

double work_stopped_early_s(const Capture *capture) {
    Span last = {};
    int64_t early_ns = 0;

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (window_span(series).end_ns > last.end_ns)
            last = window_span(series);
    FOREACH_ARRAY (series, capture->series, capture->series_count) {
        Span span = window_span(series);

        if (span.end_ns - MAX(span.start_ns, last.start_ns) >= SIDE_BY_SIDE_MIN_NS)
            early_ns = MAX(early_ns, last.end_ns - span.end_ns);
    }
    return (double)early_ns / NS_PER_S;
}
