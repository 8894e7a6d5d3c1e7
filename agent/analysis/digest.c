/* SPDX-License-Identifier: MIT */
#include "agent/analysis/digest.h"

#include <math.h>
#include <string.h>

#include "agent/analysis/work.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

/* A driver may compile each kernel at its first launch, so the first commands of a run are left out
 * of the time between kernels. */
#define FIRST_COMMANDS_ONE_IN 8

/* Estimates the other windows' averages. Returns the main surface, or NULL if memory runs out. */
static const SurfaceSummary *add_windows(Windows *windows, const Summary *summary,
                                         const Windows *model) {
    const SurfaceSummary *main = work_main_surface(summary), *found[DIGEST_WINDOWS] = {},
                         *window = NULL;

    windows->count = 0;
    while (windows->count < DIGEST_WINDOWS && (window = work_next_window(summary, window)))
        found[windows->count++] = window;
    if (model && model->count == windows->count && model->main < model->count)
        main = found[model->main];

    windows->main = windows->count;
    for (size_t i = 0; i < windows->count; i++) {
        Estimate estimates[METRICS];

        if (found[i] == main) {
            windows->main = i;
            continue;
        }

        _cleanup_(freep) double *times = counted_values(found[i]->series, FRAME_FIGURE_FRAME_TIME);
        if (!times)
            return NULL;
        estimate_frames(estimates, found[i], times);
        windows->averages[i] = estimates[METRIC_AVERAGE];
    }
    return main;
}

/* The process's CPU time is read once a second, so a shorter run has only the CPU time of its
 * presenting thread. */
static void add_frame_cpu(RunDigest *digest, const Capture *capture, const Series *series,
                          const double *times) {
    Span counted = {INT64_MAX, 0};
    double thread_us = 0, waited_us = 0, frames = 0;

    FOREACH_ARRAY (present, series->presents, series->count)
        if (!isnan(times[present - series->presents])) {
            counted = (Span){MIN(counted.start_ns, present->start_ns), present->time_ns};
            thread_us += present->cpu_us;
            waited_us += present->runnable_us;
            frames++;
        }
    digest->costs[COST_THREAD_WAIT_MS] = waited_us / US_PER_MS / fmax(frames, 1);
    if (thread_us > 0)
        digest->costs[COST_THREAD_CPU_MS] = thread_us / US_PER_MS / frames;

    size_t first = SORTED_FIND(capture->usage, capture->usage_count, counted.start_ns);
    size_t end = SORTED_FIND(capture->usage, capture->usage_count, counted.end_ns);
    if (first + 1 >= end)
        return;

    const UsageSample *from = &capture->usage[first], *to = &capture->usage[end - 1];
    size_t between = SORTED_FIND(series->presents, series->count, to->time_ns) -
                     SORTED_FIND(series->presents, series->count, from->time_ns);
    if (between)
        digest->record.figures[RUN_FRAME_CPU_MS] =
            (double)(to->cpu_ns - from->cpu_ns) / NS_PER_MS / (double)between;
}

/* Time spent waiting for a CPU says more about the machine than about the program, so it is left
 * out of the program's own lost time. */
static void add_lost_time(RunDigest *digest, const Summary *summary, const Series *series) {
    const Groups *groups = &summary->groups;
    double folded_ms = series->folded_freezes.total / NS_PER_MS, total_ms = folded_ms, most_ms = 0;

    for (size_t i = 0; i < groups->hitch_count; i++) {
        const Hitch *hitch = groups->hitches[i];
        double waited_ms = hitch->series->presents[hitch->frame].runnable_us / (double)US_PER_MS;
        double own_ms = fmax(hitch->lost_ms - waited_ms, 0);

        /* A cause is only a stutter's largest share, so it decides only where the wait for a CPU
         * was not measured. */
        if (!hitch_is_stutter(hitch) ||
            (!waited_ms && hitch_culprit(hitch)->cause == CAUSE_SCHEDULING))
            continue;
        total_ms += own_ms;
        if (hitch->duration_ms < FREEZE_MS)
            most_ms = fmax(most_ms, own_ms);
    }
    digest->record.figures[RUN_LOST_MS] = groups->lost_ms + folded_ms;
    digest->record.figures[RUN_OWN_LOST_MS] = total_ms;
    digest->costs[COST_CHANCE_HITCH_MS] = most_ms;
}

