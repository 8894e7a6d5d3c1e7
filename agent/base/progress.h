/* SPDX-License-Identifier: MIT */
/* Long work reports its progress here, for another thread to show. The functions that report accept
 * NULL, for when nobody is watching. */
#pragma once

#include <stddef.h>

typedef struct Progress {
    _Atomic size_t step, steps; /* the number of steps is 0 if it is unknown */
    _Atomic float within;       /* the progress of the current step, from 0 to 1 */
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

/* Returns the overall progress, from 0 to 1. The last fifth of each step is left for the work that
 * follows the part that reports. */
static inline double progress_done(const Progress *progress) {
    size_t steps = progress->steps;

    return ((double)progress->step + 0.8 * progress->within) / (double)(steps ?: 1);
}
