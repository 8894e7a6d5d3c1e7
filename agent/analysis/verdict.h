/* SPDX-License-Identifier: MIT */
/* The verdict says what sets a program's ordinary pace, such as vsync or one busy thread. Its
 * warnings say what slows the program from outside, such as swapping or heat. */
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
    uint32_t tid; /* the thread that is CPU-bound, or 0 */
    Judgement warnings[WARNINGS_MAX];
    size_t warning_count;
} Verdict;

/* @surface is the window with the most frames, or NULL. @cpu_percent is that of the process, or
 * NAN. */
void verdict_reach(Verdict *verdict, const Capture *capture, const SurfaceSummary *surface,
                   double cpu_percent);
