/* SPDX-License-Identifier: MIT */
/* A display server stamps its messages by a clock of its own choice, and captures use
 * CLOCK_MONOTONIC. */
#pragma once

#include "daemon/common/clock.h"

/* Returns what to add to a recent time of @clock to make it one of CLOCK_MONOTONIC. The recorder
 * can be preempted between two readings, so the closest of several counts. */
static inline int64_t clock_offset_ns(clockid_t clock) {
    int64_t offset_ns = 0, closest_ns = INT64_MAX;

    for (int i = 0; i < 3 && clock != CLOCK_MONOTONIC; i++) {
        int64_t before_ns = clock_ns(CLOCK_MONOTONIC), other_ns = clock_ns(clock);
        int64_t took_ns = clock_ns(CLOCK_MONOTONIC) - before_ns;

        if (took_ns < closest_ns) {
            closest_ns = took_ns;
            offset_ns = before_ns - other_ns;
        }
    }
    return offset_ns;
}
