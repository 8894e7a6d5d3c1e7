/* SPDX-License-Identifier: MIT */
/* Averages the readings of the machine over a part of a run. A few stretches, the picks, stand for
 * that part, so that a long one costs no more than a short one. */
#pragma once

#include "agent/analysis/stretches.h"

#define PICKS_MAX 32

typedef struct Picks {
    const Stretch *items[PICKS_MAX];
    size_t count;
} Picks;

/* Returns the mean of the readings that cover the picks. A pick without one counts as @absent, or
 * not at all if that is NAN. */
double picks_mean(const Picks *picks, ReadingPoints readings, double absent);

/* Does the same for the only series of @kind. The result is NAN if it has no reading there. */
double picks_reading(const Picks *picks, const Capture *capture, ReadingKind kind);

/* Does the same for a figure of the GPU that the program used most. */
double picks_gpu_reading(const Picks *picks, const Capture *capture, GpuFigure figure);

/* Returns the one program that used clearly more CPU time in @picks than in @usual, or NULL. With
 * no picks in @usual, it is the one that used clearly the most. */
const char *picks_rival(const Picks *picks, const Picks *usual, const Capture *capture);
