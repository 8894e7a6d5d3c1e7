/* SPDX-License-Identifier: MIT */
#include "agent/analysis/surface.h"

#include <math.h>

#define STEADY_DEVIATION 0.15

static void leave_out_pauses(const Hitches *hitches, double *times) {
    FOREACH_ARRAY (hitch, hitches->items, hitches->count)
        for (size_t i = 0; i < hitch->frame_count && hitch->kind != HITCH_STUTTER; i++)
            times[hitch->frame + i] = NAN;
}

double *surface_frame_times_ms(const SurfaceSummary *surface, const Capture *capture) {
    double *times = frame_times_ms(capture, surface->series);

    if (times)
        leave_out_pauses(&surface->hitches, times);
    return times;
}

int surface_summarise(SurfaceSummary *surface, const Capture *capture, const Series *series) {
    _cleanup_(freep) double *times = frame_times_ms(capture, series);
    const FrameStats *stats = &surface->stats;

    *surface = (SurfaceSummary){series};
    if (!times || hitches_find(&surface->hitches, capture, series, times) < 0)
        return -ENOMEM;

    for (size_t i = 1; i < series->count; i++)
        surface->uneven_part +=
            frame_stands_out(times[i], times[i - 1]) && !hitches_of_frame(&surface->hitches, i);
    leave_out_pauses(&surface->hitches, times);

    frame_stats_compute(&surface->stats, times, series->count);
    frame_stats_add_folded(&surface->stats, &series->folded);
    FOREACH_ARRAY (time, times, stats->timed)
        surface->steady_part += fabs(*time - stats->p50_ms) <= stats->p50_ms * STEADY_DEVIATION;
    surface->steady_part /= (double)MAX(stats->timed, 1);
    surface->uneven_part /= (double)MAX(stats->timed, 1);
    return 0;
}

void surface_clear(SurfaceSummary *surface) {
    free(TAKE(surface->hitches.items));
}
