/* SPDX-License-Identifier: MIT */
/* A PaceMeter keeps the last twelve seconds of one surface, in quarters of a second, for live
 * views. */
#pragma once

#include "daemon/protocol/record.h"

typedef struct PaceStep {
    int64_t number; /* which quarter of a second this step holds */
    int64_t total_ns, worst_ns;
    unsigned frames;
} PaceStep;

typedef struct PaceMeter {
    PaceStep steps[PACE_STEPS];
} PaceMeter;

void pace_meter_add(PaceMeter *meter, int64_t end_ns, int64_t duration_ns);

/* If the meter has more than *@most frames, this fills in @busiest and updates *@most. */
void pace_meter_read(const PaceMeter *meter, int64_t now_ns, Pace *busiest, unsigned *most);
