/* SPDX-License-Identifier: MIT */
/* Using a CPU, and counting how much of the time it really was there to use. */
#pragma once

#include "daemon/common/clock.h"

/* A round takes under half of this, and any interrupt takes longer. Even on a fast CPU, most of a
 * round is the loop and not the clock, so that the caller is the hot spot. */
#define SPIN_GAP_NS 2000

static inline __attribute__((always_inline)) int64_t spin_until(int64_t end_ns) {
    int64_t useful_ns = 0;

    for (int64_t last_ns = clock_ns(CLOCK_MONOTONIC), now_ns; last_ns < end_ns; last_ns = now_ns) {
        for (volatile int i = 0; i < 300; i++)
            continue;
        now_ns = clock_ns(CLOCK_MONOTONIC);
        useful_ns += now_ns - last_ns < SPIN_GAP_NS ? now_ns - last_ns : 0;
    }
    return useful_ns;
}

/* The loop looks at the clock so seldom that its caller is the hot spot even of a few samples. */
static inline __attribute__((always_inline)) int64_t work_for(int64_t time_ns) {
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + time_ns, rounds = 0;

    for (; clock_ns(CLOCK_MONOTONIC) < end_ns; rounds++)
        for (volatile int i = 0; i < 10000; i++)
            continue;
    return rounds;
}