static void add_dips(RunDigest *digest, const Dips *dips) {
    const Dip *worst = &(Dip){};

    FOREACH_ARRAY (dip, dips->items, dips->count)
        if (dip->cause != CAUSE_SCHEDULING && dip->lost_ms > worst->lost_ms)
            worst = dip;
    digest->record.figures[RUN_DIPS_LOST_MS] = dips->lost_ms;
    digest->costs[COST_SLOWEST_FRAME_MS] = dips->slowest_ms > 0 ? dips->slowest_ms : NAN;
    digest->costs[COST_DIP_FRAME_MS] = worst->frame_ms;
    digest->costs[COST_DIP_MS] = span_ns(worst->span) / NS_PER_MS;
}

void record_count_causes(RunRecord *record, const Summary *summary) {
    FOREACH_ARRAY (group, summary->groups.items, summary->groups.count)
        record->stutters[group->kind.cause] += (double)group->count;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        record->stutters[cause] += (double)summary->dips.absorbed[cause];
    FOREACH_ARRAY (dip, summary->dips.items, summary->dips.count)
        if (dip->cause < CAUSE_COUNT)
            record->dips[dip->cause]++;
}

/* Adds the times without frames that no frame time of the main surface includes. */
static void add_silences(double costs[COSTS], const Summary *summary, const SurfaceSummary *main) {
    costs[COST_BLANK_S] = summary->longest_blank_s;
    costs[COST_STOPPED_EARLY_S] = work_stopped_early_s(summary->capture);
    costs[COST_STARTUP_S] = 0;
    costs[COST_IDLE_S] = main->series->folded_pauses.total / NS_PER_S;
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        FOREACH_ARRAY (hitch, surface->hitches.items, surface->hitches.count)
            if (hitch->fate == FRAME_STARTUP)
                costs[COST_STARTUP_S] = fmax(costs[COST_STARTUP_S], hitch->duration_ms / 1000);
            else if (!hitch_is_stutter(hitch) && surface == main)
                costs[COST_IDLE_S] += hitch->duration_ms / 1000;
}

static int add_frames(RunDigest *digest, const Summary *summary, const SurfaceSummary *surface) {
    const FrameStats *stats = &surface->stats;
    _cleanup_(freep) double *times = counted_values(surface->series, FRAME_FIGURE_FRAME_TIME);

    if (!times)
        return -ENOMEM;
    add_silences(digest->costs, summary, surface);
    if (!frame_stats_have_average(stats))
        return 0;

    add_lost_time(digest, summary, surface->series);
    add_dips(digest, &summary->dips);
    record_count_causes(&digest->record, summary);
    add_frame_cpu(digest, summary->capture, surface->series, times);
    estimate_frames(digest->record.estimates, surface, times);
    if (digest->windows.main < digest->windows.count)
        digest->windows.averages[digest->windows.main] = digest->record.estimates[METRIC_AVERAGE];
    if (stats->timed)
        memcpy(digest->percentiles_ms, stats->percentiles_ms, sizeof(digest->percentiles_ms));
    return 0;
}

/* Kernels with the same name are numbered in the order of their first launches. */
static void name_kernel(char out[DIGEST_NAME_SIZE], const Computed *computed,
                        const ComputeKernel *kernel) {
    size_t earlier = 0;

    FOREACH_ARRAY (other, computed->kernels, kernel - computed->kernels)
        earlier += strcmp(other->name, kernel->name) == 0;
    text_escape(out, DIGEST_NAME_SIZE - 24, kernel->name);
    if (earlier)
        sprintf(out + strlen(out), " (%zu)", earlier + 1);
}

static void add_launching(double costs[COSTS], const Capture *capture) {
    const Computed *computed = &capture->computed;
    size_t skipped = computed->command_count / FIRST_COMMANDS_ONE_IN;
    DeviceTime kernels = device_time_of_folded(&(Folded){});
    int64_t start_ns = 0;

    FOREACH_ARRAY (command, computed->commands, computed->command_count)
        if (command->kernel && command->timing != TIMING_NONE &&
            command >= computed->commands + skipped) {
            start_ns = start_ns ?: command->span.start_ns;
            device_time_add(&kernels, command);
        }
    if (!kernels.timed || capture->head.frames || capture_has_minutes(capture))
        return;
    costs[COST_LAUNCHING_S] = (double)(work_span(capture).end_ns - start_ns) / NS_PER_S;
    costs[COST_BETWEEN_KERNELS_S] = fmax(costs[COST_LAUNCHING_S] - kernels.total_ns / NS_PER_S, 0);
}

