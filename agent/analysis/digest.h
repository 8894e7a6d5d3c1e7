/* SPDX-License-Identifier: MIT */
/* What is left of a run once its capture is put away: enough to compare it with others. Its texts
 * are escaped, and what cannot be known is NAN. */
#pragma once

#include "agent/analysis/estimate.h"
#include "agent/analysis/figures.h"
#include "agent/analysis/program.h"
#include "agent/analysis/setup.h"

/* Which frames the figures count. Under the first rule, long frames were left out as loading. */
#define FIGURES_RULE_FIRST 1
#define FIGURES_RULE 2

/* The part that a history keeps. */
typedef struct RunRecord {
    char id[CAPTURE_ID_SIZE], name[PROCESS_NAME_SIZE];
    char program[PROGRAM_KEY_SIZE];
    char continues[CAPTURE_ID_SIZE]; /* the capture before it of the same run, or empty */
    int64_t start_unix_ns;
    double rule;     /* the FIGURES_RULE that it was made under */
    bool is_sampled; /* a log that has only some of the frames */
    Setup setup;
    double figures[RUN_FIGURES];  /* those of frames describe the main surface */
    double stutters[CAUSE_COUNT]; /* by what their chains end in */
    Estimate estimates[METRICS];
} RunRecord;

/* These words follow the name of a run whose log was sampled. */
#define SAMPLED_WORDS \
    "is a sampled log that lacks most frames, so its figures are estimates and most stutters are missing"

#define DIGEST_KERNELS 32
#define DIGEST_HOTSPOTS 64
#define DIGEST_NAME_SIZE 256

/* A kernel with its milliseconds a launch, or a function with its percent of the samples. */
typedef struct NamedEstimate {
    char name[DIGEST_NAME_SIZE];
    Estimate estimate;
} NamedEstimate;

/* Figures that are only for the remarks and the gate. */
typedef enum Cost {
    COST_STARTUP_S,         /* the longest of any window */
    COST_IDLE_S,            /* RUN_PAUSED without the start-up */
    COST_BLANK_S,           /* the longest time between one window and the next */
    COST_STOPPED_EARLY_S,   /* see work_stopped_early_s() */
    COST_CHANCE_HITCH_MS,   /* of RUN_OWN_LOST_MS, the most in one stutter that is no freeze */
    COST_THREAD_CPU_MS,     /* a frame, of the presenting thread alone */
    COST_THREAD_WAIT_MS,    /* likewise, of its waiting for a CPU */
    COST_BUILDING_S,        /* of kernels */
    COST_LAUNCHING_S,       /* from the end of the first launches to that of the last */
    COST_BETWEEN_KERNELS_S, /* of that time, what no kernel took */
    COSTS,
} Cost;

#define DIGEST_WINDOWS 8

/* The first few surfaces that have enough frames to be judged, in the order of their first ones. */
typedef struct Windows {
    Estimate averages[DIGEST_WINDOWS];
    size_t count;
    size_t main; /* the one that the run's figures are of; @count if it is none of these */
} Windows;

typedef struct RunDigest {
    RunRecord record;
    CaptureHead head;
    bool is_resumed; /* the recording of its program had broken off, and began again with it */
    Windows windows;
    double costs[COSTS];
    Timing timing;                           /* of the kernels */
    double percentiles_ms[PERCENTILES];      /* of frame times, from the 1st to the 100th */
    NamedEstimate kernels[DIGEST_KERNELS];   /* the most time first */
    NamedEstimate hotspots[DIGEST_HOTSPOTS]; /* likewise; only a profile has any */
    size_t kernel_count, hotspot_count;
} RunDigest;

/* Reads the capture at @path, and lets go of it. If the run has as many windows as @model, its main
 * one is the same as there. @part, @model and @progress may be NULL. */
int digest_read(RunDigest *digest, const char *path, const Part *part, const RunDigest *model,
                Progress *progress, Reason *why);
