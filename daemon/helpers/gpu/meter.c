/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/gpu/meter.h"

#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/protocol/gpu.h"

/*
 * A program is unreadable for a moment as it starts or ends, so a problem is reported only after
 * this long.
 */
#define UNREADABLE_SECONDS 3

/*
 * Each reading of a sensor, of xe's fdinfo or of NVML can put off the GPU's sleep, which comes
 * after some idle seconds. So an idle GPU is read only at this interval.
 */
#define IDLE_SECONDS 15

/*
 * To write fdinfo, some drivers lock the program's buffers, and its submissions have to wait. After
 * COSTLY_READINGS in a row that each take COSTLY_NS of CPU time, auto-detect reads only every
 * COSTLY_SECONDS.
 */
#define COSTLY_NS NS_PER_MS
#define COSTLY_READINGS 3
#define COSTLY_SECONDS 30

int meter_init(Meter *meter, const char *root, int stat, bool profile) {
    *meter = (Meter){root, profile, .nvml.profile = profile};
    return descriptors_init(&meter->descriptors, root, stat);
}

void meter_finish(Meter *meter) {
    FOREACH_ARRAY (gpu, meter->gpus, meter->gpu_count) {
        clients_clear(&gpu->clients);
        sensors_finish(&gpu->sensors);
    }
    descriptors_finish(&meter->descriptors);
}

static Gpu *add_gpu(Meter *meter, const Device *device) {
    FOREACH_ARRAY (gpu, meter->gpus, meter->gpu_count)
        if (strcmp(gpu->device.path, device->path) == 0)
            return gpu;
    if (meter->gpu_count == GPUS_MAX)
        return NULL;

    Gpu *gpu = &meter->gpus[meter->gpu_count++];
    gpu->device = *device;
    sensors_init(&gpu->sensors, device->path);
    return gpu;
}

static const Route *find_route(const Meter *meter, Node node) {
    FOREACH_ARRAY (route, meter->routes, meter->route_count)
        if (route->node.kind == node.kind && route->node.minor == node.minor)
            return route;
    return NULL;
}

/* Finds the GPU behind each open node. Nodes that led to none are tried again. */
static void update_routes(Meter *meter) {
    size_t kept = 0;
    Device device;

    FOREACH_ARRAY (route, meter->routes, meter->route_count)
        if (route->gpu)
            meter->routes[kept++] = *route;
    meter->route_count = kept;

    FOREACH_ARRAY (descriptor, meter->descriptors.found, meter->descriptors.count) {
        Node node = descriptor->node;

        if (node.kind == NODE_ROCM || meter->route_count == ROUTES_MAX || find_route(meter, node))
            continue;

        int r = device_find(&device, meter->root, node);
        meter->routes[meter->route_count++] =
            (Route){node, r < 0 ? NULL : add_gpu(meter, &device), r == -EAGAIN};
    }
}

static bool leads_to(const Meter *meter, const Descriptor *descriptor, const Gpu *gpu) {
    const Route *route = find_route(meter, descriptor->node);

    return route && route->gpu == gpu && !route->may_be_asleep;
}

/* Returns whether the process has @gpu open or, for NULL, a node whose device is unknown. */
static bool is_open(const Meter *meter, const Gpu *gpu) {
    FOREACH_ARRAY (descriptor, meter->descriptors.found, meter->descriptors.count)
        if (leads_to(meter, descriptor, gpu))
            return true;
    return false;
}

static bool uses_rocm(const Meter *meter, const Gpu *gpu) {
    FOREACH_ARRAY (descriptor, meter->descriptors.found, meter->descriptors.count)
        if (descriptor->node.kind == NODE_ROCM)
            return strcmp(gpu->device.driver, "amdgpu") == 0;
    return false;
}

static void read_clients(const Meter *meter, Gpu *gpu, int64_t now_ns, Reading *reading) {
    FOREACH_ARRAY (descriptor, meter->descriptors.found, meter->descriptors.count) {
        if (!leads_to(meter, descriptor, gpu))
            continue;

        _cleanup_(fclosep) FILE *file = descriptors_open_info(&meter->descriptors, descriptor->fd);
        ClientInfo info;
        if (file && fdinfo_read(file, &info))
            clients_take(&gpu->clients, &info, now_ns, reading);
    }
    clients_end_round(&gpu->clients, now_ns, reading);
}

static bool is_nvidia(const Gpu *gpu) {
    return strcmp(gpu->device.driver, "nvidia") == 0;
}

/* Returns how many seconds auto-detect waits until it reads load and memory again. */
static unsigned choose_pause(Gpu *gpu, const Reading *reading, int64_t cost_ns) {
    bool idle = !reading->values[FIGURE_LOAD] && !reading->values[FIGURE_DEVICE_LOAD];

    gpu->idle_readings = idle ? gpu->idle_readings + 1 : 0;
    gpu->costly_readings = cost_ns > COSTLY_NS ? gpu->costly_readings + 1 : 0;
    if (gpu->costly_readings >= COSTLY_READINGS)
        return COSTLY_SECONDS;
    return gpu->idle_readings >= IDLE_SECONDS ? IDLE_SECONDS : 0;
}

