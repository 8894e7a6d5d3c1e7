/* SPDX-License-Identifier: MIT */
/* Reads NVIDIA's GPUs through NVML, because their driver reports nothing in fdinfo or sysfs. */
#pragma once

#include "daemon/helpers/gpu/nvml-api.h"
#include "daemon/helpers/gpu/reading.h"

/*
 * The library, which is loaded at its first use and never unloaded. A function that it lacks is
 * NULL.
 */
typedef struct Nvml {
    bool profile; /* without this, only the calls that are known to be cheap are made */
    bool tried;
    char failure[256];
    NvmlFind *find;
    NvmlGetProcesses *get_processes[2]; /* graphics, compute */
    NvmlGetSamples *get_samples;
    NvmlGetRates *get_rates;
    NvmlGetMemory *get_memory;
    NvmlGetPower *get_power;
    NvmlGetSensor *get_clock, *get_temperature;
} Nvml;

typedef struct NvmlGpu {
    NvmlDevice *device;
    unsigned unlisted; /* the seconds for which NVML has not listed the process */
    bool sampled;
    uint64_t sampled_us;
} NvmlGpu;

/*
 * Adds the figures of the GPU at the PCI @address to @reading, unless NVML shows that @pid has it
 * open without using it. Returns the likely reason in case nothing was added, or NULL while it is
 * too early to say.
 */
const char *nvml_read(Nvml *nvml, NvmlGpu *gpu, const char *address, pid_t pid, Reading *reading);
