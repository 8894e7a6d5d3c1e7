/* SPDX-License-Identifier: MIT */
/* Presents the load, memory and sensors of the GPUs, as facts and as JSON. */
#include <math.h>

#include "agent/report/facts.h"
#include "agent/report/json.h"

#define WHOLE " (whole GPU)"

static const struct {
    const char *key, *label, *unit, *whose;
    bool peak_only; /* its fact leaves out the average */
} figures[GPU_FIGURE_COUNT] = {
    [FIGURE_LOAD] = {"load_percent", "GPU load", "%", ""},
    [FIGURE_VIDEO_MEMORY] = {"video_memory_mb", "GPU memory", " MiB of video memory", "", true},
    [FIGURE_SYSTEM_MEMORY] = {"system_memory_mb", "GPU memory", " MiB of system memory", "", true},
    [FIGURE_DEVICE_LOAD] = {"device_load_percent", "GPU load", "%", WHOLE},
    [FIGURE_DEVICE_MEMORY] = {"device_memory_mb", "GPU memory", " MiB of video memory", WHOLE,
                              true},
    [FIGURE_CLOCK] = {"clock_mhz", "GPU clock", " MHz", WHOLE},
    [FIGURE_MEMORY_CLOCK] = {"memory_clock_mhz", "VRAM clock", " MHz", WHOLE},
    [FIGURE_POWER] = {"power_w", "GPU power", " W", WHOLE},
    [FIGURE_TEMPERATURE] = {"temperature_c", "Temperature", " °C", WHOLE},
};

static void list_figure(GpuFigure figure, GpuRange range, FactHandler *handler, void *data) {
    const char *unit = figures[figure].unit, *whose = figures[figure].whose;
    char text[160];

    if (figures[figure].peak_only)
        FORMAT(text, "%.0f%s at most%s", range.peak, unit, whose);
    else
        FORMAT(text, "%.0f%s on average, %.0f%s at most%s", range.average, unit, range.peak, unit,
               whose);
    handler(data, figures[figure].label, text);
}

void gpus_list_facts(const GpuUse *use, FactHandler *handler, void *data) {
    FOREACH_ARRAY (gpu, use->list, use->count) {
        handler(data, "GPU", gpu->name);
        for (GpuFigure figure = 0; figure < GPU_FIGURE_COUNT; figure++)
            if (!isnan(gpu->figures[figure].peak))
                list_figure(figure, gpu->figures[figure], handler, data);
    }
}

static void add_range(cJSON *gpu, const char *key, GpuRange range) {
    if (isnan(range.peak)) {
        cJSON_AddNullToObject(gpu, key);
        return;
    }

    cJSON *object = cJSON_AddObjectToObject(gpu, key);
    json_add_figure(object, "average", range.average);
    json_add_figure(object, "peak", range.peak);
}

void json_add_gpus(cJSON *report, const GpuUse *use) {
    cJSON *list = cJSON_AddArrayToObject(report, "gpus");

    FOREACH_ARRAY (gpu, use->list, use->count) {
        cJSON *object = json_add_object(list);

        json_add_text(object, "name", gpu->name);
        for (GpuFigure figure = 0; figure < GPU_FIGURE_COUNT; figure++)
            add_range(object, figures[figure].key, gpu->figures[figure]);
    }
}
