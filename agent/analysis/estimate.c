/* SPDX-License-Identifier: MIT */
#include "agent/analysis/estimate.h"

#include <math.h>
#include <string.h>

#include "daemon/common/clock.h"

#define CORRELATION_MAX 0.6

/* This many batches at each extreme are trimmed, because they may hold chance hitches. */
#define TRIMMED 2

/* One run cannot show how the next will differ from it, so this relative deviation is always
 * allowed for. */
#define RUN_DEVIATION 0.0075

/* This relative deviation is assumed for a kernel that was launched only once. */
#define LAUNCH_DEVIATION 0.1

/* With fewer degrees of freedom than this, the spread between runs is too uncertain to use
 * alone. */
#define RUN_FREEDOM_MIN 2

/* RUN_DEVIATION is a prior that weighs as much as this many more runs. */
#define PRIOR_RUNS 2

/* With Anscombe's offset, the square root of a Poisson count has a variance of a quarter. */
#define COUNT_OFFSET 0.375
#define MS_PER_MINUTE 60000
#define TIME_MIN_MS 1e-6

const MetricInfo metric_infos[METRICS] = {
    [METRIC_AVERAGE] = {"average", "Average frame time", "ms", "average frame time", 100,
                        "frame times"},
    [METRIC_P99] = {"p99", "p99 frame time", "ms", "p99 frame time", 100, "frame times"},
    [METRIC_STUTTERS] = {"stutters", "Stutters", "a minute", "stutters", 100, "frame times"},
    [METRIC_KERNEL_TIME] = {"kernel-time", "Kernel time", "ms", "kernel time", 10,
                            "timed launches"},
};

const char *const finding_names[FINDINGS] = {"unknown", "noise", "worse", "better"};

Metric metric_find(const char *name) {
    Metric metric = 0;

    while (metric < METRICS && strcasecmp(metric_infos[metric].name, name) != 0)
        metric++;
    return metric;
}

/* Returns the variance of the mean of the batches. Where neighbouring batches are correlated, they
 * count as fewer. */
static double variance_of(const double batches[BATCHES]) {
    double mean = 0, squares = 0, products = 0;

    FOREACH_ARRAY (batch, batches, BATCHES)
        mean += *batch / BATCHES;
    for (size_t i = 0; i < BATCHES; i++) {
        squares += pow(batches[i] - mean, 2);
        products += i ? (batches[i] - mean) * (batches[i - 1] - mean) : 0;
    }
    if (squares == 0)
        return 0;

    double correlation = fmin(fmax(products / squares, 0), CORRELATION_MAX);
    return squares / (BATCHES * (BATCHES - 1)) * (1 + correlation) / (1 - correlation);
}

/* Makes the estimate of a time, on a logarithmic scale. @batches may be less than BATCHES. */
static Estimate of_time(double ms, double count, const double *batches_ms, size_t batches) {
    Estimate estimate = {ms, count, log(ms), pow(RUN_DEVIATION, 2), pow(RUN_DEVIATION, 2)};

    if (!(ms > 0))
        return NO_ESTIMATE;
    for (size_t i = 0; i < BATCHES && batches; i++)
        estimate.shape[i] = (float)log(fmax(batches_ms[i * batches / BATCHES], TIME_MIN_MS) / ms);
    return estimate;
}

/* Makes the estimate of the stutter rate, whose variance is at least that of a Poisson process. */
static Estimate of_stutters(const double counts[BATCHES], const FrameStats *stats) {
    double minutes = stats->timed_ms / MS_PER_MINUTE, total = 0;

    FOREACH_ARRAY (count, counts, BATCHES)
        total += *count;
    if (!(minutes > 0))
        return NO_ESTIMATE;

    double spread = variance_of(counts) * pow(BATCHES, 2), least = 1 / (4 * minutes);
    return (Estimate){total / minutes, (double)stats->timed, sqrt((total + COUNT_OFFSET) / minutes),
                      least, least * fmax(spread / fmax(total, 1), 1)};
}

void estimate_frames(Estimate estimates[METRICS], const SurfaceSummary *surface, double *times) {
    const FrameStats *stats = &surface->stats;
    double averages[BATCHES] = {}, p99s[BATCHES] = {}, stutters[BATCHES] = {};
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
        p99s[batch] = percentile(times + first, size, 99);
    }

    estimates[METRIC_AVERAGE] = of_time(stats->average_ms, (double)count, averages, batches);
    estimates[METRIC_P99] = of_time(stats->p99_ms, (double)count, p99s, batches);
    estimates[METRIC_STUTTERS] = of_stutters(stutters, stats);
}

typedef struct KernelBatches {
    size_t commands, seen;
    DeviceTime time;
    double ns[BATCHES], launches[BATCHES];
} KernelBatches;

