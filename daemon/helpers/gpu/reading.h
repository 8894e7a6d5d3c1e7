/* SPDX-License-Identifier: MIT */
/* The figures of one GPU at one moment, each of which may be unknown. */
#pragma once

#include "daemon/common/names.h"
#include "daemon/protocol/outbox.h"

#define FULL_LOAD 1000
#define LOAD_PER_PERCENT (FULL_LOAD / 100)

/* No figure is larger than this, so adding a few of them cannot overflow. */
#define FIGURE_MAX (INT64_C(1) << 53)

/* The values are in the units that gpu_figure_names gives. */
typedef struct Reading {
    bool known[GPU_FIGURE_COUNT];
    int64_t values[GPU_FIGURE_COUNT];
} Reading;

/*
 * Adds @value to a figure, which makes the figure known. A value that is out of range is left out.
 */
void reading_add(Reading *reading, GpuFigure figure, int64_t value);

/* Returns whether @reading has any figure of load or memory. */
bool reading_shows_use(const Reading *reading);

void reading_send(const Reading *reading, const char *gpu, int64_t now_ns, Outbox *outbox);
