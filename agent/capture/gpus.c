/* SPDX-License-Identifier: MIT */
/* Reads the readings of each figure, with their average and peak, for each GPU that the program
 * used. */
#include <math.h>
#include <string.h>

#include "agent/capture/reader.h"
#include "daemon/common/text.h"

#define MIB (1 << 20)

static const struct {
    double divisor;
    double max;
} figures[GPU_FIGURE_COUNT] = {
    [FIGURE_LOAD] = {10, 100},
    [FIGURE_VIDEO_MEMORY] = {MIB, INFINITY},
    [FIGURE_SYSTEM_MEMORY] = {MIB, INFINITY},
    [FIGURE_DEVICE_LOAD] = {10, 100},
    [FIGURE_DEVICE_MEMORY] = {MIB, INFINITY},
    [FIGURE_CLOCK] = {1, INFINITY},
    [FIGURE_MEMORY_CLOCK] = {1, INFINITY},
    [FIGURE_POWER] = {1000, INFINITY},
    [FIGURE_TEMPERATURE] = {1000, INFINITY},
};

static UsedGpu *find_gpu(Reader *reader) {
    GpuUse *use = &reader->capture->gpus;
    UsedGpu fresh = {};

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

static GpuFigure find_figure(const Reader *reader) {
    return name_find(gpu_figure_names, GPU_FIGURE_COUNT, reader_raw_text(reader, 1),
                     GPU_FIGURE_COUNT);
}

static void on_reading(Reader *reader) {
    GpuFigure figure = find_figure(reader);
    UsedGpu *gpu = figure < GPU_FIGURE_COUNT ? find_gpu(reader) : NULL;

    if (gpu)
        READER_ADD(
            reader, gpu->readings[figure].points, gpu->readings[figure].count,
            reader_number(reader, 2),
            fmin((double)reader_number(reader, 3) / figures[figure].divisor, figures[figure].max));
}

static void on_figure(Reader *reader) {
    GpuFigure figure = find_figure(reader);
    UsedGpu *gpu = figure < GPU_FIGURE_COUNT ? find_gpu(reader) : NULL;
    if (!gpu)
        return;

    /* This only checks the least value. If that and the greatest are in range, so is the
     * average. */
    reader_number(reader, 2);
    double peak = (double)reader_number(reader, 3) / figures[figure].divisor;
    double average = sqlite3_column_double(reader->row, 4) / figures[figure].divisor;
    gpu->figures[figure] =
        (GpuRange){MIN(average, figures[figure].max), MIN(peak, figures[figure].max)};
}

void gpu_use_read(Reader *reader) {
    reader_query(
        reader,
        "SELECT gpu, figure, min(least), max(most), total(total) / total(count) FROM ("
        "SELECT gpu, figure, number AS least, number AS most, number AS total, 1 AS count "
        "FROM (SELECT *, CAST(value AS INTEGER) AS number FROM gpu_readings WHERE value "
        "NOT NULL) UNION ALL SELECT subject, scope, least + 0, most + 0, max(total + 0, 0), "
        "max(count + 0, 1) FROM minutes WHERE kind = '" MINUTES_GPU "') "
        "GROUP BY gpu, figure ORDER BY gpu",
        on_figure);
    reader_query(reader,
                 "SELECT gpu, figure, time_ns, value FROM gpu_readings WHERE value NOT NULL "
                 "ORDER BY time_ns + 0",
                 on_reading);
}

void gpu_use_clear(GpuUse *use) {
    FOREACH_ARRAY (gpu, use->list, use->count)
        FOREACH_ARRAY (readings, gpu->readings, GPU_FIGURE_COUNT)
            free(readings->points);
    free(use->list);
}
