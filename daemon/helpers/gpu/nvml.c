/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/gpu/nvml.h"

#include <dlfcn.h>

#define ENTRIES_MAX 1024

/*
 * A program opens every GPU, but creates a context only on those that it uses. A GPU that has not
 * listed the program for this many seconds is asked only at that interval, so that it can fall
 * asleep.
 */
#define UNLISTED_SECONDS 15

typedef enum Listing {
    LISTING_FAILED,
    LISTING_ABSENT,
    LISTING_PRESENT,
} Listing;

static void load(Nvml *nvml) {
    void *library = dlopen(NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    NvmlInit *init = library ? dlsym(library, "nvmlInit_v2") : NULL;
    NvmlFind *find = init ? dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2") : NULL;

    if (!find) {
        COPY_STRING(nvml->failure, dlerror() ?: NVML_LIBRARY " is not NVML");
        return;
    }

    int r = init();
    if (r != NVML_SUCCESS) {
        FORMAT(nvml->failure, "NVML does not start (error %d)", r);
        return;
    }

    nvml->find = find;
    nvml->get_processes[0] = dlsym(library, "nvmlDeviceGetGraphicsRunningProcesses_v3")
                                 ?: dlsym(library, "nvmlDeviceGetGraphicsRunningProcesses_v2");
    nvml->get_processes[1] = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3")
                                 ?: dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v2");
    nvml->get_samples = dlsym(library, "nvmlDeviceGetProcessUtilization");
    nvml->get_rates = dlsym(library, "nvmlDeviceGetUtilizationRates");
    nvml->get_memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
    nvml->get_power = dlsym(library, "nvmlDeviceGetPowerUsage");
    nvml->get_clock = dlsym(library, "nvmlDeviceGetClockInfo");
    nvml->get_temperature = dlsym(library, "nvmlDeviceGetTemperature");
}

/* A process that both draws and computes is in both lists, with all of its memory in each. */
static Listing read_memory(const Nvml *nvml, NvmlDevice *device, pid_t pid, Reading *reading) {
    NvmlProcess processes[ENTRIES_MAX];
    bool present = false, failed = false;
    int64_t bytes = -1;

    FOREACH_ARRAY (get, nvml->get_processes, COUNT_OF(nvml->get_processes)) {
        unsigned count = ENTRIES_MAX;

        if (!*get || (*get)(device, &count, processes) != NVML_SUCCESS) {
            failed = true;
            continue;
        }
        FOREACH_ARRAY (process, processes, MIN(count, ENTRIES_MAX))
            if (process->pid == (unsigned)pid) {
                present = true;
                bytes = MAX(bytes, (int64_t)process->bytes);
            }
    }
    reading_add(reading, FIGURE_VIDEO_MEMORY, bytes);
    return present ? LISTING_PRESENT : failed ? LISTING_FAILED : LISTING_ABSENT;
}

/* NVML has no sample for a process that did nothing, which therefore has a load of 0. */
static void read_load(const Nvml *nvml, NvmlGpu *gpu, pid_t pid, Reading *reading) {
    NvmlSample samples[ENTRIES_MAX];
    unsigned count = ENTRIES_MAX;
    int64_t sum = 0, own = 0;
    int r = nvml->get_samples ? nvml->get_samples(gpu->device, samples, &count, gpu->sampled_us)
                              : NVML_NOT_SUPPORTED;

    if (r != NVML_SUCCESS)
        count = 0;
    FOREACH_ARRAY (sample, samples, MIN(count, ENTRIES_MAX)) {
        gpu->sampled_us = MAX(gpu->sampled_us, sample->time_us);
        if (sample->pid == (unsigned)pid) {
            sum += MIN(sample->percent, 100) * LOAD_PER_PERCENT;
            own++;
        }
    }

    /* The first answer is dropped, because it reaches back as far as the driver remembers. */
    bool answered = r == NVML_SUCCESS || r == NVML_NOT_FOUND;
    if (TAKE_AS(gpu->sampled, answered) && answered)
        reading_add(reading, FIGURE_LOAD, sum / MAX(own, 1));
}

/*
 * These two calls are known to take microseconds. The others can wait for the GPU's firmware under
 * a lock that the program needs too, and listing the processes holds that lock for milliseconds.
 */
static void read_device(const Nvml *nvml, NvmlDevice *device, Reading *reading) {
    NvmlMemory memory;
    NvmlRates rates;

    if (nvml->get_rates && nvml->get_rates(device, &rates) == NVML_SUCCESS)
        reading_add(reading, FIGURE_DEVICE_LOAD,
                    (int64_t)MIN(rates.percent, 100) * LOAD_PER_PERCENT);
    if (nvml->get_memory && nvml->get_memory(device, &memory) == NVML_SUCCESS)
        reading_add(reading, FIGURE_DEVICE_MEMORY, (int64_t)memory.used);
}

static void read_sensors(const Nvml *nvml, NvmlDevice *device, Reading *reading) {
    unsigned value;

    if (nvml->get_clock && nvml->get_clock(device, NVML_CLOCK_GRAPHICS, &value) == NVML_SUCCESS)
        reading_add(reading, FIGURE_CLOCK, value);
    if (nvml->get_clock && nvml->get_clock(device, NVML_CLOCK_MEMORY, &value) == NVML_SUCCESS)
        reading_add(reading, FIGURE_MEMORY_CLOCK, value);
    if (nvml->get_power && nvml->get_power(device, &value) == NVML_SUCCESS)
        reading_add(reading, FIGURE_POWER, value);
    if (nvml->get_temperature &&
        nvml->get_temperature(device, NVML_TEMPERATURE_DIE, &value) == NVML_SUCCESS)
        reading_add(reading, FIGURE_TEMPERATURE, (int64_t)value * 1000);
}

static const char *note_unlisted(NvmlGpu *gpu) {
    gpu->sampled = false;
    return ++gpu->unlisted > UNLISTED_SECONDS ? "NVML does not list the program" : NULL;
}

const char *nvml_read(Nvml *nvml, NvmlGpu *gpu, const char *address, pid_t pid, Reading *reading) {
    if (!TAKE_AS(nvml->tried, true))
        load(nvml);
    if (!nvml->find)
        return nvml->failure;
    if (!gpu->device && nvml->find(address, &gpu->device) != NVML_SUCCESS) {
        gpu->device = NULL;
        return "NVML cannot open this GPU";
    }
    if (gpu->unlisted > UNLISTED_SECONDS && gpu->unlisted % UNLISTED_SECONDS)
        return note_unlisted(gpu);

    if (!nvml->profile) {
        read_device(nvml, gpu->device, reading);
        return "NVML does not report load or memory";
    }

    Listing listing = read_memory(nvml, gpu->device, pid, reading);
    if (listing == LISTING_ABSENT)
        return note_unlisted(gpu);

    gpu->unlisted = 0;
    if (listing == LISTING_PRESENT)
        read_load(nvml, gpu, pid, reading);
    read_device(nvml, gpu->device, reading);
    read_sensors(nvml, gpu->device, reading);
    return "NVML does not report load or memory";
}
