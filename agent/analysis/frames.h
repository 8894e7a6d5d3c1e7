/* SPDX-License-Identifier: MIT */
/* Frame times, and the figures of one surface. What cannot be known is NAN. */
#include <math.h>

#pragma once

#include "agent/capture/capture.h"
#include "daemon/common/capture/frame-rule.h"
#include "daemon/common/clock.h"

#define HISTOGRAM_BINS 8
#define PERCENTILES 100

typedef struct Bin {
    double from_ms, to_ms;
    size_t frames;
} Bin;

/* The statistics that summarise a per-frame figure over many frames. */
typedef enum Statistic {
    STAT_AVERAGE,
    STAT_P50,
    STAT_P95,
    STAT_P99,
    STAT_MAX,
    STATISTICS,
} Statistic;

typedef struct StatisticInfo {
    const char *key, *word; /* in JSON, and in text */
    size_t percentile;      /* or 0 for the mean */
} StatisticInfo;

extern const StatisticInfo statistic_infos[STATISTICS];

typedef struct FrameStats {
    size_t timed; /* the presents that have a frame time */
    union {
        double statistics[STATISTICS];
        struct {
            double average_ms, p50_ms, p95_ms, p99_ms, max_ms;
        };
    };
    double average_fps;
    double low_1_fps, low_01_fps;  /* the average rate of the slowest 1% and 0.1% of frames */
    double p99_fps;                /* what MangoHud calls the 1% low, by its formula */
    Bin bins[HISTOGRAM_BINS];      /* of equal ratios, from the shortest frame to the longest */
    size_t bin_count, fullest_bin; /* the second is the most frames in any bin */
    double percentiles_ms[PERCENTILES]; /* from the 1st to the 100th, if any is timed */
    double timed_ms;                    /* the sum of those that are timed */
} FrameStats;

static inline double seconds_into(const Capture *capture, int64_t time_ns) {
    return (double)(time_ns - capture->head.info.start_ns) / NS_PER_S;
}

/* Gives the frame's time, or NAN for a surface's first present and for a frame that overlaps a gap.
 */
static inline double frame_time_ms(const Present *frame) {
    return frame_time_ns(frame) < 0 ? NAN : (double)frame_time_ns(frame) / NS_PER_MS;
}

/* Gives an array with the @figure of each frame, in which the frames that do not count are NAN. The
 * caller frees it. Gives NULL if memory runs out. */
double *counted_values(const Series *series, FrameFigure figure);

double *frame_times_ms(const Capture *capture, const Series *series);

/* From an array of times, which it reorders: those that are not NAN come first, and ascend. */
void frame_stats_compute(FrameStats *stats, double *times, size_t presents);

/* Likewise from @count times that are in that order already. */
void frame_stats_of_sorted(FrameStats *stats, const double *times, size_t count);

/* Makes the average and the maximum those of the whole run. The rest stays that of the detail. */
void frame_stats_add_folded(FrameStats *stats, const Folded *folded);

#define FREEZE_MS ((double)FREEZE_NS / NS_PER_MS)

/* A long frame is no freeze in a domain, nor where the usual frame takes as long. */
static inline bool series_has_freezes(const Series *series, double median_ms) {
    return !series->domain && !(median_ms >= FREEZE_MS);
}

/* Of the detail, or folded. */
static inline bool frame_stats_have_average(const FrameStats *stats) {
    return stats->average_ms >= 0;
}

void figures_set_absent(double *figures, size_t count);
void figures_sort(double *figures, size_t count);

/* The percentile is found by nearest rank, so it is one of the values. @count must not be 0. */
double percentile(const double *sorted, size_t count, size_t percent);
