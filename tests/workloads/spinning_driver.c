/* SPDX-License-Identifier: MIT */
/* This stands in for NVIDIA's OpenGL driver, which waits for the GPU by spinning. It is built under
 * the name of that driver's library. */
#include "tests/workloads/spinning_driver.h"

#include <sched.h>

#include "tests/workloads/spin.h"

#define PAUSES_PER_LOOK 200

void driver_yield_until(int64_t end_ns) {
    while (clock_ns(CLOCK_MONOTONIC) < end_ns)
        sched_yield();
}

void driver_pause_until(int64_t end_ns) {
    while (clock_ns(CLOCK_MONOTONIC) < end_ns)
        for (int i = 0; i < PAUSES_PER_LOOK; i++)
            __builtin_ia32_pause();
}

void driver_work_until(int64_t end_ns) {
    work_for(end_ns - clock_ns(CLOCK_MONOTONIC));
}