static void fill_batches(KernelBatches *kernels, const Computed *computed) {
    FOREACH_ARRAY (kernel, kernels, computed->kernel_count)
        kernel->time = device_time_of_folded(&computed->kernels[kernel - kernels].folded);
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

/* Each kernel has its own batches, because the phases of a job would otherwise look like noise. */
int estimate_kernels(Estimate *all, Estimate *each, const Summary *summary) {
    const Computed *computed = &summary->capture->computed;
    const DeviceTime *whole = &summary->compute.all_kernels;
    _cleanup_(freep) KernelBatches *kernels = calloc(computed->kernel_count + 1, sizeof(*kernels));

    if (!kernels)
        return -ENOMEM;
    fill_batches(kernels, computed);
    *all = of_time(whole->total_ns / NS_PER_MS, whole->timed, NULL, 0);

    FOREACH_ARRAY (kernel, kernels, computed->kernel_count) {
        const DeviceTime *time = &kernel->time;
        Estimate *estimate = &each[kernel - kernels];
        size_t batches = MIN(BATCHES, kernel->commands);
        double means[BATCHES] = {}, share = time->total_ns / whole->total_ns;

        for (size_t i = 0; i < batches; i++)
            means[i] = kernel->ns[i] / NS_PER_MS / fmax(kernel->launches[i], 1);
        *estimate = of_time(time->total_ns / NS_PER_MS / time->timed, time->timed, means, batches);
        if (isnan(estimate->value))
            continue;

        for (size_t i = 0; i < BATCHES; i++)
            all->shape[i] += (float)share * estimate->shape[i];
        if (batches == 1) {
            estimate->variance += pow(LAUNCH_DEVIATION, 2);
            all->variance += pow(share * LAUNCH_DEVIATION, 2);
        }
    }
    return 0;
}

/* The means and the sum of squares are updated by Welford's method. */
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
    for (size_t i = 0; i < BATCHES; i++)
        pool->shape[i] += (estimate->shape[i] - pool->shape[i]) / pool->runs;
}

/* Returns the two-sided critical value of Student's t at the 1% level. */
static double critical_t(double freedom) {
    static const double first[] = {63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250};
    size_t whole = (size_t)fmin(fmax(freedom, 1), 1e6);

    return whole <= COUNT_OF(first) ? first[whole - 1]
                                    : 2.576 + 4.92 / (double)whole + 10 / pow((double)whole, 2);
}

/* Returns the noise as the batches within the runs show it. Each batch is paired with the same
 * batch of the other side, so that the scenes of a benchmark cancel out. The test uses Yuen's
 * trimmed means, and what the trimmed batches add to the difference counts as noise too. */
static double noise_within(const Pool *a, const Pool *b, double least) {
    const double kept = BATCHES - 2 * TRIMMED;
    double steps[BATCHES], sorted[BATCHES], mean = 0;

    for (size_t i = 0; i < BATCHES; i++)
        sorted[i] = steps[i] = b->shape[i] - a->shape[i];
    figures_sort(sorted, BATCHES);
    FOREACH_ARRAY (step, sorted + TRIMMED, BATCHES - 2 * TRIMMED)
        mean += *step / kept;
    FOREACH_ARRAY (step, steps, BATCHES)
        *step = fmin(fmax(*step, sorted[TRIMMED]), sorted[BATCHES - 1 - TRIMMED]);

    /* The degrees of freedom follow Welch and Satterthwaite, with only the measured part of the
     * variance taken as uncertain. */
    double variance = variance_of(steps) * BATCHES * (BATCHES - 1) / (kept * (kept - 1)) +
                      a->variance / a->runs + b->variance / b->runs;
    double shown = fmax(variance - least, 0);
    return critical_t((kept - 1) * pow(variance / shown, 2)) * sqrt(variance) +
           fmax(b->level > a->level ? -mean : mean, 0);
}

/* Returns the smallest difference between levels that is beyond noise. */
static double noise_of(const Pool *a, const Pool *b) {
    double freedom = a->runs + b->runs - 2, weight = 1 / a->runs + 1 / b->runs;
    double least = a->least_variance / a->runs + b->least_variance / b->runs;
    double between =
        ((a->squares + b->squares) * weight + PRIOR_RUNS * least) / (freedom + PRIOR_RUNS);

    return fmax(freedom ? critical_t(freedom + PRIOR_RUNS) * sqrt(between) : 0,
                freedom < RUN_FREEDOM_MIN ? noise_within(a, b, least)
                                          : critical_t(INFINITY) * sqrt(least));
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

    /* Two runs without a stutter have different levels if their lengths differ, so the value must
     * have moved the same way as the level. */
    difference.finding = fabs(step) <= noise || step * difference.change_percent <= 0
                             ? FINDING_NOISE
                         : step > 0 ? FINDING_WORSE
                                    : FINDING_BETTER;
    return difference;
}
