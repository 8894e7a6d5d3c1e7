/* SPDX-License-Identifier: MIT */
/* Stands in for libnvidia-ml.so.1. /dev/nvml says what it does: a process id, and a mode.
 *
 *   own      tell that process's load and memory, among those of another
 *   device   know nothing of processes
 *   broken   fail to start
 *   hang     make /dev/shm/hanging, and never return
 *
 * The process uses the GPU at 0000:01:00.0, and no other. Each call adds its name to
 * /dev/shm/nvml-calls. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "daemon/common/macros.h"
#include "daemon/helpers/gpu/nvml-api.h"

#define MIB (UINT64_C(1) << 20)
#define DRIVER_NOT_LOADED 9

struct NvmlDevice {
    bool used;
};

NvmlInit nvmlInit_v2;
NvmlFind nvmlDeviceGetHandleByPciBusId_v2;
NvmlGetProcesses nvmlDeviceGetGraphicsRunningProcesses_v3, nvmlDeviceGetComputeRunningProcesses_v2;
NvmlGetSamples nvmlDeviceGetProcessUtilization;
NvmlGetRates nvmlDeviceGetUtilizationRates;
NvmlGetMemory nvmlDeviceGetMemoryInfo;
NvmlGetPower nvmlDeviceGetPowerUsage;
NvmlGetSensor nvmlDeviceGetClockInfo, nvmlDeviceGetTemperature;

static unsigned pid;
static char mode[16];

static void count_call(const char *function) {
    _cleanup_(closep) int calls = open("/dev/shm/nvml-calls", O_WRONLY | O_CREAT | O_APPEND, 0644);

    dprintf(calls, "%s\n", function);
}

/* Like the real one, it needs a sandbox that lets it talk to the driver. */
int nvmlInit_v2(void) {
    _cleanup_(fclosep) FILE *script = fopen("/dev/nvml", "re");
    _cleanup_(closep) int control = open("/dev/nvidiactl", O_RDWR | O_CLOEXEC);

    count_call(__func__);
    if (!script || fscanf(script, "%u %15s", &pid, mode) != 2 || strcmp(mode, "broken") == 0 ||
        control < 0 || (ioctl(control, 0) < 0 && errno != ENOTTY))
        return DRIVER_NOT_LOADED;
    if (strcmp(mode, "hang") == 0 && open("/dev/shm/hanging", O_WRONLY | O_CREAT, 0600) >= 0)
        for (;;)
            sleep(1000);
    return NVML_SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, NvmlDevice **device) {
    static NvmlDevice devices[] = {{false}, {true}};

    count_call(__func__);
    *device = &devices[strcmp(address, "0000:01:00.0") == 0];
    return NVML_SUCCESS;
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(NvmlDevice *device, unsigned *count,
                                             NvmlProcess *processes) {
    count_call(__func__);
    if (strcmp(mode, "device") == 0)
        return NVML_NOT_SUPPORTED;
    if (TAKE_AS(*count, 1 + device->used) < 2)
        return NVML_INSUFFICIENT_SIZE;
    processes[0] = (NvmlProcess){pid + 1, 2000 * MIB};
    processes[1] = (NvmlProcess){pid, 300 * MIB};
    return NVML_SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v2(NvmlDevice *device, unsigned *count,
                                            NvmlProcess *processes) {
    count_call(__func__);
    return nvmlDeviceGetGraphicsRunningProcesses_v3(device, count, processes);
}

/* Before anybody asked, the process was much busier. */
int nvmlDeviceGetProcessUtilization(NvmlDevice *device, NvmlSample *samples, unsigned *count,
                                    unsigned long long after_us) {
    count_call(__func__);
    if (TAKE_AS(*count, 2) < 2)
        return NVML_INSUFFICIENT_SIZE;
    samples[0] = (NvmlSample){pid + 1, after_us + 1, 50};
    samples[1] = (NvmlSample){pid, after_us + 1, after_us ? 35 : 99, {1, 2, 3}};
    return NVML_SUCCESS;
}

int nvmlDeviceGetUtilizationRates(NvmlDevice *device, NvmlRates *rates) {
    count_call(__func__);
    *rates = (NvmlRates){85, 10};
    return NVML_SUCCESS;
}

int nvmlDeviceGetMemoryInfo(NvmlDevice *device, NvmlMemory *memory) {
    count_call(__func__);
    *memory = (NvmlMemory){8000 * MIB, 5700 * MIB, 2300 * MIB};
    return NVML_SUCCESS;
}

int nvmlDeviceGetPowerUsage(NvmlDevice *device, unsigned *milliwatts) {
    count_call(__func__);
    *milliwatts = 220500;
    return NVML_SUCCESS;
}

int nvmlDeviceGetClockInfo(NvmlDevice *device, int which, unsigned *value) {
    count_call(__func__);
    *value = 1800;
    return which == NVML_CLOCK_GRAPHICS ? NVML_SUCCESS : NVML_NOT_SUPPORTED;
}

int nvmlDeviceGetTemperature(NvmlDevice *device, int which, unsigned *value) {
    count_call(__func__);
    *value = 71;
    return NVML_SUCCESS;
}