/* Reads load and memory. Returns the likely reason in case @reading stays without them, or NULL. */
static const char *read_use(Meter *meter, Gpu *gpu, int64_t now_ns, Reading *reading) {
    const char *problem = "its driver does not report load or memory";

    if (gpu->use_due && --gpu->use_due) {
        gpu->skipped++;
        return NULL;
    }

    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (is_nvidia(gpu))
        problem = nvml_read(&meter->nvml, &gpu->nvml, gpu->device.address, meter->descriptors.pid,
                            reading);
    else
        read_clients(meter, gpu, now_ns, reading);

    if (!meter->profile)
        gpu->use_due = choose_pause(gpu, reading, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    return problem;
}

static void read_sysfs(const Meter *meter, Gpu *gpu, int64_t now_ns, Reading *reading) {
    /* ROCm's queues bypass the scheduler that counts for fdinfo, so fdinfo would call them idle. */
    bool rocm = uses_rocm(meter, gpu);
    if (rocm)
        reading->known[FIGURE_LOAD] = false;

    if (rocm || reading->values[FIGURE_LOAD] || !gpu->sensors_due) {
        sensors_read(&gpu->sensors, now_ns, reading);
        gpu->sensors_due = IDLE_SECONDS;
    }
    gpu->sensors_due--;
}

/* Reads all figures of one GPU, and returns what read_use() returns. */
static const char *read_gpu(Meter *meter, Gpu *gpu, int64_t now_ns, Reading *reading) {
    bool open = is_open(meter, gpu);

    /*
     * A sleeping GPU does no work, and is left alone: with xe, even reading fdinfo would wake it.
     */
    if (!open || device_is_asleep(&gpu->device)) {
        clients_clear(&gpu->clients);
        gpu->nvml.sampled = false;
        gpu->use_due = gpu->skipped = gpu->idle_readings = 0;
        if (open && gpu->has_shown_load)
            reading_add(reading, FIGURE_LOAD, 0);
        return NULL;
    }

    const char *problem = read_use(meter, gpu, now_ns, reading);
    if (!is_nvidia(gpu))
        read_sysfs(meter, gpu, now_ns, reading);
    return problem;
}

/*
 * A load from fdinfo is the mean since the last reading, so it is also sent for each second that
 * was skipped. Otherwise the capture's average would lean towards the seconds that were read.
 */
static void send_skipped_loads(Gpu *gpu, const Reading *reading, int64_t now_ns, Outbox *outbox) {
    Reading load = {};

    if (!reading->known[FIGURE_LOAD])
        return;
    reading_add(&load, FIGURE_LOAD, reading->values[FIGURE_LOAD]);
    for (; gpu->skipped; gpu->skipped--)
        reading_send(&load, gpu->device.name, now_ns, outbox);
}

/* Notes once why a capture by auto-detect has fewer figures or readings than a profile would. */
static void note_partial_reading(Meter *meter, const Gpu *gpu, Outbox *outbox) {
    Reason why;

    if (meter->profile || meter->has_noted_partial || !gpu->has_shown_use)
        return;
    if (is_nvidia(gpu))
        reason_write(&why, REASON_GPU_PARTLY_READ, 0,
                     "on NVIDIA, it reads only the whole GPU's load and memory");
    else if (gpu->costly_readings >= COSTLY_READINGS)
        reason_write(&why, REASON_GPU_PARTLY_READ, 0,
                     "%s is slow to report load and memory, so it is read only every %d seconds",
                     gpu->device.name, COSTLY_SECONDS);
    else
        return;
    meter->has_noted_partial = true;
    outbox_add_note(outbox, &why);
}

void meter_measure(Meter *meter, int64_t now_ns, Outbox *outbox) {
    Reason why = {};

    descriptors_update(&meter->descriptors);
    if (meter->descriptors.searched)
        update_routes(meter);
    if (meter->descriptors.denied)
        reason_write(
            &why, REASON_GPU_UNREADABLE, 0,
            GPU_PROGRAM
            " is not allowed to see the program's open files, so it cannot tell whether there is one");
    else if (is_open(meter, NULL))
        reason_write(&why, REASON_GPU_UNREADABLE, 0, "/sys and /proc do not show the device");

    FOREACH_ARRAY (gpu, meter->gpus, meter->gpu_count) {
        Reading reading = {};
        const char *problem = read_gpu(meter, gpu, now_ns, &reading);

        reading_send(&reading, gpu->device.name, now_ns, outbox);
        send_skipped_loads(gpu, &reading, now_ns, outbox);
        gpu->has_shown_use |= reading_shows_use(&reading);
        gpu->has_shown_load |= reading.known[FIGURE_LOAD];
        meter->has_seen_work |= reading.values[FIGURE_LOAD] > 0;
        note_partial_reading(meter, gpu, outbox);
        if (problem && !gpu->has_shown_use)
            reason_write(&why, REASON_GPU_UNREADABLE, 0, "%s: %s", gpu->device.name, problem);
    }

    /*
     * An unreadable GPU is no problem once work has shown on another: programs open GPUs that they
     * never use.
     */
    meter->unreadable_seconds =
        why.code && !meter->has_seen_work ? meter->unreadable_seconds + 1 : 0;
    if (meter->unreadable_seconds == UNREADABLE_SECONDS &&
        !TAKE_AS(meter->has_noted_unreadable, true))
        outbox_add_note(outbox, &why);
}
