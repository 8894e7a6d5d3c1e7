/* SPDX-License-Identifier: MIT */
#include "agent/analysis/digest.h"

#include <math.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/text.h"

const RunFigureInfo run_figure_infos[RUN_FIGURES] = {
    [RUN_DURATION] = {"duration_s", "Duration", " s", 1},
    [RUN_DETAIL] = {"detail_s", "Lows, percentiles, stutters and hot spots of the last", " s", 1},
    [RUN_FRAMES] = {"frames", "Frames", "", 0},
    [RUN_AVERAGE_FPS] = {"avg_fps", "Average", " fps", 1},
    [RUN_LOW_1_FPS] = {"low_1_percent_fps", "1% low, mean of the slowest", " fps", 1},
    [RUN_P99_FPS] = {"p99_fps", "1% low, at the percentile", " fps", 1},
    [RUN_LOW_01_FPS] = {"low_0_1_percent_fps", "0.1% low, mean of the slowest", " fps", 1},
    [RUN_P50] = {"p50_ms", "Frame time p50", " ms", 2},
    [RUN_P95] = {"p95_ms", "Frame time p95", " ms", 2},
    [RUN_P99] = {"p99_ms", "Frame time p99", " ms", 2},
    [RUN_MAX] = {"max_ms", "Longest frame", " ms", 2},
    [RUN_STUTTERS] = {"stutters", "Stutters", "", 0},
    [RUN_LOST_MS] = {"lost_ms", "Lost to stutters", " ms", 0},
    [RUN_PAUSES] = {"pauses", "Pauses, left out of the above", "", 0},
    [RUN_PAUSED] = {"paused_s", "Time in pauses", " s", 1},
    [RUN_LAUNCHES] = {"launches", "Launches", "", 0},
    [RUN_KERNEL_MS] = {"kernel_ms", "Kernel time", " ms", 2},
    [RUN_CPU] = {"cpu_percent", "CPU, of one core", "%", 0},
    [RUN_MEMORY] = {"peak_memory_mb", "Memory", " MiB", 0},
    [RUN_LOST_EVENTS] = {"lost_events", "Lost events", "", 0},
};

static int add_frames(RunDigest *digest, const Summary *summary) {
    const SurfaceSummary *surface = summary->surfaces;
    const FrameStats *stats = &surface->stats;
    _cleanup_(freep) double *times = surface_frame_times_ms(surface, summary->capture);
    double *figures = digest->record.figures;

    if (!times)
        return -ENOMEM;
    figures[RUN_FRAMES] = (double)series_frames(surface->series);
    figures[RUN_PAUSES] = (double)surface->series->folded_pauses.count;
    figures[RUN_PAUSED] = surface->series->folded_pauses.total / NS_PER_S;
    FOREACH_ARRAY (hitch, surface->hitches.items, surface->hitches.count)
        if (hitch->kind != HITCH_STUTTER) {
            figures[RUN_PAUSES]++;
            figures[RUN_PAUSED] += hitch->duration_ms / 1000;
        }
    if (!frame_stats_have_average(stats))
        return 0;

    figures[RUN_AVERAGE_FPS] = stats->average_fps;
    figures[RUN_LOW_1_FPS] = stats->low_1_fps;
    figures[RUN_P99_FPS] = stats->p99_fps;
    figures[RUN_LOW_01_FPS] = stats->low_01_fps;
    figures[RUN_P50] = stats->p50_ms;
    figures[RUN_P95] = stats->p95_ms;
    figures[RUN_P99] = stats->p99_ms;
    figures[RUN_MAX] = stats->max_ms;
    figures[RUN_STUTTERS] = (double)summary->groups.stutter_count;
    figures[RUN_LOST_MS] = summary->groups.lost_ms;
    FOREACH_ARRAY (group, summary->groups.items, summary->groups.count)
        digest->record.stutters[group->cause] += (double)group->count;

    estimate_frames(digest->record.estimates, surface, times);
    if (stats->timed)
        memcpy(digest->percentiles_ms, stats->percentiles_ms, sizeof(digest->percentiles_ms));
    return 0;
}

