/* SPDX-License-Identifier: MIT */
/* The gate behind `compare --fail-if-slower` decides whether the later sides of a comparison pass.
 * It refuses to judge where a pass could be wrong. */
#pragma once

#include "agent/analysis/comparison.h"

typedef struct Gate {
    MetricSet metrics; /* 0 means the default metric, and the remarks on costs too */
    double percent;    /* by how much a side may be worse than the first */
} Gate;

bool gate_fails_difference(const Gate *gate, const Difference *difference);
bool gate_fails_remark(const Gate *gate, const Side *side, RemarkKind kind);

/* Returns 1 if a side fails, and 0 if all pass. Returns an error if a run was not recorded whole,
 * has too little to judge by, or gives another reason to doubt a pass. */
int gate_judge(const Gate *gate, const Comparison *comparison, Reason *why);
