/* SPDX-License-Identifier: MIT */
#include "agent/analysis/frames.h"

#include <math.h>

#include "daemon/common/clock.h"

const StatisticInfo statistic_infos[STATISTICS] = {
    [STAT_AVERAGE] = {"avg", "average"},  [STAT_P50] = {"p50", "p50", 50},
    [STAT_P95] = {"p95", "p95", 95},      [STAT_P99] = {"p99", "p99", 99},
    [STAT_MAX] = {"max", "maximum", 100},
};

double *counted_values(const Series *series, FrameFigure figure) {
    double *values = calloc(series->count + 1, sizeof(*values));

    for (size_t i = 0; values && i < series->count; i++)
        values[i] = series->presents[i].fate == FRAME_COUNTS
                        ? series_figure_unhidden(series, figure, i)
                        : NAN;
    return values;
}

static int compare_times(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

void figures_set_absent(double *figures, size_t count) {
    FOREACH_ARRAY (figure, figures, count)
        *figure = NAN;
}

void figures_sort(double *figures, size_t count) {
    if (count)
        qsort(figures, count, sizeof(*figures), compare_times);
}

static size_t rank_of(size_t count, size_t percent) {
    return howmany(count * percent, 100) - 1;
}

double percentile(const double *sorted, size_t count, size_t percent) {
    return sorted[rank_of(count, percent)];
}

static double mean(const double *times, size_t count) {
    double sum = 0;

    FOREACH_ARRAY (time, times, count)
        sum += *time;
    return count ? sum / (double)count : NAN;
}

/* Only the values at the percentiles' ranks need be in their sorted places. */
static void statistics_of_sorted(double statistics[STATISTICS], const double *sorted,
                                 size_t count) {
    for (Statistic i = 0; i < STATISTICS; i++)
        statistics[i] = count && statistic_infos[i].percentile
                            ? percentile(sorted, count, statistic_infos[i].percentile)
                            : mean(sorted, count);
}

/* Moves the value of @rank to its sorted place, with none larger before it and none smaller behind
 * it. This is Hoare's selection. Its pivots are random, so that no file can make it slow. */
static void select_rank(double *values, ssize_t low, ssize_t high, ssize_t rank) {
    while (low < high) {
        double pivot = values[low + arc4random_uniform(high - low + 1)];
        ssize_t left = low, right = high;

        for (; left <= right; left++, right--) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left > right)
                break;
            values[left] = TAKE_AS(values[right], values[left]);
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
}

/* Moves the values that are not NAN to the front, and returns their number. */
static size_t gather_known(double *values, size_t count) {
    size_t known = 0;

    FOREACH_ARRAY (value, values, count)
        if (!isnan(*value))
            values[known++] = *value;
    return known;
}

void frame_stats_compute_briefly(FrameStats *stats, double *values, size_t presents) {
    ssize_t count = (ssize_t)gather_known(values, presents), rank = 0;

    for (Statistic i = STAT_P50; i < STATISTICS && count; i++) {
        ssize_t low = TAKE_AS(rank, (ssize_t)rank_of(count, statistic_infos[i].percentile));

        select_rank(values, low, count - 1, rank);
    }
    *stats = (FrameStats){count};
    statistics_of_sorted(stats->statistics, values, count);
    stats->timed_ms = count ? stats->average_ms * (double)count : 0;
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
        stats->fullest_bin = MAX(stats->fullest_bin, bin->frames);
    }
}

void frame_stats_compute(FrameStats *stats, double *times, size_t presents) {
    size_t count = gather_known(times, presents);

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
