/* SPDX-License-Identifier: MIT */
#include "agent/analysis/comparison.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "agent/client/catalog.h"

/* A side that is so much past the limit does not pass just because it is uneven. */
#define DOUBT_PERCENT 25

/* Of the first side's duration, the least more time in pauses that counts. */
#define PAUSED_PERCENT_MIN 2

/* Of the @count figures that lie at @offset in each run. */
static void take_means(double *means, const Side *side, size_t offset, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double sum = 0, known = 0;

        FOREACH_ARRAY (run, side->runs, side->count) {
            double figure = ((const double *)((const char *)run + offset))[i];

            sum += isnan(figure) ? 0 : figure;
            known += !isnan(figure);
        }
        means[i] = known ? sum / known : NAN;
    }
}

static void fill_side(Side *side, const Side *first) {
    take_means(side->figures, side, offsetof(RunDigest, record.figures), RUN_FIGURES);
    take_means(side->stutters, side, offsetof(RunDigest, record.stutters), CAUSE_COUNT);
    take_means(side->percentiles_ms, side, offsetof(RunDigest, percentiles_ms), PERCENTILES);
    for (Metric metric = 0; metric < METRICS; metric++) {
        FOREACH_ARRAY (run, side->runs, side->count)
            pool_add(&side->pools[metric], &run->record.estimates[metric]);
        side->differences[metric] =
            difference_of(&first->pools[metric], &side->pools[metric], metric);
    }
}

static const NamedEstimate *list_of(const RunDigest *run, bool of_kernels, size_t *count) {
    *count = of_kernels ? run->kernel_count : run->hotspot_count;
    return of_kernels ? run->kernels : run->hotspots;
}

static void fill_row(ComparedRow *row, const Comparison *comparison, bool of_kernels) {
    Pool pools[SIDES_MAX] = {};

    for (size_t i = 0; i < comparison->count; i++) {
        FOREACH_ARRAY (run, comparison->sides[i].runs, comparison->sides[i].count) {
            size_t count;
            const NamedEstimate *list = list_of(run, of_kernels, &count);

            FOREACH_ARRAY (item, list, count)
                if (strcmp(item->name, row->name) == 0) {
                    pool_add(&pools[i], &item->estimate);
                    break;
                }
        }
        row->values[i] = pools[i].runs ? pools[i].value : NAN;
        if (of_kernels)
            row->differences[i] = difference_of(&pools[0], &pools[i], METRIC_KERNEL_TIME);
    }
}

/* The first of each run, then the second of each, and so on. Gives their number. */
static size_t fill_rows(ComparedRow *rows, const Comparison *comparison, bool of_kernels) {
    size_t filled = 0, count;

    for (size_t rank = 0; rank < COMPARED_ROWS; rank++)
        FOREACH_ARRAY (run, comparison->runs, comparison->run_count) {
            const NamedEstimate *list = list_of(run, of_kernels, &count);
            size_t row = 0;

            if (rank >= count || isnan(list[rank].estimate.value) || filled == COMPARED_ROWS)
                continue;
            while (row < filled && strcmp(rows[row].name, list[rank].name) != 0)
                row++;
            if (row == filled) {
                rows[filled++].name = list[rank].name;
                fill_row(&rows[row], comparison, of_kernels);
            }
        }
    return filled;
}

static int read_runs(Comparison *comparison, const char *const *captures, const Part *part,
                     Progress *progress, Reason *why) {
    for (size_t i = 0; i < comparison->run_count; i++) {
        char path[PATH_MAX];

        progress_step(progress, i, comparison->run_count);
        if (catalog_resolve(captures[i], path, why) < 0 ||
            digest_read(&comparison->runs[i], path, part, progress, why) < 0)
            return -ECANCELED;
        FOREACH_ARRAY (earlier, comparison->runs, i)
            comparison->aspects |=
                setup_differences(&earlier->record.setup, &comparison->runs[i].record.setup);
    }
    return 0;
}

