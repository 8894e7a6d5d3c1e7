/* SPDX-License-Identifier: MIT */
#include "agent/client/gpus.h"

#include <math.h>
#include <string.h>

#include "agent/client/reader.h"
#include "daemon/common/text.h"

#define MIB (1 << 20)

static const struct {
    const char *name;
    double divisor;
    double max;
} figures[GPU_FIGURE_COUNT] = {
    [GPU_LOAD_PERCENT] = {"load_permille", 10, 100},
    [GPU_VIDEO_MEMORY_MB] = {"video_memory_bytes", MIB, INFINITY},
    [GPU_SYSTEM_MEMORY_MB] = {"system_memory_bytes", MIB, INFINITY},
    [GPU_DEVICE_LOAD_PERCENT] = {"device_load_permille", 10, 100},
    [GPU_DEVICE_MEMORY_MB] = {"device_memory_bytes", MIB, INFINITY},
    [GPU_CLOCK_MHZ] = {"clock_mhz", 1, INFINITY},
    [GPU_MEMORY_CLOCK_MHZ] = {"memory_clock_mhz", 1, INFINITY},
    [GPU_POWER_W] = {"power_mw", 1000, INFINITY},
    [GPU_TEMPERATURE_C] = {"temperature_mc", 1000, INFINITY},
};

static UsedGpu *find_gpu(Reader *reader) {
    GpuUse *use = &reader->capture->gpus;
    UsedGpu fresh;

    READER_TEXT(fresh.name, reader, 0);
    FOREACH_ARRAY (gpu, use->list, use->count)
        if (strcmp(gpu->name, fresh.name) == 0)
            return gpu;

    UsedGpu *gpu = use->count < GPU_USE_MAX ? READER_APPEND(reader, use->list, use->count) : NULL;
    FOREACH_ARRAY (range, fresh.figures, GPU_FIGURE_COUNT)
        *range = (GpuRange){NAN, NAN};
    if (gpu)
        *gpu = fresh;
    return gpu;
}

static void on_figure(Reader *reader) {
    GpuFigure figure = 0;

    while (figure < GPU_FIGURE_COUNT &&
           strcmp(figures[figure].name, reader_raw_text(reader, 1)) != 0)
        figure++;

    UsedGpu *gpu = figure < GPU_FIGURE_COUNT ? find_gpu(reader) : NULL;
    if (!gpu)
        return;

    /* With the least and the most in range, so is the average. */
    reader_number(reader, 2);
    double peak = (double)reader_number(reader, 3) / figures[figure].divisor;
    double average = sqlite3_column_double(reader->row, 4) / figures[figure].divisor;
    gpu->figures[figure] =
        (GpuRange){MIN(average, figures[figure].max), MIN(peak, figures[figure].max)};
}

void gpu_use_read(Reader *reader) {
    reader_query(reader,
                 "SELECT gpu, figure, min(number), max(number), avg(number) FROM (SELECT gpu, "
                 "figure, CAST(value AS INTEGER) AS number FROM gpu_readings WHERE value NOT NULL) "
                 "GROUP BY gpu, figure ORDER BY gpu",
                 on_figure);
}

void gpu_use_clear(GpuUse *use) {
    free(use->list);
    *use = (GpuUse){};
}
