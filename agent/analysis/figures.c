/* SPDX-License-Identifier: MIT */
#include "agent/analysis/figures.h"

#include <math.h>
#include <string.h>

#include "agent/analysis/work.h"
#include "daemon/common/clock.h"

#define SLOWEST "mean of the slowest"
#define NEEDS_FRAMES(count) "not enough frames (needs " count ")"
#define NOT_SAMPLED "not measured (needs over a second of live recording)"

/* clang-format off */
static const RunFigureInfo infos[] = {
    [RUN_DURATION] = {"duration_s", "Duration", "s", 1, OF_PROCESS, SHOWN_ON_PAGE,
                      .heading = "Seconds"},
    [RUN_WORKING] = {"working_s", "From the first frame or launch to the last", "s", 1, OF_PROCESS,
                     SHOWN_IN_COMPARE},
    [RUN_AFTER_LAST] = {"after_last_s", "After the last frame or launch", "s", 1, OF_PROCESS,
                        SHOWN_IN_COMPARE, JOIN_LAST},
    [RUN_DETAIL] = {"detail_s", "Lows, percentiles, stutters and hot spots of the last", "s", 1,
                    OF_PROCESS, SHOWN_IN_COMPARE},
    [RUN_FRAMES] = {"frames", "Frames", "", 0, OF_FRAMES, SHOWN_ON_PAGE},
    [RUN_AVERAGE_FPS] = {"avg_fps", "Average", "fps", 1, OF_RATE, SHOWN_EVERYWHERE, JOIN_MEAN,
                         .heading = "FPS"},
    [RUN_LOW_1_FPS] = {"low_1_percent_fps", "1% low", "fps", 1, OF_RATE, SHOWN_EVERYWHERE, JOIN_MIN,
                       SLOWEST, NEEDS_FRAMES("100"), "1% low"},
    [RUN_P99_FPS] = {"p99_fps", "p99 low", "fps", 1, OF_RATE, SHOWN_ON_PAGE, JOIN_MIN,
                     "what MangoHud calls the 1% low"},
    [RUN_LOW_01_FPS] = {"low_0_1_percent_fps", "0.1% low", "fps", 1, OF_RATE, SHOWN_EVERYWHERE,
                        JOIN_MIN, SLOWEST, NEEDS_FRAMES("1,000")},
    [RUN_AVERAGE_MS] = {NULL, "Average frame", "ms", 2, OF_FRAMES, SHOWN_ON_PAGE, JOIN_MEAN},
    [RUN_P50] = {"p50_ms", "Median frame", "ms", 2, OF_FRAMES, SHOWN_EVERYWHERE, JOIN_MAX},
    [RUN_P95] = {"p95_ms", "95th percentile", "ms", 2, OF_FRAMES, SHOWN_IN_COMPARE, JOIN_MAX},
    [RUN_P99] = {"p99_ms", "99th percentile", "ms", 2, OF_FRAMES, SHOWN_EVERYWHERE, JOIN_MAX,
                 .heading = "p99 ms"},
    [RUN_MAX] = {"max_ms", "Longest frame", "ms", 2, OF_FRAMES, SHOWN_EVERYWHERE, JOIN_MAX},
    [RUN_DISPLAYED_FPS] = {"displayed_fps", "Displayed", "fps", 1, OF_FRAMES, SHOWN_IN_COMPARE,
                           JOIN_MEAN},
    [RUN_DROPPED] = {"dropped_frames", "Dropped frames", "", 0, OF_FRAMES, SHOWN_IN_COMPARE},
    [RUN_STUTTERS] = {"stutters", "Stutters", "", 0, OF_FRAMES, SHOWN_ON_PAGE,
                      .heading = "Stutters"},
    [RUN_LOST_MS] = {"lost_ms", "Lost to stutters", "ms", 0, OF_FRAMES, SHOWN_IN_COMPARE},
    [RUN_OWN_LOST_MS] = {"own_lost_ms", "Lost to stutters, except waiting for a CPU", "ms", 0,
                         OF_FRAMES, SHOWN_IN_COMPARE},
    [RUN_DIPS_LOST_MS] = {"dips_lost_ms", "Lost to dips besides", "ms", 0, OF_FRAMES},
    [RUN_PAUSES] = {"pauses", "Pauses, left out of the figures", "", 0, OF_FRAMES},
    [RUN_PAUSED] = {"paused_s", "Time in pauses", "s", 1, OF_FRAMES},
    [RUN_LAUNCHES] = {"launches", "Kernel launches", "", 0, OF_KERNELS, SHOWN_ON_PAGE,
                      .heading = "Launches"},
    [RUN_FAILED_COMMANDS] = {"failed_commands", "Failed launches and transfers", "", 0, OF_KERNELS},
    [RUN_KERNEL_MS] = {"kernel_ms", "Kernel time", "ms", 2, OF_KERNELS, SHOWN_ON_PAGE,
                       .absence = "no launch was timed", .heading = "Kernel ms"},
    [RUN_CPU] = {"cpu_percent", "CPU", "%", 0, OF_PROCESS, SHOWN_ON_PAGE, JOIN_MEAN, "of one core",
                 NOT_SAMPLED},
    [RUN_FRAME_CPU_MS] = {"frame_cpu_ms", "CPU time per frame", "ms", 2, OF_FRAMES,
                          SHOWN_IN_COMPARE, JOIN_MEAN, "all threads"},
    [RUN_MEMORY] = {"peak_memory_mb", "Memory", "MiB", 0, OF_PROCESS, SHOWN_ON_PAGE, JOIN_MAX,
                    "at its peak", NOT_SAMPLED},
    [RUN_OTHERS_CPU] = {"others_cpu_percent", "CPU of everything else", "%", 0, OF_FRAMES,
                        SHOWN_IN_COMPARE, JOIN_MEAN, "of one core"},
    [RUN_CPU_CLOCK] = {"cpu_clock_mhz", "CPU clock", "MHz", 0, OF_FRAMES, SHOWN_IN_COMPARE,
                       JOIN_MEAN},
    [RUN_CPU_TEMPERATURE] = {"peak_cpu_temperature_c", "CPU temperature", "°C", 0, OF_FRAMES,
                             SHOWN_IN_COMPARE, JOIN_MAX, "at its peak"},
    [RUN_LOST_EVENTS] = {"lost_events", "Lost events", "", 0, OF_PROCESS},
};
/* clang-format on */

