/* SPDX-License-Identifier: MIT */
#include "agent/analysis/frames.h"

#include <math.h>

#include "daemon/common/clock.h"

const StatisticInfo statistic_infos[STATISTICS] = {
    [STAT_AVERAGE] = {"avg", "average"},  [STAT_P50] = {"p50", "p50", 50},
    [STAT_P95] = {"p95", "p95", 95},      [STAT_P99] = {"p99", "p99", 99},
    [STAT_MAX] = {"max", "maximum", 100},
};

static GapCursor gaps_of(const Capture *capture) {
    return (GapCursor){capture->gaps, capture->gap_count, capture->folded_gaps.last_ns};
}

static double time_ms_if(bool wanted, const Present *frame) {
    return wanted ? (double)frame_duration_ns(frame) / NS_PER_MS : NAN;
}

double *frame_times_ms(const Capture *capture, const Series *series) {
    double *times = calloc(series->count + 1, sizeof(*times));
    GapCursor gaps = gaps_of(capture);

    for (size_t i = 0; times && i < series->count; i++)
        times[i] = time_ms_if(frame_is_timed(&series->presents[i], &gaps), &series->presents[i]);
    return times;
}

/* A part has the start-up of the whole capture, so the frames before it are put back for this. */
static void find_startup(FrameRule *rule, const Series *series, GapCursor gaps) {
    Present frames[3 * STARTUP_FRAMES_MAX];
    size_t count = 0;

    if (series->skipped != series->earlier_count)
        return;
    FOREACH_ARRAY (present, series->earlier, series->earlier_count)
        frames[count++] = *present;
    FOREACH_ARRAY (present, series->presents,
                   MIN(series->count, COUNT_OF(frames) - series->earlier_count))
        frames[count++] = *present;
    for (size_t i = 0; i <= series->earlier_count && i < count; i++)
        frames[i].start_ns = i ? frames[i - 1].time_ns : -1;
    frame_rule_find_startup(rule, frames, count, gaps, true);
}

uint8_t *frame_fates(const Capture *capture, const Series *series) {
    const CaptureHead *head = &capture->head;
    uint8_t *fates = calloc(series->count + 1, sizeof(*fates));
    GapCursor gaps = gaps_of(capture);
    FrameRule rule = {};

    /* What a program marks, or a user has chosen to log, is meant to count. */
    bool has_pauses = !series->domain && head->info.via != VIA_IMPORT;
    if (has_pauses && !startup_was_missed(&head->info, head->started_late))
        find_startup(&rule, series, gaps);

    for (size_t i = 0; fates && i < series->count; i++)
        if (has_pauses)
            fates[i] = frame_rule_judge(&rule, &series->presents[i], series->count - i, &gaps,
                                        &capture->sightings);
        else if (!frame_is_timed(&series->presents[i], &gaps))
            fates[i] = FRAME_UNTIMED;
    return fates;
}

double *counted_times_ms(const Series *series, const uint8_t *fates) {
    double *times = fates ? calloc(series->count + 1, sizeof(*times)) : NULL;

    for (size_t i = 0; times && i < series->count; i++)
        times[i] = time_ms_if(fates[i] == FRAME_COUNTS, &series->presents[i]);
    return times;
}

static int compare_times(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

void figures_set_absent(double *figures, size_t count) {
    FOREACH_ARRAY (figure, figures, count)
        *figure = NAN;
}

void figures_sort(double *figures, size_t count) {
    qsort(figures, count, sizeof(*figures), compare_times);
}

double percentile(const double *sorted, size_t count, size_t percent) {
    return sorted[howmany(count * percent, 100) - 1];
}

static double mean(const double *times, size_t count) {
    double sum = 0;

    FOREACH_ARRAY (time, times, count)
        sum += *time;
    return count ? sum / (double)count : NAN;
}

static void statistics_of_sorted(double statistics[STATISTICS], const double *sorted,
                                 size_t count) {
    for (Statistic i = 0; i < STATISTICS; i++)
        statistics[i] = count && statistic_infos[i].percentile
                            ? percentile(sorted, count, statistic_infos[i].percentile)
                            : mean(sorted, count);
}

static double rate(double time_ms) {
    return time_ms > 0 ? 1000 / time_ms : NAN;
}

/* The number of the slowest frames is rounded up, as in FrameView. */
static double low(const double *sorted, size_t count, size_t one_in) {
    size_t slowest = howmany(count, one_in);

    return count < one_in ? NAN : rate(mean(sorted + count - slowest, slowest));
}

/* MangoHud's fps_metrics.h takes the frame at 0.01 * count - 1 from the slowest, rounded towards
 * zero, and works that out in single precision. */
static double mangohud_low(const double *sorted, size_t count) {
    float from_slowest = 0.01F * (float)count - 1;

    return rate(sorted[count - 1 - (size_t)fmaxf(from_slowest, 0)]);
}

static void fill_bins(FrameStats *stats, const double *sorted, size_t count) {
    double first = sorted[0], last = sorted[count - 1], base = MAX(first, 0.001);
    size_t next = 0;

    stats->bin_count = last > base * 1.01 ? MIN(HISTOGRAM_BINS, count) : 1;
    for (size_t i = 0; i < stats->bin_count; i++) {
        Bin *bin = &stats->bins[i];
        bool is_last = i + 1 == stats->bin_count;

        bin->from_ms = i ? bin[-1].to_ms : first;
        bin->to_ms =
            is_last ? last : base * pow(last / base, (double)(i + 1) / (double)stats->bin_count);
        for (; next < count && (is_last || sorted[next] < bin->to_ms); next++)
            bin->frames++;
    }
}

void frame_stats_compute(FrameStats *stats, double *times, size_t presents) {
    size_t count = 0;

    FOREACH_ARRAY (time, times, presents)
        if (!isnan(*time))
            times[count++] = *time;
    figures_sort(times, count);
    frame_stats_of_sorted(stats, times, count);
}

void frame_stats_of_sorted(FrameStats *stats, const double *times, size_t count) {
    *stats = (FrameStats){count, .p99_fps = NAN};
    statistics_of_sorted(stats->statistics, times, count);
    stats->average_fps = rate(stats->average_ms);
    stats->low_1_fps = low(times, count, 100);
    stats->low_01_fps = low(times, count, 1000);
    if (count == 0)
        return;

    stats->timed_ms = stats->average_ms * (double)count;

    stats->p99_fps = mangohud_low(times, count);
    for (size_t i = 0; i < PERCENTILES; i++)
        stats->percentiles_ms[i] = percentile(times, count, i + 1);
    fill_bins(stats, times, count);
}

void frame_stats_add_folded(FrameStats *stats, const Folded *folded) {
    if (!folded->measured)
        return;
    stats->average_ms = (stats->timed_ms + folded->total / NS_PER_MS) /
                        ((double)stats->timed + (double)folded->measured);
    stats->average_fps = rate(stats->average_ms);
    stats->max_ms = fmax(stats->max_ms, folded->most / NS_PER_MS);
}
