/* SPDX-License-Identifier: MIT */
/* What is known of one GPU at one moment. */
#pragma once

#include "daemon/common/outbox.h"

typedef enum Figure {
    /* The program's own. */
    FIGURE_LOAD,
    FIGURE_VIDEO_MEMORY,
    FIGURE_SYSTEM_MEMORY,

    /* The whole device's. */
    FIGURE_DEVICE_LOAD,
    FIGURE_DEVICE_MEMORY,
    FIGURE_CLOCK,
    FIGURE_MEMORY_CLOCK,
    FIGURE_POWER,
    FIGURE_TEMPERATURE,
    FIGURE_COUNT,
} Figure;

#define FULL_LOAD 1000
#define LOAD_PER_PERCENT (FULL_LOAD / 100)

/* No figure is larger, so adding a few of them cannot overflow. */
#define FIGURE_MAX (INT64_C(1) << 53)

/* In the units that the figures' names in reading.c give. */
typedef struct Reading {
    bool known[FIGURE_COUNT];
    int64_t values[FIGURE_COUNT];
} Reading;

/* Adds to a figure, which makes it known. A value that is out of range is left out. */
void reading_add(Reading *reading, Figure figure, int64_t value);

/* Whether it says anything of load or memory. */
bool reading_shows_use(const Reading *reading);

void reading_send(const Reading *reading, const char *gpu, int64_t now_ns, Outbox *outbox);
