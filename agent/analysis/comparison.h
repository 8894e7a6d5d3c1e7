/* SPDX-License-Identifier: MIT */
/* Runs side by side. Each side is one or more runs, and is set against the first side. */
#pragma once

#include "agent/analysis/digest.h"

#define SIDES_MAX 8
#define COMPARED_RUNS_MAX 256
#define COMPARED_ROWS 10

typedef struct Side {
    const RunDigest *runs;
    size_t count;
    double figures[RUN_FIGURES], stutters[CAUSE_COUNT]; /* means; NAN unless a run has it */
    double percentiles_ms[PERCENTILES];                 /* likewise */
    Pool pools[METRICS];
    Difference differences[METRICS]; /* of no meaning on the first side */
} Side;

/* A kernel with its milliseconds a launch, or a function with its percent of the samples. */
typedef struct ComparedRow {
    const char *name;
    double values[SIDES_MAX];          /* NAN where a side does not list it */
    Difference differences[SIDES_MAX]; /* of a kernel */
} ComparedRow;

typedef struct Comparison {
    RunDigest *runs;
    size_t run_count;
    Side sides[SIDES_MAX];
    size_t count;
    unsigned aspects; /* a bit for each in which any two runs differ */
    Metric metric;    /* that says most of these runs */
    ComparedRow kernels[COMPARED_ROWS], hotspots[COMPARED_ROWS];
    size_t kernel_count, hotspot_count;
} Comparison;

/* @captures are as on the command line, and side after side. @sizes has the number of each side's.
 * Clear it even if this fails. @part and @progress may be NULL. */
int comparison_read(Comparison *comparison, const char *const *captures, const size_t *sizes,
                    size_t side_count, const Part *part, Progress *progress, Reason *why);
void comparison_clear(Comparison *comparison);

/* Gives 1 if a side is worse than the first by over @percent and beyond noise, or else 0. Fails if
 * a run has lost events or too little to judge by, or there is other reason to doubt a pass. */
int comparison_judge(const Comparison *comparison, Metric metric, double percent, Reason *why);

/* 'A' for the first. */
static inline char side_letter(const Comparison *comparison, const Side *side) {
    return (char)('A' + (side - comparison->sides));
}
