/* SPDX-License-Identifier: MIT */
/* gfxmon never stops a program, so it races a program's start to place its probes. Daemons that run
 * side by side hold each other up in Linux's locks, and can lose that race. A test that is not
 * about the race therefore sets HEAD_START_MS, and its workload takes that long to load a driver.
 */
#pragma once

#include <stdlib.h>
#include <unistd.h>

static inline void give_head_start(void) {
    const char *ms = getenv("HEAD_START_MS");

    if (ms)
        usleep(1000 * strtoul(ms, NULL, 10));
}
