/* SPDX-License-Identifier: MIT */
/* Reads the CPU's clock, governor, temperature and power from /sys, as far as the user may. */
#pragma once

#include "daemon/helpers/machine/round.h"

#define PACKAGES_MAX 16

/* An energy counter (RAPL) starts again from 0 when it passes its range. */
typedef struct EnergyCounter {
    int file;
    int64_t range_uj, last_uj;
} EnergyCounter;

/* There is a thermometer and an energy counter for each CPU package. */
typedef struct CpuSensors {
    bool has_clock;
    int thermometers[PACKAGES_MAX];
    EnergyCounter counters[PACKAGES_MAX];
    size_t thermometer_count, counter_count;
} CpuSensors;

/* Finds the sensors, and notes why any is missing. */
void cpu_sensors_init(CpuSensors *sensors, const Round *round);
void cpu_sensors_finish(CpuSensors *sensors);

/* Sends the highest temperature, the power of all packages, and the clock and governor of @cpu
 * unless that is -1. */
void cpu_sensors_measure(CpuSensors *sensors, const Round *round, int cpu);