/* Namesakes are told apart by the order of their first launches. */
static void name_kernel(char out[DIGEST_NAME_SIZE], const Computed *computed,
                        const ComputeKernel *kernel) {
    size_t earlier = 0;

    FOREACH_ARRAY (other, computed->kernels, kernel - computed->kernels)
        earlier += strcmp(other->name, kernel->name) == 0;
    text_escape(out, DIGEST_NAME_SIZE - 24, kernel->name);
    if (earlier)
        sprintf(out + strlen(out), " (%zu)", earlier + 1);
}

static int add_kernels(RunDigest *digest, const Summary *summary) {
    const Computed *computed = &summary->capture->computed;
    _cleanup_(freep) Estimate *each = calloc(computed->kernel_count + 1, sizeof(*each));
    Estimate *all = &digest->record.estimates[METRIC_KERNEL_TIME];

    if (!each || estimate_kernels(all, each, summary) < 0)
        return -ENOMEM;
    digest->timing = summary->compute.all_kernels.timing;
    digest->record.figures[RUN_KERNEL_MS] = all->value;
    if (computed->function_count)
        digest->record.figures[RUN_LAUNCHES] = (double)summary->capture->head.launches;

    FOREACH_ARRAY (ranked, summary->compute.kernels, MIN(computed->kernel_count, DIGEST_KERNELS)) {
        NamedEstimate *kernel = &digest->kernels[digest->kernel_count++];

        name_kernel(kernel->name, computed, ranked->kernel);
        kernel->estimate = each[ranked->kernel - computed->kernels];
    }
    return 0;
}

/* Auto-detect's samples are of late frames only. */
static void add_hotspots(RunDigest *digest, const Summary *summary) {
    FOREACH_ARRAY (spot, summary->hotspots, MIN(summary->hotspot_count, DIGEST_HOTSPOTS)) {
        if (spot->self <= 0 || !capture_is_profile(summary->capture))
            return;

        NamedEstimate *hotspot = &digest->hotspots[digest->hotspot_count++];
        text_escape(hotspot->name, sizeof(hotspot->name), spot->name);
        hotspot->estimate.value = 100 * spot->self / summary->profile.weight;
    }
}

static int digest_compute(RunDigest *digest, const Summary *summary) {
    const CaptureInfo *info = &summary->capture->head.info;
    RunRecord *record = &digest->record;

    *digest = (RunDigest){{.start_unix_ns = info->start_unix_ns}, summary->capture->head};
    COPY_STRING(record->id, info->id);
    COPY_STRING(record->name, info->name);
    setup_describe(&record->setup, summary);
    FOREACH_ARRAY (figure, record->figures, RUN_FIGURES)
        *figure = NAN;
    FOREACH_ARRAY (estimate, record->estimates, METRICS)
        *estimate = NO_ESTIMATE;
    FOREACH_ARRAY (time, digest->percentiles_ms, PERCENTILES)
        *time = NAN;

    record->figures[RUN_DURATION] = summary->duration_s;
    if (capture_has_minutes(summary->capture))
        record->figures[RUN_DETAIL] = summary_detail_s(summary);
    record->figures[RUN_CPU] = summary->cpu_percent;
    record->figures[RUN_MEMORY] = summary->peak_memory_mb;
    record->figures[RUN_LOST_EVENTS] = summary->lost_events;
    FOREACH_ARRAY (note, summary->capture->notes, summary->capture->note_count)
        digest->is_sampled |= note->code == REASON_IMPORT_SAMPLED;
    add_hotspots(digest, summary);
    return (summary->surface_count ? add_frames(digest, summary) : 0)
               ?: add_kernels(digest, summary);
}

int digest_read(RunDigest *digest, const char *path, const Part *part, Progress *progress,
                Reason *why) {
    _cleanup_(capture_clear) Capture capture = {};
    _cleanup_(summary_clear) Summary summary = {};

    if (capture_read_part(&capture, path, part, progress, why) < 0)
        return -ECANCELED;
    return summary_compute(&summary, &capture) < 0 || digest_compute(digest, &summary) < 0
               ? reason_out_of_memory(why)
               : 0;
}
