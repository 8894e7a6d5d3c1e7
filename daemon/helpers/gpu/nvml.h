/* SPDX-License-Identifier: MIT */
/* NVIDIA's GPUs, whose driver tells nothing through fdinfo or sysfs. */
#pragma once

#include "daemon/helpers/gpu/nvml-api.h"
#include "daemon/helpers/gpu/reading.h"

/* The library, which is loaded at its first use and stays. A function that it lacks is NULL. */
typedef struct Nvml {
    bool profile; /* else it makes only the calls that are known to be cheap */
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
    unsigned unlisted; /* for so many seconds */
    bool sampled;
    uint64_t sampled_us;
} NvmlGpu;

/* Adds to @reading, unless NVML shows that @pid only has the GPU at @address open and does not use
 * it. Gives what may be the reason if it has added nothing, or NULL while it is too early to say.
 */
const char *nvml_read(Nvml *nvml, NvmlGpu *gpu, const char *address, pid_t pid, Reading *reading);