/* The rows for the statistics of per-frame figures are made from the table of those figures. */
RunFigureInfo run_figure_info(RunFigure figure) {
    if (figure < RUN_MORE_STATISTICS)
        return infos[figure];

    const FrameFigureInfo *source =
        &frame_figure_infos[1 + (figure - RUN_MORE_STATISTICS) / STATISTICS];
    Statistic statistic = (figure - RUN_MORE_STATISTICS) % STATISTICS;
    RunFigureInfo info = {NULL,
                          "",
                          source->unit,
                          2,
                          OF_FRAMES,
                          statistic == STAT_AVERAGE || statistic == STAT_P99 ? SHOWN_IN_COMPARE
                                                                             : SHOWN_IN_JSON,
                          statistic == STAT_AVERAGE ? JOIN_MEAN : JOIN_MAX,
                          statistic_infos[statistic].word,
                          source->why_absent};

    COPY_STRING(info.title, source->title);
    if (statistic == STAT_AVERAGE)
        COPY_STRING(info.heading, source->heading);
    return info;
}

void run_figures_of_rates(double figures[RUN_FIGURES], const FrameStats *stats) {
    figures_set_absent(figures, RUN_FIGURES);
    if (!stats)
        return;

    figures[RUN_AVERAGE_FPS] = stats->average_fps;
    figures[RUN_LOW_1_FPS] = stats->low_1_fps;
    figures[RUN_P99_FPS] = stats->p99_fps;
    figures[RUN_LOW_01_FPS] = stats->low_01_fps;
}

