/* SPDX-License-Identifier: MIT */
/* A driver keeps the shaders that it has compiled, so the stutters of one run should be missing
 * from the next. This module looks that up in the history beside the capture. It compares only runs
 * of the same program on the same machine, and takes a run to be free of compiles only if that run
 * was long enough and its stutters were explained. */
#pragma once

#include "agent/analysis/summary.h"

typedef enum RecurrenceKind {
    RECURRENCE_UNKNOWN,
    RECURRENCE_GONE_NOW,   /* the previous run had compile stutters, and this one has few or none */
    RECURRENCE_GONE_LATER, /* this run has them, and the next had few or none */
    RECURRENCE_NEW_DRIVER, /* this is the first run since the driver changed */
    RECURRENCE_NEW_BUILD,  /* or since the program or a translator did */
    RECURRENCE_LASTING,    /* they came in each of the last runs, though neither has changed */
} RecurrenceKind;

typedef struct Recurrence {
    RecurrenceKind kind;
    double stutters; /* the compile stutters of the other run, if they are gone */
} Recurrence;

/* A history that is missing or damaged gives RECURRENCE_UNKNOWN. `gfxmon history` says why. */
Recurrence recurrence_of_compiles(const Summary *summary);
