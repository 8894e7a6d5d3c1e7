/* SPDX-License-Identifier: MIT */
/* What sets a program's ordinary pace, and what slows it from outside. */
#pragma once

#include "agent/analysis/surface.h"

#define JUDGEMENT_SIZE 320
#define WARNINGS_MAX 5

typedef struct Judgement {
    const char *kind;
    char message[JUDGEMENT_SIZE];
} Judgement;

typedef struct Verdict {
    Judgement pace;
    uint32_t tid; /* of the thread that is CPU-bound, or 0 */
    Judgement warnings[WARNINGS_MAX];
    size_t warning_count;
} Verdict;

/* @surface is the one with most frames, or NULL. @cpu_percent is the process's, or NAN. */
void verdict_reach(Verdict *verdict, const Capture *capture, const SurfaceSummary *surface,
                   double cpu_percent);
