/* SPDX-License-Identifier: MIT */
#include "agent/analysis/surface.h"

#include <math.h>
#include <string.h>

#include "daemon/common/names.h"

/* Summarises a per-frame figure other than the frame time. An absent one takes no memory. */
static int add_statistics(SurfaceSummary *surface, FrameFigure figure) {
    const Series *series = surface->series;
    size_t count = series->values[figure] || series_has_figure(series, figure) ? series->count : 0;
    _cleanup_(freep) double *values = count ? counted_values(series, figure) : NULL;
    FrameStats stats;

    if (count && !values)
        return -ENOMEM;
    frame_stats_compute_briefly(&stats, values, count);
    frame_stats_add_folded(&stats, series_folded(series, figure));
    memcpy(surface->statistics[figure], stats.statistics, sizeof(stats.statistics));
    surface->measured[figure] = stats.timed + series_folded(series, figure)->measured;
    return 0;
}

static const char *why_not_in_log(const SurfaceSummary *surface, FrameFigure figure) {
    if (frame_figure_infos[figure].absence == REASON_NO_CPU_TIMES &&
        !isnan(surface->statistics[FRAME_FIGURE_CPU_TIME][STAT_AVERAGE]))
        return "PresentMon counts all the time outside the present call as running.";
    return "the log has no such times.";
}

/* The figures before @figure must have their statistics and their reasons. */
static const char *why_absent(const SurfaceSummary *surface, const Capture *capture,
                              FrameFigure figure) {
    const FrameFigureInfo *info = &frame_figure_infos[figure];
    const Reason *note = capture_figure_note(capture, info->absence);

    if (figure == FRAME_FIGURE_DISPLAYED && surface->displayed.dropped)
        return "every frame that is known about was dropped.";
    if (!note && capture_predates_figures(capture))
        return capture->head.info.via == VIA_IMPORT
                   ? "an earlier gfxmon left them out; `gfxmon rm` this capture and import the log again."
                   : PREDATES_FIGURES ".";
    if (capture->head.info.via == VIA_IMPORT)
        return why_not_in_log(surface, figure);
    if (surface->series->domain && !info->derive)
        return "a frame domain has no present calls.";
    if (figure == FRAME_FIGURE_DISPLAY_LATENCY && !surface->why_absent[FRAME_FIGURE_LATENCY])
        return surface->why_absent[FRAME_FIGURE_DISPLAYED]
                   ?: "no frame that followed a key press is known to have been displayed.";
    if (surface->series->values[figure])
        return "only frames that the figures leave out have it.";
    return note ? reason_details(note) : info->why_absent;
}

static const char *why_no_mode(const Capture *capture, const Series *series) {
    if (series->mode[0] || series->domain)
        return NULL;
    if (capture->head.info.via == VIA_IMPORT)
        return "the log does not have it.";
    if (series->mode_variable)
        return "the driver may or may not have obeyed the environment variable that overrides it.";
    if (capture->head.started_late || strcmp(series->api, api_name(API_VULKAN)) == 0)
        return "the program chose it before gfxmon's probes were in.";
    return "the program kept the driver's default, or has several windows that its swap interval may be for.";
}

static void count_displayed(Displayed *displayed, const Series *series) {
    const Folded *shown = &series->folded_shown, *dropped = &series->folded_dropped;
    double counted = (double)shown->measured, time_ns = shown->total + dropped->total;

    *displayed = (Displayed){shown->count, dropped->count};
    FOREACH_ARRAY (present, series->presents, series->count) {
        bool is_shown =
            !isnan(series_figure(series, FRAME_FIGURE_DISPLAYED, present - series->presents));

        displayed->frames += is_shown;
        displayed->dropped += present->is_dropped;
        if (present->fate == FRAME_COUNTS && (is_shown || present->is_dropped)) {
            counted += is_shown;
            time_ns += (double)frame_duration_ns(present);
        }
    }
    displayed->average_fps = time_ns > 0 ? counted * NS_PER_S / time_ns : NAN;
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
    free(TAKE(sorted));

    memcpy(surface->statistics[FRAME_FIGURE_FRAME_TIME], stats->statistics,
           sizeof(stats->statistics));
    surface->measured[FRAME_FIGURE_FRAME_TIME] = stats->timed + series->folded.measured;
    count_displayed(&surface->displayed, series);
    surface->why_no_mode = why_no_mode(capture, series);
    for (FrameFigure figure = FRAME_FIGURE_FRAME_TIME + 1; figure < FRAME_FIGURE_COUNT; figure++) {
        if (add_statistics(surface, figure) < 0)
            return -ENOMEM;
        if (isnan(surface->statistics[figure][STAT_AVERAGE]))
            surface->why_absent[figure] = why_absent(surface, capture, figure);
    }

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
