/* SPDX-License-Identifier: MIT */
/* Collects the stutters and pauses of all surfaces in one list, and groups the stutters by their
 * cause and function. */
#pragma once

#include "agent/analysis/surface.h"

typedef struct StutterGroup {
    Cause cause;
    FunctionId function;
    size_t count;
    double lost_ms;
    const Hitch *worst;
} StutterGroup;

typedef struct Groups {
    const Hitch **hitches; /* in time order; a hitch of several surfaces is listed once */
    size_t hitch_count, stutter_count;
    double lost_ms;
    StutterGroup *items; /* sorted by lost time, the largest first */
    size_t count;
} Groups;

/* @surfaces must be in the order that a Summary has them in. */
int groups_compute(Groups *groups, const SurfaceSummary *surfaces, size_t count);
void groups_clear(Groups *groups);
