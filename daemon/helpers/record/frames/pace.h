/* SPDX-License-Identifier: MIT */
/* The last twelve seconds of one surface, for live views. */
#pragma once

#include "daemon/protocol/record.h"

typedef struct PaceStep {
    int64_t number; /* which quarter of a second this is about */
    int64_t total_ns, worst_ns;
    unsigned frames;
} PaceStep;

typedef struct PaceMeter {
    PaceStep steps[PACE_STEPS];
} PaceMeter;

void pace_meter_add(PaceMeter *meter, int64_t end_ns, int64_t duration_ns);

/* Fills @busiest if the meter has over *@most frames, and makes that their number. */
void pace_meter_read(const PaceMeter *meter, int64_t now_ns, Pace *busiest, unsigned *most);
