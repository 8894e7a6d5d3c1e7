/* SPDX-License-Identifier: MIT */
/* A figure of a run with its uncertainty, and whether runs differ in it beyond noise.
 * docs/comparing.md has the method. What cannot be known is NAN. */
#pragma once

#include "agent/analysis/summary.h"

/* In each, more is worse. */
typedef enum Metric {
    METRIC_AVERAGE,     /* frame time, in ms */
    METRIC_P99,         /* likewise */
    METRIC_STUTTERS,    /* a minute */
    METRIC_KERNEL_TIME, /* in all, in ms */
    METRICS,
} Metric;

/* A bit for each. */
typedef unsigned MetricSet;

#define FOREACH_METRIC(metric, set)                     \
    for (Metric metric = 0; metric < METRICS; metric++) \
        if ((set) >> metric & 1)

typedef struct MetricInfo {
    const char *name, *title, *unit;
    const char *noun;    /* as in "its ... is longer" */
    double count_min;    /* a run needs this many frames or launches to be judged */
    const char *counted; /* the word for those */
} MetricInfo;

extern const MetricInfo metric_infos[METRICS];

/* Gives METRICS if there is none of that name. */
Metric metric_find(const char *name);

/* Frames are not independent, but long stretches of them nearly are. */
#define BATCHES 16

typedef struct Estimate {
    double value;
    double count;          /* of the frames or launches that it is from */
    double level;          /* the value on a scale where noise does not grow with it */
    double least_variance; /* of any run's level */
    double variance;       /* of this one's, besides what its shape shows */
    float shape[BATCHES];  /* how far each stretch's level is from the whole's; 0 for stutters */
} Estimate;

#define NO_ESTIMATE ((Estimate){__builtin_nan("")})

/* Fills in the metrics of frames. @times is from surface_frame_times_ms(), and is used up. */
void estimate_frames(Estimate estimates[METRICS], const SurfaceSummary *surface, double *times);

/* Gives the time of all kernels, and in @each that of a launch of each, in the capture's order. */
int estimate_kernels(Estimate *all, Estimate *each, const Summary *summary);

/* Runs that are meant to be alike. */
typedef struct Pool {
    double runs, value; /* the second is their mean */
    double least_count;
    double level, squares, variance, least_variance;
    double shape[BATCHES];
} Pool;

/* One without a value is passed over. */
void pool_add(Pool *pool, const Estimate *estimate);

typedef enum Finding {
    FINDING_UNKNOWN, /* a side has no such figure, or too little to judge by */
    FINDING_NOISE,
    FINDING_WORSE,
    FINDING_BETTER,
    FINDINGS,
} Finding;

extern const char *const finding_names[FINDINGS];

typedef struct Difference {
    Finding finding;
    double change_percent; /* infinite from 0 */
    double noise_percent;  /* the least change this way that would count; NAN for stutters */
    bool is_sampled;       /* a side is a sampled log, so the finding is unknown */
} Difference;

Difference difference_of(const Pool *before, const Pool *after, Metric metric);
