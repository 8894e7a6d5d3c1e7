/* SPDX-License-Identifier: MIT */
/* What a capture knows of the GPUs that its program used. */
#pragma once

#include <stddef.h>

#include "include/capture-format.h"

/* Any more are left out. */
#define GPU_USE_MAX 16

/* NAN if it was not measured. */
typedef struct GpuRange {
    double average, peak;
} GpuRange;

typedef struct UsedGpu {
    char name[128]; /* escaped */
    GpuRange figures[GPU_FIGURE_COUNT];
} UsedGpu;

typedef struct GpuUse {
    UsedGpu *list; /* by name */
    size_t count;
} GpuUse;

void gpu_use_clear(GpuUse *use);
