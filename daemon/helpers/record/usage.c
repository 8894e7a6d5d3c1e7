/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/usage.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "daemon/common/clock.h"

bool usage_read(int stat, Usage *usage) {
    int64_t faults, user, system, pages;
    char text[1024] = {}, state;

    /* The name before the last bracket may contain anything. */
    const char *fields = pread(stat, text, sizeof(text) - 1, 0) > 0 ? strrchr(text, ')') : NULL;
    if (!fields || sscanf(fields,
                          ") %c %*s %*s %*s %*s %*s %*s %*s %*s %" SCNd64 " %*s %" SCNd64
                          " %" SCNd64 " %*s %*s %*s %*s %*s %*s %*s %*s %" SCNd64,
                          &state, &faults, &user, &system, &pages) != 5)
        return false;

    *usage = (Usage){
        .cpu_ns = (user + system) * (NS_PER_S / sysconf(_SC_CLK_TCK)),
        .rss_bytes = pages * sysconf(_SC_PAGESIZE),
        .major_faults = faults,
        .traced = state == 't',
        .stopped = state == 'T',
        .ended = state == 'Z',
    };
    return true;
}
