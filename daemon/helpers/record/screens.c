/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/screens.h"

#include "daemon/common/clock.h"
#include "include/readings.h"

void screens_write(const ScreenReadings *readings, Writer *writer) {
    int64_t time_ns = readings->time_ns;

    FOREACH_ARRAY (screen, readings->list, readings->count) {
        writer_add(writer, READING(REFRESH_PERIOD, time_ns, screen->name,
                                   (double)screen->period_ns / NS_PER_MS));
        if (screen->is_variable)
            writer_add(writer, READING(VARIABLE_REFRESH, time_ns, screen->name, 1));
        if (screen->flips_per_s > 0)
            writer_add(writer, READING(SCREEN_UPDATES, time_ns, screen->name, screen->flips_per_s));
    }
}
