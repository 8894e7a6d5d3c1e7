/* SPDX-License-Identifier: MIT */
/*
 * Clocks and units of time. Unless its name says otherwise, a time is in nanoseconds, in 64 bits.
 */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* sd-event counts in microseconds. */
#define US_PER_MS UINT64_C(1000)
#define US_PER_S UINT64_C(1000000)

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}
