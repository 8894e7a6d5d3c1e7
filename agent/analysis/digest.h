/* SPDX-License-Identifier: MIT */
/* What is left of a run once its capture is put away: enough to compare it with others. Its texts
 * are escaped, and what cannot be known is NAN. */
#pragma once

#include "agent/analysis/estimate.h"
#include "agent/analysis/setup.h"

/* Those of frames are of the surface with the most. */
typedef enum RunFigure {
    RUN_DURATION,
    RUN_DETAIL, /* NAN unless the rest was folded */
    RUN_FRAMES,
    RUN_AVERAGE_FPS,
    RUN_LOW_1_FPS,
    RUN_P99_FPS,
    RUN_LOW_01_FPS,
    RUN_P50,
    RUN_P95,
    RUN_P99,
    RUN_MAX,
    RUN_STUTTERS,
    RUN_LOST_MS,
    RUN_PAUSES,
    RUN_PAUSED,
    RUN_LAUNCHES,
    RUN_KERNEL_MS,
    RUN_CPU,
    RUN_MEMORY,
    RUN_LOST_EVENTS,
    RUN_FIGURES,
} RunFigure;

typedef struct RunFigureInfo {
    const char *name, *title, *unit;
    int decimals;
} RunFigureInfo;

extern const RunFigureInfo run_figure_infos[RUN_FIGURES];

/* The part that a history keeps. */
typedef struct RunRecord {
    char id[CAPTURE_ID_SIZE], name[PROCESS_NAME_SIZE];
    int64_t start_unix_ns;
    Setup setup;
    double figures[RUN_FIGURES];
    double stutters[CAUSE_COUNT]; /* by what their chains end in */
    Estimate estimates[METRICS];
} RunRecord;

#define DIGEST_KERNELS 32
#define DIGEST_HOTSPOTS 64
#define DIGEST_NAME_SIZE 256

/* A kernel with its milliseconds a launch, or a function with its percent of the samples. */
typedef struct NamedEstimate {
    char name[DIGEST_NAME_SIZE];
    Estimate estimate;
} NamedEstimate;

typedef struct RunDigest {
    RunRecord record;
    CaptureHead head;
    bool is_sampled;                         /* a log that has only some of the frames */
    Timing timing;                           /* of the kernels */
    double percentiles_ms[PERCENTILES];      /* of frame times, from the 1st to the 100th */
    NamedEstimate kernels[DIGEST_KERNELS];   /* the most time first */
    NamedEstimate hotspots[DIGEST_HOTSPOTS]; /* likewise; only a profile has any */
    size_t kernel_count, hotspot_count;
} RunDigest;

/* Reads the capture at @path, and lets go of it. @part and @progress may be NULL. */
int digest_read(RunDigest *digest, const char *path, const Part *part, Progress *progress,
                Reason *why);
