/* SPDX-License-Identifier: MIT */
/* The verdict says what sets a program's ordinary pace, such as vsync or one busy thread, and for
 * how much of the run. Its warnings say what slows the program from outside, such as swapping or
 * heat. */
#pragma once

#include "agent/analysis/surface.h"

#define JUDGEMENT_SIZE 480
#define WARNINGS_MAX 5

typedef struct Stretches Stretches;

typedef enum Limit {
    LIMIT_UNKNOWN,
    LIMIT_CAP,
    LIMIT_VSYNC,
    LIMIT_GPU,
    LIMIT_CPU,
    LIMIT_SCHEDULING,
    LIMIT_IO,
    LIMIT_COUNT,
} Limit;

typedef struct Judgement {
    const char *kind;
    char message[JUDGEMENT_SIZE];
} Judgement;

typedef struct LimitShare {
    Limit limit;
    double part;  /* of the time of the ordinary frames, from 0 to 1 */
    double fps;   /* the rate of a cap or of vsync; NAN for the others, or if it changed */
    uint32_t tid; /* the thread that was usually the busiest, or 0 */
    double running, runnable; /* the parts of the time in which that thread was so */
    bool spins;               /* a cap kept that thread running */
    const char *rival;        /* the program that took the CPU from that thread, or NULL */
} LimitShare;

typedef struct Verdict {
    Judgement pace;
    Limit limit;                    /* what held for the most time */
    LimitShare shares[LIMIT_COUNT]; /* the largest first; none if the run does not tell */
    size_t share_count;

    /* This is a clause such as "capped at 60 fps for 70% of the run and CPU-bound for 30%". It is
     * empty if no limit is known. */
    char brief[JUDGEMENT_SIZE];
    Judgement warnings[WARNINGS_MAX];
    size_t warning_count;
    bool draws_in_software;
} Verdict;

const char *limit_name(Limit limit);

static inline bool limit_holds_rate(Limit limit) {
    return limit == LIMIT_CAP || limit == LIMIT_VSYNC;
}

/* @surface is the window with the most frames, or NULL, and @stretches are cut from it.
 * @cpu_percent is that of the process, or NAN. */
int verdict_reach(Verdict *verdict, const Stretches *stretches, const SurfaceSummary *surface,
                  double cpu_percent);
