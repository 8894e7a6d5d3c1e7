/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/gpu/sensors.h"

#include <glob.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/machine.h"
#include "daemon/common/text.h"

#define HWMON "hwmon/hwmon*/"

/* This divisor means that the file counts energy in microjoules. */
#define ENERGY 0

/*
 * Power is a momentary figure, so none is derived from two counts of energy that are further apart.
 */
#define ENERGY_SPAN_NS (3 * NS_PER_S)

/* The files to read. Of several for one figure, the first that answers is used. */
static const struct {
    const char *pattern;
    GpuFigure figure;
    int64_t divisor;
} kinds[] = {
    {"gpu_busy_percent", FIGURE_DEVICE_LOAD, 1},         /* amdgpu */
    {HWMON "freq1_input", FIGURE_CLOCK, 1000000},        /* amdgpu */
    {"drm/card*/gt_act_freq_mhz", FIGURE_CLOCK, 1},      /* i915 */
    {"tile0/gt0/freq0/act_freq", FIGURE_CLOCK, 1},       /* xe */
    {HWMON "freq2_input", FIGURE_MEMORY_CLOCK, 1000000}, /* amdgpu */
    {HWMON "power1_average", FIGURE_POWER, 1000},        /* amdgpu */
    {HWMON "power1_input", FIGURE_POWER, 1000},          /* amdgpu */
    {HWMON "energy[12]_input", FIGURE_POWER, ENERGY},    /* i915, xe */
    {HWMON "temp1_input", FIGURE_TEMPERATURE, 1},        /* amdgpu, i915 */
    {HWMON "temp2_input", FIGURE_TEMPERATURE, 1},        /* xe */
};
_Static_assert(COUNT_OF(kinds) == SENSOR_KINDS, "each kind has a path");

void sensors_init(Sensors *sensors, const char *device) {
    char pattern[PATH_MAX];

    *sensors = (Sensors){};
    for (size_t i = 0; i < SENSOR_KINDS; i++) {
        _cleanup_(globfree) glob_t found = {};

        FORMAT(pattern, "%s/%s", device, kinds[i].pattern);
        if (glob(pattern, 0, NULL, &found) == 0)
            sensors->paths[i] = strdup(found.gl_pathv[0]);
    }
}

void sensors_finish(Sensors *sensors) {
    FOREACH_ARRAY (path, sensors->paths, SENSOR_KINDS)
        free(TAKE(*path));
}

/* Returns the power in milliwatts, or -1. */
static int64_t power_from_energy(Sensors *sensors, int64_t energy_uj, int64_t now_ns) {
    int64_t before_uj = TAKE_AS(sensors->energy_uj, energy_uj);
    int64_t before_ns = TAKE_AS(sensors->energy_ns, now_ns);
    int64_t elapsed_ms = (now_ns - before_ns) / NS_PER_MS;

    if (!before_ns || !elapsed_ms || now_ns - before_ns > ENERGY_SPAN_NS || energy_uj < before_uj)
        return -1;
    return (energy_uj - before_uj) / elapsed_ms;
}

void sensors_read(Sensors *sensors, int64_t now_ns, Reading *reading) {
    for (size_t i = 0; i < SENSOR_KINDS; i++) {
        GpuFigure figure = kinds[i].figure;
        uint64_t number;
        char text[32];

        if (!sensors->paths[i] || reading->known[figure])
            continue;
        machine_read_field("", sensors->paths[i], "", text, sizeof(text));
        if (!text_to_number(text, FIGURE_MAX, &number))
            continue;

        int64_t value = kinds[i].divisor == ENERGY
                            ? power_from_energy(sensors, (int64_t)number, now_ns)
                            : (int64_t)number / kinds[i].divisor;
        if (figure == FIGURE_DEVICE_LOAD)
            value = MIN(value, 100) * LOAD_PER_PERCENT;

        /* Intel's drivers report a clock of 0 between two pieces of work, which is left out. */
        if (value || figure != FIGURE_CLOCK)
            reading_add(reading, figure, value);
    }
}
