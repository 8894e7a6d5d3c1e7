/* SPDX-License-Identifier: MIT */
/* A comparison sets runs side by side. Each side has one or more runs, and every later side is
 * judged against the first, which users see as A. */
#pragma once

#include "agent/analysis/digest.h"

#define SIDES_MAX 8
#define COMPARED_RUNS_MAX 256
#define COMPARED_ROWS 10

/* A remark is something that a comparison must say besides its metrics. */
typedef enum RemarkKind {
    /* These say that the recording is flawed, so that the side cannot be judged. */
    REMARK_RECORDING,
    REMARK_SAMPLED,
    REMARK_CPU_BUSY,
    REMARK_CUT_SHORT,
    REMARK_LOST_EVENTS,

    /* These say that the program went wrong. */
    REMARK_CRASH,
    REMARK_EXIT_STATUS,
    REMARK_FAILED_COMMANDS,
    REMARK_HANG,

    /* These say that the program cost far more than on the first side. */
    REMARK_HITCHES,
    REMARK_CPU,
    REMARK_WALL_TIME,
    REMARK_WINDOW,
    REMARK_KINDS,
} RemarkKind;

#define REMARK_FIRST_FAULT REMARK_CRASH
#define REMARK_FIRST_COST REMARK_HITCHES

extern const char *const remark_kind_names[REMARK_KINDS];

typedef struct Remark {
    char text[256];        /* a sentence; empty if there is nothing to say */
    double change_percent; /* how much worse than on the first side; it may be infinite */
} Remark;

typedef struct Side {
    const RunDigest *runs;
    size_t count;
    char letter;                                        /* 'A' for the first */
    double figures[RUN_FIGURES], stutters[CAUSE_COUNT]; /* means over the runs that have them */
    double percentiles_ms[PERCENTILES], costs[COSTS];   /* means too */
    Pool pools[METRICS];
    Difference differences[METRICS]; /* against the first side */
    Remark remarks[REMARK_KINDS];
} Side;

/* Fills in the remarks of @side, whose figures must be known. It may be @first itself. */
void remarks_make(Side *side, const Side *first);

/* A row is a kernel with its milliseconds per launch, or a function with its percentage of the
 * samples. */
typedef struct ComparedRow {
    const char *name;
    double values[SIDES_MAX];          /* NAN where a side does not list it */
    Difference differences[SIDES_MAX]; /* only for a kernel */
} ComparedRow;

typedef struct Comparison {
    RunDigest *runs;
    size_t run_count;
    Side sides[SIDES_MAX];
    size_t count;
    unsigned aspects; /* a bit for each aspect in which any two runs differ */
    Metric metric;    /* the default metric for these runs */
    ComparedRow kernels[COMPARED_ROWS], hotspots[COMPARED_ROWS];
    size_t kernel_count, hotspot_count;
} Comparison;

/* Reads the captures at @paths, which are listed side after side. @sizes has the number of runs on
 * each side. @part and @progress may be NULL. Clear @comparison even if this fails. */
int comparison_read(Comparison *comparison, const char *const *paths, const size_t *sizes,
                    size_t side_count, const Part *part, Progress *progress, Reason *why);
void comparison_clear(Comparison *comparison);

/* Returns the metrics that the user has @chosen, or the default one if that set is empty. */
static inline MetricSet comparison_metrics(const Comparison *comparison, MetricSet chosen) {
    return chosen ?: 1U << comparison->metric;
}

static inline bool side_is_sampled(const Side *side) {
    FOREACH_ARRAY (run, side->runs, side->count)
        if (run->record.is_sampled)
            return true;
    return false;
}
