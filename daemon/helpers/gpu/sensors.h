/* SPDX-License-Identifier: MIT */
/* Reads a whole GPU's load, clocks, power and temperature from sysfs. That may wake the GPU. */
#pragma once

#include "daemon/helpers/gpu/reading.h"

#define SENSOR_KINDS 10

typedef struct Sensors {
    char *paths[SENSOR_KINDS]; /* NULL where the device lacks that sensor */
    int64_t energy_uj, energy_ns;
} Sensors;

void sensors_init(Sensors *sensors, const char *device);
void sensors_finish(Sensors *sensors);

void sensors_read(Sensors *sensors, int64_t now_ns, Reading *reading);
