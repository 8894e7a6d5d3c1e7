/* SPDX-License-Identifier: MIT */
/* The part of the binary interface of NVIDIA's management library (NVML) that gfxmon uses. */
#pragma once

#include <stdint.h>

#define NVML_LIBRARY "libnvidia-ml.so.1"

enum {
    NVML_SUCCESS = 0,
    NVML_NOT_SUPPORTED = 3,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7
};
enum {
    NVML_CLOCK_GRAPHICS = 0,
    NVML_CLOCK_MEMORY = 2
};
enum {
    NVML_TEMPERATURE_DIE = 0
};

typedef struct NvmlDevice NvmlDevice;

/* Versions 2 and 3 of the process lists have the same entries. */
typedef struct NvmlProcess {
    unsigned pid;
    uint64_t bytes; /* all ones if it is not known */
    unsigned instances[2];
} NvmlProcess;

typedef struct NvmlSample {
    unsigned pid;
    uint64_t time_us;
    unsigned percent, other_percents[3];
} NvmlSample;

typedef struct NvmlRates {
    unsigned percent, memory_percent;
} NvmlRates;

typedef struct NvmlMemory {
    uint64_t total, free, used;
} NvmlMemory;

typedef int NvmlInit(void);
typedef int NvmlFind(const char *address, NvmlDevice **device);
typedef int NvmlGetProcesses(NvmlDevice *device, unsigned *count, NvmlProcess *processes);
typedef int NvmlGetSamples(NvmlDevice *device, NvmlSample *samples, unsigned *count,
                           unsigned long long after_us);
typedef int NvmlGetRates(NvmlDevice *device, NvmlRates *rates);
typedef int NvmlGetMemory(NvmlDevice *device, NvmlMemory *memory);
typedef int NvmlGetPower(NvmlDevice *device, unsigned *milliwatts);
typedef int NvmlGetSensor(NvmlDevice *device, int which, unsigned *value);