static void add_durations(double *figures, const Summary *summary) {
    Span work = work_span(summary->capture);
    const CaptureHead *head = &summary->capture->head;
    double end_s = summary->from_s + summary->duration_s;

    figures[RUN_DURATION] = summary->duration_s;
    if (capture_has_minutes(summary->capture))
        figures[RUN_DETAIL] = summary_detail_s(summary);
    else if (work.end_ns)
        figures[RUN_WORKING] = span_ns(work) / NS_PER_S;

    if (head->exit.time_ns)
        end_s = fmin(end_s, seconds_into(summary->capture, head->exit.time_ns));
    if (summary->surface_count)
        figures[RUN_AFTER_LAST] = summary->after_last_frame_s;
    else if (work.end_ns)
        figures[RUN_AFTER_LAST] = fmax(end_s - seconds_into(summary->capture, work.end_ns), 0);
}

static void add_surface(double *figures, const Summary *summary, const SurfaceSummary *surface) {
    FOREACH_FRAME_FIGURE (figure)
        memcpy(&figures[run_statistics_of(figure)], surface->statistics[figure],
               sizeof(surface->statistics[figure]));
    figures[RUN_FRAMES] = (double)series_frames(surface->series);
    if (frame_stats_have_average(&surface->stats))
        figures[RUN_STUTTERS] = (double)summary->groups.stutter_count;

    figures[RUN_DISPLAYED_FPS] = surface->displayed.average_fps;
    if (surface->displayed.frames || surface->displayed.dropped)
        figures[RUN_DROPPED] = (double)surface->displayed.dropped;

    figures[RUN_PAUSES] = (double)surface->series->folded_pauses.count;
    figures[RUN_PAUSED] = surface->series->folded_pauses.total / NS_PER_S;
    FOREACH_ARRAY (hitch, surface->hitches.items, surface->hitches.count)
        if (!hitch_is_stutter(hitch)) {
            figures[RUN_PAUSES]++;
            figures[RUN_PAUSED] += hitch->duration_ms / 1000;
        }
}

static void add_kernels(double *figures, const Summary *summary) {
    const Computed *computed = &summary->capture->computed;

    if (computed->function_count)
        figures[RUN_LAUNCHES] = (double)summary->capture->head.launches;
    if (summary->compute.all_kernels.total_ns > 0)
        figures[RUN_KERNEL_MS] = summary->compute.all_kernels.total_ns / NS_PER_MS;
    FOREACH_ARRAY (function, computed->functions, computed->function_count)
        if (function->returns && (function->kind == CALL_LAUNCH || function->kind == CALL_TRANSFER))
            figures[RUN_FAILED_COMMANDS] =
                fmax(figures[RUN_FAILED_COMMANDS], 0) + (double)function->errors;
}

static void add_readings(double *figures, const Readings *readings) {
    const ReadingSeries *others = readings_find(readings, READING_OTHERS_CPU);
    const ReadingSeries *clock = readings_find(readings, READING_CPU_CLOCK);
    const ReadingSeries *temperature = readings_find(readings, READING_CPU_TEMPERATURE);

    figures[RUN_OTHERS_CPU] = others ? reading_average(others) : NAN;
    figures[RUN_CPU_CLOCK] = clock ? reading_average(clock) : NAN;
    figures[RUN_CPU_TEMPERATURE] = temperature ? temperature->most : NAN;
}

void run_figures_compute(double figures[RUN_FIGURES], const Summary *summary,
                         const SurfaceSummary *surface) {
    run_figures_of_rates(figures, surface ? &surface->stats : NULL);
    if (surface)
        add_surface(figures, summary, surface);
    add_durations(figures, summary);
    add_kernels(figures, summary);
    add_readings(figures, &summary->capture->readings);
    figures[RUN_CPU] = summary->cpu_percent;
    figures[RUN_MEMORY] = summary->peak_memory_mb;
    figures[RUN_LOST_EVENTS] = summary->lost_events;
}
