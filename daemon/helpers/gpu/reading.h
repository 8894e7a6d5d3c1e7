/* SPDX-License-Identifier: MIT */
/* What is known of one GPU at one moment. */
#pragma once

#include "daemon/common/names.h"
#include "daemon/protocol/outbox.h"

#define FULL_LOAD 1000
#define LOAD_PER_PERCENT (FULL_LOAD / 100)

/* No figure is larger, so adding a few of them cannot overflow. */
#define FIGURE_MAX (INT64_C(1) << 53)

/* In the units that the figures' names give. */
typedef struct Reading {
    bool known[GPU_FIGURE_COUNT];
    int64_t values[GPU_FIGURE_COUNT];
} Reading;

/* Adds to a figure, which makes it known. A value that is out of range is left out. */
void reading_add(Reading *reading, GpuFigure figure, int64_t value);

/* Whether it says anything of load or memory. */
bool reading_shows_use(const Reading *reading);

void reading_send(const Reading *reading, const char *gpu, int64_t now_ns, Outbox *outbox);
