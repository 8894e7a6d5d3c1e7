/* SPDX-License-Identifier: MIT */
/* Computes the statistics of a surface's frames: percentiles, frame rates, lows and a histogram. A
 * number that is not known is NAN. */
#pragma once

#include <math.h>

#include "agent/capture/capture.h"
#include "daemon/common/capture/frame-rule.h"
#include "daemon/common/clock.h"

#define HISTOGRAM_BINS 8
#define PERCENTILES 100

typedef struct Bin {
    double from_ms, to_ms;
    size_t frames;
} Bin;

/* These statistics summarise a per-frame figure over many frames. */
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
    size_t timed; /* the number of frames that these statistics cover */
    union {
        double statistics[STATISTICS];
        struct {
            double average_ms, p50_ms, p95_ms, p99_ms, max_ms;
        };
    };
    double average_fps;
    double low_1_fps, low_01_fps;       /* the average rate of the slowest 1% and 0.1% of frames */
    double p99_fps;                     /* what MangoHud calls the 1% low, by its formula */
    Bin bins[HISTOGRAM_BINS];           /* logarithmic, from the shortest frame to the longest */
    size_t bin_count, fullest_bin;      /* the fullest bin has that many frames */
    double percentiles_ms[PERCENTILES]; /* from the 1st to the 100th, if any is timed */
    double timed_ms;                    /* the sum of the frame times */
} FrameStats;

static inline double seconds_into(const Capture *capture, int64_t time_ns) {
    return (double)(time_ns - capture->head.info.start_ns) / NS_PER_S;
}

/* Returns the frame's time, or NAN for a surface's first present and for a frame that overlaps a
 * gap. */
static inline double frame_time_ms(const Present *frame) {
    return frame_time_ns(frame) < 0 ? NAN : (double)frame_time_ns(frame) / NS_PER_MS;
}

/* Returns an array with the @figure of each frame, in which the frames that do not count are NAN.
 * The caller frees it. Returns NULL if memory runs out. */
double *counted_values(const Series *series, FrameFigure figure);

/* Computes the statistics of @times, and leaves those that are not NAN sorted at its front. */
void frame_stats_compute(FrameStats *stats, double *times, size_t presents);

/* Computes only the Statistics, which takes no sorting. It leaves @values in some other order. */
void frame_stats_compute_briefly(FrameStats *stats, double *values, size_t presents);

/* Does as frame_stats_compute() for @count times that are sorted already. */
void frame_stats_of_sorted(FrameStats *stats, const double *times, size_t count);

/* Extends the average and the maximum to the folded frames. The other statistics cannot be had from
 * totals. */
void frame_stats_add_folded(FrameStats *stats, const Folded *folded);

#define FREEZE_MS ((double)FREEZE_NS / NS_PER_MS)

/* A long frame is not a freeze in a domain, or where the median frame is that long too. */
static inline bool series_has_freezes(const Series *series, double median_ms) {
    return !series->domain && !(median_ms >= FREEZE_MS);
}

/* A surface has an average even if all its frames are folded. */
static inline bool frame_stats_have_average(const FrameStats *stats) {
    return stats->average_ms >= 0;
}

void figures_set_absent(double *figures, size_t count);
void figures_sort(double *figures, size_t count);

/* The percentile is found by nearest rank, so it is one of the values. @count must not be 0. */
double percentile(const double *sorted, size_t count, size_t percent);
