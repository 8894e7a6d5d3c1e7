/* SPDX-License-Identifier: MIT */
#include "agent/analysis/frames.h"

#include <math.h>

#include "daemon/common/clock.h"

double *frame_times_ms(const Capture *capture, const Series *series) {
    double *times = calloc(series->count + 1, sizeof(*times));
    int64_t gaps_end_ns = capture->folded_gaps.last_ns;
    size_t gap = 0;

    for (size_t i = 0; times && i < series->count; i++) {
        int64_t start_ns = series->presents[i].start_ns, end_ns = series->presents[i].time_ns;

        for (; gap < capture->gap_count && capture->gaps[gap].start_ns < end_ns; gap++)
            gaps_end_ns = MAX(gaps_end_ns, capture->gaps[gap].end_ns);

        if (start_ns < 0 || gaps_end_ns > start_ns)
            times[i] = NAN;
        else
            times[i] = (double)(end_ns - start_ns) / NS_PER_MS;
    }
    return times;
}

static int compare_times(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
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

static double rate(double time_ms) {
    return time_ms > 0 ? 1000 / time_ms : NAN;
}

static double low(const double *sorted, size_t count, size_t one_in) {
    return rate(mean(sorted + count - count / one_in, count / one_in));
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

    *stats = (FrameStats){count, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (count == 0)
        return;

    figures_sort(times, count);
    stats->average_ms = mean(times, count);
    stats->timed_ms = stats->average_ms * (double)count;
    stats->average_fps = rate(stats->average_ms);
    stats->p50_ms = percentile(times, count, 50);
    stats->p95_ms = percentile(times, count, 95);
    stats->p99_ms = percentile(times, count, 99);
    stats->max_ms = times[count - 1];
    stats->low_1_fps = low(times, count, 100);
    stats->low_01_fps = low(times, count, 1000);
    stats->p99_fps = rate(stats->p99_ms);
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