static int add_kernels(RunDigest *digest, const Summary *summary) {
    const Computed *computed = &summary->capture->computed;
    _cleanup_(freep) Estimate *each = calloc(computed->kernel_count + 1, sizeof(*each));
    Estimate *all = &digest->record.estimates[METRIC_KERNEL_TIME];

    if (!each || estimate_kernels(all, each, summary) < 0)
        return -ENOMEM;
    add_launching(digest->costs, summary->capture);
    digest->costs[COST_BUILDING_S] = 0;
    FOREACH_ARRAY (program, computed->programs, computed->program_count)
        digest->costs[COST_BUILDING_S] += (double)program->build_ns / NS_PER_S;
    digest->timing = summary->compute.all_kernels.timing;

    FOREACH_ARRAY (ranked, summary->compute.kernels, MIN(computed->kernel_count, DIGEST_KERNELS)) {
        NamedEstimate *kernel = &digest->kernels[digest->kernel_count++];

        name_kernel(kernel->name, computed, ranked->kernel);
        kernel->estimate = each[ranked->kernel - computed->kernels];
    }
    return 0;
}

/* Auto-detect samples only late frames, so only a profile has hot spots to compare. */
static void add_hotspots(RunDigest *digest, const Summary *summary) {
    FOREACH_ARRAY (spot, summary->hotspots, MIN(summary->hotspot_count, DIGEST_HOTSPOTS)) {
        if (spot->self <= 0 || !capture_is_profile(summary->capture))
            return;

        NamedEstimate *hotspot = &digest->hotspots[digest->hotspot_count++];
        text_escape(hotspot->name, sizeof(hotspot->name), spot->name);
        hotspot->estimate.value = 100 * spot->self / summary->profile.weight;
    }
}

static int digest_compute(RunDigest *digest, const Summary *summary, const RunDigest *model) {
    const CaptureInfo *info = &summary->capture->head.info;
    RunRecord *record = &digest->record;

    *digest = (RunDigest){{.start_unix_ns = info->start_unix_ns, .rule = FIGURES_RULE},
                          summary->capture->head};
    COPY_STRING(record->id, info->id);
    COPY_STRING(record->name, info->name);
    COPY_STRING(record->title, info->title);
    COPY_STRING(record->continues, info->continues);
    program_key_make(record->program, info);
    setup_describe(&record->setup, summary);
    figures_set_absent(digest->costs, COSTS);
    figures_set_absent(digest->percentiles_ms, PERCENTILES);
    FOREACH_ARRAY (estimate, record->estimates, METRICS)
        *estimate = NO_ESTIMATE;

    FOREACH_ARRAY (note, summary->capture->notes, summary->capture->note_count) {
        record->is_sampled |= note->code == REASON_IMPORT_SAMPLED;
        digest->is_resumed |= note->code == REASON_RESUMED;
    }
    add_hotspots(digest, summary);

    const SurfaceSummary *surface = NULL;
    if (summary->surface_count &&
        !(surface = add_windows(&digest->windows, summary, model ? &model->windows : NULL)))
        return -ENOMEM;
    run_figures_compute(record->figures, summary, surface);
    if (surface && add_frames(digest, summary, surface) < 0)
        return -ENOMEM;
    return add_kernels(digest, summary);
}

/* Two like runs can fall on either side of the threshold for a dip. So that their figures agree all
 * the same, the stutters that a report leaves to a dip count as stutters here. */
static int take_back_stutters(Summary *summary) {
    Dips *dips = &summary->dips;
    double others_ms = summary->groups.lost_ms;

    if (!dips->has_absorbed)
        return 0;
    groups_clear(&summary->groups);
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count) {
        surface_clear(surface);
        if (surface_summarise(surface, summary->capture, surface->series) < 0)
            return -ENOMEM;
    }

    int r = groups_compute(&summary->groups, &summary->capture->evidence, summary->surfaces,
                           summary->surface_count);
    *dips =
        (Dips){dips->items, dips->count,
               fmax(dips->lost_ms - (summary->groups.lost_ms - others_ms), 0), dips->slowest_ms};
    return r;
}

int digest_read(RunDigest *digest, const char *path, const Part *part, const RunDigest *model,
                Progress *progress, Reason *why) {
    _cleanup_(capture_clear) Capture capture = {};
    _cleanup_(summary_clear) Summary summary = {};

    if (capture_read_part(&capture, path, part, progress, why) < 0)
        return -ECANCELED;
    return summary_compute(&summary, &capture) < 0 || take_back_stutters(&summary) < 0 ||
                   digest_compute(digest, &summary, model) < 0
               ? reason_out_of_memory(why)
               : 0;
}
