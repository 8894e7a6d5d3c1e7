/* SPDX-License-Identifier: MIT */
/* How far long work has come, for another thread to show. These take NULL for nobody's asking. */
#pragma once

#include <stddef.h>

typedef struct Progress {
    _Atomic size_t step, steps; /* the second is 0 if it is not known */
    _Atomic float within;       /* that step, from 0 to 1 */
} Progress;

static inline void progress_step(Progress *progress, size_t step, size_t steps) {
    if (progress) {
        progress->within = 0;
        progress->step = step;
        progress->steps = steps;
    }
}

static inline void progress_within(Progress *progress, size_t done, size_t all) {
    if (progress && done <= all && all)
        progress->within = (float)done / (float)all;
}

/* From 0 to 1. A step has more to do after what it reports on. */
static inline double progress_done(const Progress *progress) {
    size_t steps = progress->steps;

    return ((double)progress->step + 0.8 * progress->within) / (double)(steps ?: 1);
}
