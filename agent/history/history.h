/* SPDX-License-Identifier: MIT */
/* The history has a user's runs over time, with what changed between them and whether that made a
 * program slower. It is built in three steps: store.c reads a record for each capture, link.c makes
 * runs and programs of the records, and trend.c looks for regressions. */
#pragma once

#include "agent/analysis/digest.h"
#include "agent/base/places.h"

typedef struct PastRun PastRun;
typedef char CaptureId[CAPTURE_ID_SIZE];

/* In a regression, the runs since a change are clearly slower than those before it. */
typedef struct Regression {
    const PastRun *change; /* the first run after the change; NULL if there is no regression */
    size_t runs;           /* the number of runs from that one up to this one */
    Difference difference; /* in the average frame time */
} Regression;

struct PastRun {
    RunRecord record;
    int place;
    CaptureId *captures; /* in order; there are several if the recording was resumed */
    size_t capture_count;
    bool has_capture;  /* at least one of those captures still exists */
    bool has_namesake; /* another program has the same title */
    char label[CAPTURE_LABEL_SIZE];
    const PastRun *previous, *next; /* the same program's neighbouring runs, or NULL */
    const PastRun *baseline;        /* the previous run, from the same machine if there is one */
    unsigned changes; /* a bit for each aspect in which it differs from the baseline */
    Regression regression;
};

typedef struct History {
    PastRun *runs; /* the oldest first */
    size_t count;
    Places places;
} History;

/* Loads the runs of the programs whose name, title or key is @name, in any letter case, or all runs
 * if that is NULL. It first adds the finished captures that the history lacks. Clear @history even
 * if this fails. */
int history_load(History *history, const Places *places, const char *name, Progress *progress,
                 Reason *why);
void history_clear(History *history);

/* Deletes the runs whose captures are gone, and returns their number. */
int history_forget(const History *history, Reason *why);

/* Adds the finished captures in @directory that its history lacks, before a recorder can delete
 * them to make room. Failures are ignored. */
void history_catch_up(const char *directory);

/* Makes sure that the history has the run of the listed capture at @path. A capture that is
 * damaged, or has neither frames nor launches, has no run, and that is not a failure. */
int history_keep(const char *path, Reason *why);

/* Makes the record of the capture at the absolute @path anew, if the history has one. */
int history_renew(const char *path, Reason *why);

/* Joins the captures that continue each other into one run. */
int history_join_resumed(History *history);

/* Fills in previous, next and has_namesake. */
int history_link_programs(History *history);

/* Fills in baseline, changes and regression. */
void history_find_trends(History *history);
