/* SPDX-License-Identifier: MIT */
/* What a capture knows of the GPUs that its program used. */
#pragma once

#include <stddef.h>

/* Any more are left out. */
#define GPU_USE_MAX 16

typedef enum GpuFigure {
    /* The program's own. */
    GPU_LOAD_PERCENT,
    GPU_VIDEO_MEMORY_MB,
    GPU_SYSTEM_MEMORY_MB,

    /* The whole device's. */
    GPU_DEVICE_LOAD_PERCENT,
    GPU_DEVICE_MEMORY_MB,
    GPU_CLOCK_MHZ,
    GPU_MEMORY_CLOCK_MHZ,
    GPU_POWER_W,
    GPU_TEMPERATURE_C,
    GPU_FIGURE_COUNT,
} GpuFigure;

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
