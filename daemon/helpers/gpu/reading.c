/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/gpu/reading.h"

void reading_add(Reading *reading, GpuFigure figure, int64_t value) {
    if (value < 0 || value > FIGURE_MAX - reading->values[figure])
        return;
    reading->known[figure] = true;
    reading->values[figure] += value;
}

bool reading_shows_use(const Reading *reading) {
    FOREACH_ARRAY (known, reading->known, FIGURE_CLOCK)
        if (*known)
            return true;
    return false;
}

void reading_send(const Reading *reading, const char *gpu, int64_t now_ns, Outbox *outbox) {
    for (GpuFigure figure = 0; figure < GPU_FIGURE_COUNT; figure++)
        if (reading->known[figure])
            outbox_add(outbox,
                       ROW(gpu_readings, .time_ns = now_ns, .value = reading->values[figure],
                           .gpu = gpu, .figure = gpu_figure_names[figure]));
}
