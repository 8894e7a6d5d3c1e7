/* SPDX-License-Identifier: MIT */
/* A capture's stutters and pauses, and the stutters by what their chains end in. */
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
    const Hitch **hitches; /* in order; one that several surfaces show is there once */
    size_t hitch_count, stutter_count;
    double lost_ms;
    StutterGroup *items; /* the most lost time first */
    size_t count;
} Groups;

/* @surfaces are in the order of a Summary's. */
int groups_compute(Groups *groups, const SurfaceSummary *surfaces, size_t count);
void groups_clear(Groups *groups);
