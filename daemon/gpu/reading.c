/* SPDX-License-Identifier: MIT */
#include "daemon/gpu/reading.h"

static const char *const names[FIGURE_COUNT] = {
    [FIGURE_LOAD] = "load_permille",
    [FIGURE_VIDEO_MEMORY] = "video_memory_bytes",
    [FIGURE_SYSTEM_MEMORY] = "system_memory_bytes",
    [FIGURE_DEVICE_LOAD] = "device_load_permille",
    [FIGURE_DEVICE_MEMORY] = "device_memory_bytes",
    [FIGURE_CLOCK] = "clock_mhz",
    [FIGURE_MEMORY_CLOCK] = "memory_clock_mhz",
    [FIGURE_POWER] = "power_mw",
    [FIGURE_TEMPERATURE] = "temperature_mc",
};

void reading_add(Reading *reading, Figure figure, int64_t value) {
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
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (reading->known[figure])
            outbox_add(outbox, &(Row){TABLE_GPU_READINGS,
                                      {now_ns, reading->values[figure]},
                                      {gpu, names[figure]}});
}
