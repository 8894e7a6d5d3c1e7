/* SPDX-License-Identifier: MIT */
/* Advice tells the author of a compute program what it could do better. Each rule looks for one
 * mistake in the recorded calls and launches. docs/compute.md lists the rules. */
#pragma once

#include "agent/analysis/compute.h"

#define ADVICE_MAX 40

typedef struct Advice {
    const char *rule;
    char message[768];
} Advice;

typedef struct AdviceList {
    Advice items[ADVICE_MAX];
    size_t count;
} AdviceList;

int advice_give(AdviceList *list, const Computed *computed, const ComputeSummary *summary);
