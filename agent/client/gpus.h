/* SPDX-License-Identifier: MIT */
/* What a capture knows of the GPUs that its program used. */
#pragma once

#include <stddef.h>

typedef struct GpuUse {
    size_t count;
} GpuUse;

void gpu_use_clear(GpuUse *use);
