/* SPDX-License-Identifier: MIT */
/* What a comparison must say besides its metrics. A run that crashes halfway, or works five times
 * as hard under a frame cap, has the same average frame time as a good one. */
#pragma once

#include "agent/analysis/digest.h"

typedef enum RemarkKind {
    /* The recording is flawed, so the side cannot be judged. */
    REMARK_RECORDING,
    REMARK_SAMPLED,
    REMARK_CUT_SHORT,
    REMARK_LOST_EVENTS,

    /* The program went wrong. */
    REMARK_CRASH,
    REMARK_EXIT_STATUS,
    REMARK_FAILED_COMMANDS,
    REMARK_HANG,

    /* It cost far more than on the first side. */
    REMARK_HITCHES,
    REMARK_CPU,
    REMARK_WALL_TIME,
    REMARK_WINDOW,
    REMARK_KINDS,
} RemarkKind;

#define REMARK_FIRST_FAULT REMARK_CRASH
#define REMARK_FIRST_COST REMARK_HITCHES

extern const char *const remark_kind_names[REMARK_KINDS];

#define SAMPLED_WORDS \
    "is a sampled log that lacks most frames, so its figures are estimates and most stutters are missing"

typedef struct Remark {
    char text[256];        /* a sentence; empty if there is nothing to say */
    double change_percent; /* how much worse than on the first side; it may be infinite */
} Remark;

struct Side;

/* Fills in the remarks of @side, whose figures must be known. It may be @first itself. */
void remarks_make(struct Side *side, const struct Side *first);
