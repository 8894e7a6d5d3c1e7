/* SPDX-License-Identifier: MIT */
/* Decides whether runs differ by more than noise. A metric is a figure that can be judged in this
 * way, an Estimate is one run's value with its uncertainty, and a Pool combines runs that are meant
 * to be alike. A number that is not known is NAN. docs/comparing.md explains the method. */
#pragma once

#include "agent/analysis/summary.h"

/* In every metric, a larger value is worse. */
typedef enum Metric {
    METRIC_AVERAGE,     /* the average frame time, in ms */
    METRIC_P99,         /* the 99th percentile of frame times, in ms */
    METRIC_STUTTERS,    /* stutters per minute */
    METRIC_KERNEL_TIME, /* the total time of all kernels, in ms */
    METRICS,
} Metric;

/* A set has a bit for each metric. */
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

/* Returns METRICS if no metric has that name. */
Metric metric_find(const char *name);

/* Frames are not independent, but long stretches of them nearly are. A run is cut into this many
 * such batches. */
#define BATCHES 16

typedef struct Estimate {
    double value;
    double count;          /* the number of frames or launches behind it */
    double level;          /* the value on a scale where noise does not grow with it */
    double least_variance; /* the smallest variance that any run's level has */
    double variance;       /* the variance of this level, besides what the shape shows */
    float shape[BATCHES];  /* each batch's level minus the run's; 0 for stutters */
} Estimate;

#define NO_ESTIMATE ((Estimate){__builtin_nan("")})

/* Fills in the metrics of frames. @times comes from counted_values(), and is overwritten. */
void estimate_frames(Estimate estimates[METRICS], const SurfaceSummary *surface, double *times);

/* Estimates the total kernel time in @all, and each kernel's time per launch in @each, in the
 * capture's order. */
int estimate_kernels(Estimate *all, Estimate *each, const Summary *summary);

/* A pool combines the estimates of runs that are meant to be alike. */
typedef struct Pool {
    double runs, value; /* the number of runs, and their mean value */
    double least_count;
    double level, squares, variance, least_variance;
    double shape[BATCHES];
} Pool;

/* An estimate without a value is ignored. */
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
    double change_percent; /* infinite if the value before was 0 */
    double noise_percent;  /* the smallest change in this direction that counts; NAN for stutters */
    bool is_sampled;       /* a side is a sampled log, so the finding is unknown */
} Difference;

Difference difference_of(const Pool *before, const Pool *after, Metric metric);
