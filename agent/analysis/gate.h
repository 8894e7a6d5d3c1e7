/* SPDX-License-Identifier: MIT */
/* Whether the later sides of a comparison pass, for CI. */
#pragma once

#include "agent/analysis/comparison.h"

typedef struct Gate {
    MetricSet metrics; /* or 0 for the comparison's own metric, and the remarks on costs too */
    double percent;    /* by how much a side may be worse than the first */
} Gate;

bool gate_fails_difference(const Gate *gate, const Difference *difference);
bool gate_fails_remark(const Gate *gate, const Side *side, RemarkKind kind);

/* Gives 1 if a side fails, or else 0. Fails if a run was not recorded whole or has too little to
 * judge by, or there is other reason to doubt a pass. */
int gate_judge(const Gate *gate, const Comparison *comparison, Reason *why);
