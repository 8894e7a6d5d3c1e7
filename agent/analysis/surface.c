/* SPDX-License-Identifier: MIT */
#include "agent/analysis/surface.h"

#include <math.h>
#include <string.h>

#define STEADY_DEVIATION 0.15

/* Summarises a per-frame figure other than the frame time. An absent one takes no memory. */
static int add_statistics(SurfaceSummary *surface, FrameFigure figure) {
    const Series *series = surface->series;
    size_t count = series_has_figure(series, figure) ? series->count : 0;
    _cleanup_(freep) double *values = count ? counted_values(series, figure) : NULL;
    FrameStats stats;

    if (count && !values)
        return -ENOMEM;
    frame_stats_compute(&stats, values, count);
    frame_stats_add_folded(&stats, series_folded(series, figure));
    memcpy(surface->statistics[figure], stats.statistics, sizeof(stats.statistics));
    return 0;
}

static void set_freezes_apart(SurfaceSummary *surface, const double *sorted) {
    const Series *series = surface->series;
    const Folded *frozen = &series->folded_freezes;
    size_t count = surface->stats.timed;

    surface->freezes = frozen->measured;
    surface->frozen_ms = frozen->total / NS_PER_MS;
    for (; count && sorted[count - 1] >= FREEZE_MS; count--) {
        surface->freezes++;
        surface->frozen_ms += sorted[count - 1];
    }
    if (!surface->freezes)
        return;

    frame_stats_of_sorted(&surface->without_freezes, sorted, count);
    frame_stats_add_folded(&surface->without_freezes,
                           &(Folded){.measured = MAX(series->folded.measured - frozen->measured, 0),
                                     .total = fmax(series->folded.total - frozen->total, 0)});
}

int surface_summarise(SurfaceSummary *surface, const Capture *capture, const Series *series) {

    _cleanup_(freep) double *sorted = counted_values(series, FRAME_FIGURE_FRAME_TIME);
    const FrameStats *stats = &surface->stats;

    *surface = (SurfaceSummary){series};
    if (!sorted)
        return -ENOMEM;
    frame_stats_compute(&surface->stats, sorted, series->count);
    frame_stats_add_folded(&surface->stats, &series->folded);
    if (series_has_freezes(series, stats->p50_ms))
        set_freezes_apart(surface, sorted);
    FOREACH_ARRAY (time, sorted, stats->timed)
        surface->steady_part += fabs(*time - stats->p50_ms) <= stats->p50_ms * STEADY_DEVIATION;
    surface->steady_part /= (double)MAX(stats->timed, 1);
    free(TAKE(sorted));

    memcpy(surface->statistics[FRAME_FIGURE_FRAME_TIME], stats->statistics,
           sizeof(stats->statistics));
    FOREACH_FRAME_FIGURE (figure)
        if (figure != FRAME_FIGURE_FRAME_TIME && add_statistics(surface, figure) < 0)
            return -ENOMEM;

    _cleanup_(freep) double *times = counted_values(series, FRAME_FIGURE_FRAME_TIME);
    if (!times || hitches_find(&surface->hitches, capture, series, times, stats->p50_ms) < 0)
        return -ENOMEM;
    for (size_t i = 1; i < series->count; i++)
        surface->uneven_part +=
            frame_stands_out(times[i], times[i - 1]) && !hitches_of_frame(&surface->hitches, i);
    surface->uneven_part /= (double)MAX(stats->timed, 1);
    return 0;
}

void surface_clear(SurfaceSummary *surface) {
    free(TAKE(surface->hitches.items));
}
