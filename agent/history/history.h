/* SPDX-License-Identifier: MIT */
/* A user's runs over time, with what changed between them and what that did. */
#pragma once

#include "agent/analysis/digest.h"
#include "agent/base/places.h"

typedef struct PastRun PastRun;
typedef char CaptureId[CAPTURE_ID_SIZE];

/* The runs since a change are clearly slower than those before it. */
typedef struct Regression {
    const PastRun *change; /* the first run after it; NULL if there is no regression */
    size_t runs;           /* since then, up to this one */
    Difference difference; /* in the average frame time */
} Regression;

struct PastRun {
    RunRecord record;
    int place;
    CaptureId *captures; /* in order; there are several if its recording broke off and went on */
    size_t capture_count;
    bool has_capture;  /* any of them */
    bool has_namesake; /* another program has the same name */
    char label[CAPTURE_LABEL_SIZE];
    const PastRun *previous, *next; /* of the same program, or NULL */
    const PastRun *baseline; /* like previous, but from the same machine if there is such a one */
    unsigned changes;        /* a bit for each aspect in which it differs from the baseline */
    Regression regression;
};

typedef struct History {
    PastRun *runs; /* the oldest first */
    size_t count;
    Places places;
} History;

/* Of the programs that have @name, in any letter case, as a name or as their key; or of all for
 * NULL. It first adds the finished captures that the history lacks. Clear it even if this fails. */
int history_load(History *history, const Places *places, const char *name, Progress *progress,
                 Reason *why);
void history_clear(History *history);

/* Deletes the runs whose captures are gone, and gives their number. */
int history_forget(const History *history, Reason *why);

/* Adds the finished captures in @directory that its history lacks, as far as that can be done,
 * since a recorder may delete them. */
void history_catch_up(const char *directory);

/* Makes sure that the history has the run of the listed capture at @path. A capture that is damaged
 * or has neither frames nor launches has no run, which is no failure. */
int history_keep(const char *path, Reason *why);

/* Makes one run of the captures that continue each other. link.c */
int history_join_resumed(History *history);

/* Fills in previous, next and has_namesake. link.c */
int history_link_programs(History *history);

/* Fills in baseline, changes and regression. trend.c */
void history_find_trends(History *history);
