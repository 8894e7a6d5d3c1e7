/* SPDX-License-Identifier: MIT */
/* A digest is what remains of a run once its capture has been read and closed: enough to compare
 * the run with others. Its texts are escaped, and a number that is not known is NAN. */
#pragma once

#include "agent/analysis/estimate.h"
#include "agent/analysis/figures.h"
#include "agent/analysis/program.h"
#include "agent/analysis/setup.h"

/* These number the versions of the rule for which frames count in the figures. The first rule left
 * long frames out as loading. */
#define FIGURES_RULE_FIRST 1
#define FIGURES_RULE 2

/* A record is the part of a digest that the history keeps. */
typedef struct RunRecord {
    char id[CAPTURE_ID_SIZE], name[PROCESS_NAME_SIZE], title[CAPTURE_TITLE_SIZE];
    char program[PROGRAM_KEY_SIZE];
    char continues[CAPTURE_ID_SIZE]; /* the previous capture of the same run, or empty */
    int64_t start_unix_ns;
    double rule;     /* the FIGURES_RULE that it was made under */
    bool is_sampled; /* it comes from a log that has only some of the frames */
    Setup setup;
    double figures[RUN_FIGURES];  /* those of frames describe the main surface */
    double stutters[CAUSE_COUNT]; /* the number of stutters with each cause */
    double dips[CAUSE_COUNT];     /* and that of dips, for the causes that stutters have too */
    Estimate estimates[METRICS];
} RunRecord;

/* These words follow the name of a run whose log was sampled. */
#define SAMPLED_WORDS                                                                          \
    "is a sampled log that lacks most frames, so its figures are estimates and most stutters " \
    "are missing"

#define DIGEST_KERNELS 32
#define DIGEST_HOTSPOTS 64
#define DIGEST_NAME_SIZE 256

/* This is a kernel with its milliseconds per launch, or a function with its percentage of the
 * samples. */
typedef struct NamedEstimate {
    char name[DIGEST_NAME_SIZE];
    Estimate estimate;
} NamedEstimate;

/* Costs are figures that only the remarks and the gate use, and that no table shows. */
typedef enum Cost {
    COST_STARTUP_S,         /* the longest start-up of any window */
    COST_IDLE_S,            /* RUN_PAUSED without the start-up */
    COST_BLANK_S,           /* the longest time between one window and the next */
    COST_STOPPED_EARLY_S,   /* see work_stopped_early_s() */
    COST_CHANCE_HITCH_MS,   /* the largest part of RUN_OWN_LOST_MS in one non-freeze stutter */
    COST_SLOWEST_FRAME_MS,  /* the longest frame time that held for a second */
    COST_DIP_FRAME_MS,      /* that of the worst dip but those of waiting for a CPU, or 0 */
    COST_DIP_MS,            /* the length of that dip, or 0 */
    COST_THREAD_CPU_MS,     /* the presenting thread's CPU time per frame */
    COST_THREAD_WAIT_MS,    /* its wait for a CPU per frame */
    COST_BUILDING_S,        /* the time spent building kernels */
    COST_LAUNCHING_S,       /* from after the first launches to the end of the last */
    COST_BETWEEN_KERNELS_S, /* the part of that time in which no kernel ran */
    COSTS,
} Cost;

#define DIGEST_WINDOWS 8

/* These are the first few windows that have enough frames to be judged, in the order in which they
 * first presented. */
typedef struct Windows {
    Estimate averages[DIGEST_WINDOWS];
    size_t count;
    size_t main; /* the index of the main surface, or @count if it is not among these */
} Windows;

typedef struct RunDigest {
    RunRecord record;
    CaptureHead head;
    bool is_resumed; /* this capture continues a recording that broke off */
    Windows windows;
    double costs[COSTS];
    Timing timing;                           /* how exactly the kernels were timed */
    double percentiles_ms[PERCENTILES];      /* of frame times, from the 1st to the 100th */
    NamedEstimate kernels[DIGEST_KERNELS];   /* sorted by time, the largest first */
    NamedEstimate hotspots[DIGEST_HOTSPOTS]; /* sorted too; only a profile has any */
    size_t kernel_count, hotspot_count;
} RunDigest;

/* Adds the stutters and dips of each cause to @record, with the stutters that lie in dips. */
void record_count_causes(RunRecord *record, const Summary *summary);

/* Reads the capture at @path into @digest. If the run has as many windows as @model, the same
 * window is the main one in both. @part, @model and @progress may be NULL. */
int digest_read(RunDigest *digest, const char *path, const Part *part, const RunDigest *model,
                Progress *progress, Reason *why);
