/* SPDX-License-Identifier: MIT */
#include "agent/analysis/comparison.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

/* Averages over the side's runs each of the @count doubles at @offset in a RunDigest. */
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
    take_means(side->costs, side, offsetof(RunDigest, costs), COSTS);
    for (Metric metric = 0; metric < METRICS; metric++) {
        Difference *difference = &side->differences[metric];

        FOREACH_ARRAY (run, side->runs, side->count)
            pool_add(&side->pools[metric], &run->record.estimates[metric]);
        *difference = difference_of(&first->pools[metric], &side->pools[metric], metric);

        /* A log that samples at fixed times hits long frames more often than short ones, so it
         * cannot be judged. */
        if (side_is_sampled(first) || side_is_sampled(side))
            *difference = (Difference){FINDING_UNKNOWN, NAN, NAN, .is_sampled = true};
    }
    remarks_make(side, first);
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

/* Fills the rows with each run's top item, then each run's second, and so on. Returns the number of
 * rows. */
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

static int read_runs(Comparison *comparison, const char *const *paths, const Part *part,
                     Progress *progress, Reason *why) {
    for (size_t i = 0; i < comparison->run_count; i++) {
        progress_step(progress, i, comparison->run_count);
        if (digest_read(&comparison->runs[i], paths[i], part, i ? comparison->runs : NULL, progress,
                        why) < 0)
            return -ECANCELED;
        FOREACH_ARRAY (earlier, comparison->runs, i)
            comparison->aspects |=
                setup_differences(&earlier->record.setup, &comparison->runs[i].record.setup);
    }
    return 0;
}

int comparison_read(Comparison *comparison, const char *const *paths, const size_t *sizes,
                    size_t side_count, const Part *part, Progress *progress, Reason *why) {
    *comparison = (Comparison){.count = side_count};
    FOREACH_ARRAY (size, sizes, side_count)
        comparison->run_count += *size;
    if (!(comparison->runs = calloc(comparison->run_count + 1, sizeof(RunDigest))))
        return reason_out_of_memory(why);
    if (read_runs(comparison, paths, part, progress, why) < 0)
        return -ECANCELED;

    const RunDigest *runs = comparison->runs;
    for (size_t i = 0; i < side_count; runs += sizes[i++]) {
        comparison->sides[i] = (Side){runs, sizes[i], (char)('A' + i)};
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
