/* SPDX-License-Identifier: MIT */
#include "agent/analysis/estimate.h"

#include <math.h>
#include <string.h>

#include "daemon/common/clock.h"

/* Frames are not independent, but long stretches of them nearly are. */
#define BATCHES 8
#define CORRELATION_MAX 0.6

/* One run cannot show how the next will differ from it. This much is always allowed for. */
#define RUN_DEVIATION 0.0075

/* Of a kernel that was launched once. */
#define LAUNCH_DEVIATION 0.1

/* With fewer degrees of freedom, the spread between runs says too little to go by alone. */
#define RUN_FREEDOM_MIN 2

/* Anscombe's: with it, the root of a count has a variance of a quarter. */
#define COUNT_OFFSET 0.375
#define MS_PER_MINUTE 60000
#define TIME_MIN_MS 1e-6

const MetricInfo metric_infos[METRICS] = {
    [METRIC_AVERAGE] = {"average", "Average frame time", "ms", 100},
    [METRIC_P99] = {"p99", "p99 frame time", "ms", 100},
    [METRIC_STUTTERS] = {"stutters", "Stutters", "a minute", 100},
    [METRIC_KERNEL_TIME] = {"kernel-time", "Kernel time", "ms", 10},
};

const char *const finding_names[FINDINGS] = {"unknown", "noise", "worse", "better"};

Metric metric_find(const char *name) {
    Metric metric = 0;

    while (metric < METRICS && strcasecmp(metric_infos[metric].name, name) != 0)
        metric++;
    return metric;
}

/* Of a figure of a whole run, from the same figure of each batch. Where neighbours are still alike,
 * they count as fewer. */
static double variance_of(double whole, const double *batches, size_t count) {
    double squares = 0, products = 0;

    for (size_t i = 0; i < count; i++) {
        squares += pow(batches[i] - whole, 2);
        products += i ? (batches[i] - whole) * (batches[i - 1] - whole) : 0;
    }
    if (count < 2 || squares == 0)
        return 0;

    double correlation = fmin(fmax(products / squares, 0), CORRELATION_MAX);
    return squares / (double)(count * (count - 1)) * (1 + correlation) / (1 - correlation);
}

/* @variance is that of its logarithm. */
static Estimate of_time(double value, double count, double variance) {
    double least = pow(RUN_DEVIATION, 2);

    return value > 0 ? (Estimate){value, count, log(value), variance + least, least} : NO_ESTIMATE;
}

/* They come at least as unevenly as by chance alone. */
static Estimate of_stutters(const double *counts, size_t batches, const FrameStats *stats) {
    double minutes = stats->average_ms * (double)stats->timed / MS_PER_MINUTE, total = 0;

    FOREACH_ARRAY (count, counts, batches)
        total += *count;
    if (!(minutes > 0))
        return NO_ESTIMATE;

    double spread = variance_of(total / (double)batches, counts, batches) * pow((double)batches, 2);
    double least = 1 / (4 * minutes);
    return (Estimate){total / minutes, (double)stats->timed, sqrt((total + COUNT_OFFSET) / minutes),
                      least * fmax(spread / fmax(total, 1), 1), least};
}

void estimate_frames(Estimate estimates[METRICS], const SurfaceSummary *surface, double *times) {
    const FrameStats *stats = &surface->stats;
    double averages[BATCHES] = {}, log_p99s[BATCHES] = {}, stutters[BATCHES] = {};
    size_t batches = MIN(BATCHES, stats->timed), ends[BATCHES] = {}, count = 0;

    for (size_t i = 0; i < surface->series->count && count < stats->timed; i++) {
        size_t batch = count * batches / stats->timed;

        if (isnan(times[i]))
            continue;
        stutters[batch] += hitches_of_frame(&surface->hitches, i) != NULL;
        averages[batch] += times[count++] = times[i];
        ends[batch] = count;
    }
    for (size_t batch = 0, first = 0; batch < batches; first = ends[batch++]) {
        size_t size = ends[batch] - first;

        averages[batch] /= (double)size;
        figures_sort(times + first, size);
        log_p99s[batch] = log(fmax(percentile(times + first, size, 99), TIME_MIN_MS));
    }

    /* A mean is the mean of its batches', but a batch's p99 can be a hundred times the whole's. */
    estimates[METRIC_AVERAGE] =
        of_time(stats->average_ms, (double)count,
                variance_of(stats->average_ms, averages, batches) / pow(stats->average_ms, 2));
    estimates[METRIC_P99] =
        of_time(stats->p99_ms, (double)count, variance_of(log(stats->p99_ms), log_p99s, batches));
    estimates[METRIC_STUTTERS] = of_stutters(stutters, batches, stats);
}

typedef struct KernelBatches {
    size_t commands, seen;
    DeviceTime time;
    double ns[BATCHES], launches[BATCHES];
} KernelBatches;