int comparison_read(Comparison *comparison, const char *const *captures, const size_t *sizes,
                    size_t side_count, const Part *part, Progress *progress, Reason *why) {
    *comparison = (Comparison){.count = side_count};
    FOREACH_ARRAY (size, sizes, side_count)
        comparison->run_count += *size;
    if (!(comparison->runs = calloc(comparison->run_count + 1, sizeof(RunDigest))))
        return reason_out_of_memory(why);
    if (read_runs(comparison, captures, part, progress, why) < 0)
        return -ECANCELED;

    const RunDigest *runs = comparison->runs;
    for (size_t i = 0; i < side_count; runs += sizes[i++]) {
        comparison->sides[i] = (Side){runs, sizes[i]};
        fill_side(&comparison->sides[i], comparison->sides);
    }

    const Pool *first = comparison->sides->pools;
    comparison->metric = !first[METRIC_AVERAGE].runs && first[METRIC_KERNEL_TIME].runs
                             ? METRIC_KERNEL_TIME
                             : METRIC_AVERAGE;
    comparison->kernel_count = fill_rows(comparison->kernels, comparison, true);
    comparison->hotspot_count = fill_rows(comparison->hotspots, comparison, false);
    return 0;
}

void comparison_clear(Comparison *comparison) {
    free(comparison->runs);
    *comparison = (Comparison){};
}

static int check_run(const RunDigest *run, const RunDigest *first, Metric metric, Reason *why) {
    const Estimate *estimate = &run->record.estimates[metric];
    const char *path = run->head.path;
    bool of_kernels = metric == METRIC_KERNEL_TIME;

    if (run->head.recording)
        return reason_set(why, REASON_NOT_COMPARABLE, "%s is still being recorded", path);
    if (run->is_sampled)
        return reason_set(why, REASON_NOT_COMPARABLE, "%s is of a log that lacks most frames",
                          path);
    if (run->record.figures[RUN_LOST_EVENTS] > 0)
        return reason_set(why, REASON_NOT_COMPARABLE, "%s has lost %.0f events", path,
                          run->record.figures[RUN_LOST_EVENTS]);
    if (isnan(estimate->value) || estimate->count < metric_infos[metric].count_min)
        return reason_set(why, REASON_NOT_COMPARABLE, "%s has %.0f %s", path, estimate->count,
                          of_kernels ? "timed launches" : "frame times");
    if (of_kernels && run->timing != first->timing)
        return reason_set(why, REASON_NOT_COMPARABLE, "the timing of %s is %s, and of the first %s",
                          path, timing_names[run->timing], timing_names[first->timing]);
    return 0;
}

static bool is_worse(const Difference *difference, double percent) {
    return difference->finding == FINDING_WORSE && difference->change_percent > percent;
}

/* Fails if @side may well be slower, though its figure is not beyond noise. */
static int check_side(const Comparison *comparison, const Side *side, Metric metric, double percent,
                      Reason *why) {
    const double *figures = side->figures, *first = comparison->sides->figures;
    double change = side->differences[metric].change_percent;
    char letter = side_letter(comparison, side);

    if ((metric == METRIC_AVERAGE || metric == METRIC_KERNEL_TIME) &&
        change > percent + DOUBT_PERCENT)
        return reason_set(
            why, REASON_NOT_COMPARABLE,
            "%c takes %.0f%% longer, but the runs are too uneven to tell that from chance", letter,
            change);
    if (metric != METRIC_KERNEL_TIME &&
        figures[RUN_PAUSED] - first[RUN_PAUSED] >
            first[RUN_DURATION] * fmax(percent, PAUSED_PERCENT_MIN) / 100)
        return reason_set(why, REASON_NOT_COMPARABLE,
                          "%c has %.1f s of pauses and A %.1f s, which the figures leave out",
                          letter, figures[RUN_PAUSED], first[RUN_PAUSED]);

    /* As in a benchmark that runs for a set time. */
    if (metric == METRIC_KERNEL_TIME &&
        figures[RUN_LAUNCHES] * (1 + percent / 100) < first[RUN_LAUNCHES])
        FOREACH_ARRAY (row, comparison->kernels, comparison->kernel_count)
            if (is_worse(&row->differences[side - comparison->sides], percent))
                return reason_set(why, REASON_NOT_COMPARABLE,
                                  "%c makes fewer launches than A, and slower ones of %s", letter,
                                  row->name);
    return 0;
}

int comparison_judge(const Comparison *comparison, Metric metric, double percent, Reason *why) {
    FOREACH_ARRAY (run, comparison->runs, comparison->run_count)
        if (check_run(run, comparison->runs, metric, why) < 0)
            return -ECANCELED;
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        if (is_worse(&side->differences[metric], percent))
            return 1;
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        if (check_side(comparison, side, metric, percent, why) < 0)
            return -ECANCELED;
    return 0;
}
