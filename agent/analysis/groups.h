/* SPDX-License-Identifier: MIT */
/* Collects the stutters and pauses of all surfaces in one list, and groups the stutters. They are
 * grouped by their cause first. A cause is then divided only where that tells the reader something:
 * by the rival that had the CPU, or by a function that has a name, and only into parts that lost a
 * fair share of the time. So a game without symbols has about one group for each cause. */
#pragma once

#include "agent/analysis/surface.h"

/* A StutterKind is what the stutters of a group have in common. */
typedef struct StutterKind {
    Cause cause;
    FunctionId named;    /* a function that is known by its name, or 0 */
    const char *rival;   /* as in a Blame, but NULL for the program's own threads */
    bool has_own_rivals; /* the program's other threads had the CPU */
    bool is_in_driver;   /* the CPU work was the graphics driver's */
} StutterKind;

StutterKind stutter_kind(const CaptureEvidence *evidence, Cause cause, FunctionId function,
                         StackId stack, const char *rival);
bool stutter_kinds_are_equal(const StutterKind *a, const StutterKind *b);

typedef struct StutterGroup {
    StutterKind kind;
    FunctionId function; /* the function of all its stutters, even one without a name, or 0 */
    bool is_rest;        /* it has what the other groups of its cause leave over */
    size_t count;
    double lost_ms;
    const Hitch *worst;
    double seen_ms;                /* lost with a stack */
    double at_server_ms;           /* lost in a call to the X server or the compositor */
    double shares_ms[CAUSE_COUNT]; /* the lost time, as its stutters' shares divide it */
} StutterGroup;

typedef struct Groups {
    const Hitch **hitches; /* in time order; a hitch of several surfaces is listed once */
    size_t hitch_count, stutter_count;
    double lost_ms;
    StutterGroup *items; /* sorted by lost time, the largest first */
    size_t count;
} Groups;

/* @surfaces must be in the order that a Summary has them in. */
int groups_compute(Groups *groups, const CaptureEvidence *evidence, const SurfaceSummary *surfaces,
                   size_t count);
void groups_clear(Groups *groups);

/* Returns the group that has stutters like @hitch, or NULL. */
const StutterGroup *groups_find(const Groups *groups, const CaptureEvidence *evidence,
                                const Hitch *hitch);

/* Returns a group that has only @hitch, which may also be a hang. */
StutterGroup group_of_one(const CaptureEvidence *evidence, const Hitch *hitch);