static void fill_batches(KernelBatches *kernels, const Computed *computed) {
    FOREACH_ARRAY (kernel, kernels, computed->kernel_count)
        kernel->time = NO_DEVICE_TIME;
    FOREACH_ARRAY (command, computed->commands, computed->command_count)
        if (command->kernel && command->timing != TIMING_NONE)
            kernels[command->kernel - computed->kernels].commands++;

    FOREACH_ARRAY (command, computed->commands, computed->command_count) {
        if (!command->kernel || command->timing == TIMING_NONE)
            continue;

        KernelBatches *kernel = &kernels[command->kernel - computed->kernels];
        size_t batch = kernel->seen++ * MIN(BATCHES, kernel->commands) / kernel->commands;
        double before_ns = fmax(kernel->time.total_ns, 0);

        device_time_add(&kernel->time, command);
        kernel->ns[batch] += kernel->time.total_ns - before_ns;
        kernel->launches[batch] += (double)command->count;
    }
}

/* Each kernel has batches of its own, or a job's phases would pass for noise. */
int estimate_kernels(Estimate *all, Estimate *each, const Summary *summary) {
    const Computed *computed = &summary->capture->computed;
    _cleanup_(freep) KernelBatches *kernels = calloc(computed->kernel_count + 1, sizeof(*kernels));
    double total_variance = 0;

    if (!kernels)
        return -ENOMEM;
    fill_batches(kernels, computed);

    FOREACH_ARRAY (kernel, kernels, computed->kernel_count) {
        size_t batches = MIN(BATCHES, kernel->commands);
        double launches = kernel->time.timed, ms = kernel->time.total_ns / NS_PER_MS / launches;
        double means[BATCHES] = {};

        for (size_t i = 0; i < batches; i++)
            means[i] = kernel->ns[i] / NS_PER_MS / fmax(kernel->launches[i], 1);

        double variance =
            batches > 1 ? variance_of(ms, means, batches) : pow(ms * LAUNCH_DEVIATION, 2);
        each[kernel - kernels] = of_time(launches ? ms : 0, launches, variance / pow(ms, 2));
        total_variance += launches ? variance * pow(launches, 2) : 0;
    }

    double total_ms = summary->compute.all_kernels.total_ns / NS_PER_MS;
    *all = of_time(total_ms, summary->compute.all_kernels.timed, total_variance / pow(total_ms, 2));
    return 0;
}

/* Welford's. */
void pool_add(Pool *pool, const Estimate *estimate) {
    double step = estimate->level - pool->level;

    if (isnan(estimate->value))
        return;
    pool->least_count = pool->runs ? fmin(pool->least_count, estimate->count) : estimate->count;
    pool->runs++;
    pool->value += (estimate->value - pool->value) / pool->runs;
    pool->level += step / pool->runs;
    pool->squares += step * (estimate->level - pool->level);
    pool->variance += (estimate->variance - pool->variance) / pool->runs;
    pool->least_variance += (estimate->least_variance - pool->least_variance) / pool->runs;
}

/* Student's t that 1% of cases are beyond, on either side. */
static double critical_t(double freedom) {
    static const double first[] = {63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250};
    size_t whole = (size_t)fmin(fmax(freedom, 1), 1e6);

    return whole <= COUNT_OF(first) ? first[whole - 1]
                                    : 2.576 + 4.92 / (double)whole + 10 / pow((double)whole, 2);
}

/* The least difference of levels that is beyond noise. */
static double noise_of(const Pool *a, const Pool *b) {
    double freedom = a->runs + b->runs - 2, weight = 1 / a->runs + 1 / b->runs;
    double between = freedom ? (a->squares + b->squares) / freedom * weight : 0;
    double least = a->least_variance / a->runs + b->least_variance / b->runs;

    if (freedom >= RUN_FREEDOM_MIN)
        return fmax(critical_t(freedom) * sqrt(between), critical_t(INFINITY) * sqrt(least));

    /* By Welch and Satterthwaite, where only what the batches have shown is uncertain. */
    double shown[] = {(a->variance - a->least_variance) / a->runs,
                      (b->variance - b->least_variance) / b->runs};
    double within = least + shown[0] + shown[1], doubt = pow(shown[0], 2) + pow(shown[1], 2);
    return fmax(critical_t(doubt > 0 ? pow(within, 2) * (BATCHES - 1) / doubt : INFINITY) *
                    sqrt(within),
                critical_t(BATCHES - 1) * sqrt(between));
}

Difference difference_of(const Pool *before, const Pool *after, Metric metric) {
    Difference difference = {FINDING_UNKNOWN, NAN, NAN};

    if (!before->runs || !after->runs)
        return difference;
    difference.change_percent =
        after->value == before->value ? 0 : 100 * (after->value / before->value - 1);
    if (fmin(before->least_count, after->least_count) < metric_infos[metric].count_min)
        return difference;

    double noise = noise_of(before, after), step = after->level - before->level;
    if (metric != METRIC_STUTTERS)
        difference.noise_percent = 100 * fabs(expm1(copysign(noise, step)));

    /* The levels of two runs without a stutter differ if their lengths do. */
    difference.finding = fabs(step) <= noise || step * difference.change_percent <= 0
                             ? FINDING_NOISE
                         : step > 0 ? FINDING_WORSE
                                    : FINDING_BETTER;
    return difference;
}
