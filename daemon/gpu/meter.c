/* SPDX-License-Identifier: MIT */
#include "daemon/gpu/meter.h"

#include <string.h>

#include "daemon/gpu/protocol.h"

/* A program that starts or ends is unreadable for a moment. */
#define BLIND_SECONDS 3

/* Each reading of a sensor puts off the GPU's sleep, which comes after some idle seconds. */
#define IDLE_SENSOR_SECONDS 15

int meter_init(Meter *meter, const char *root, int stat) {
    *meter = (Meter){root};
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

/* Those that led nowhere are tried again. */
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

/* With NULL, whether a node is open whose device is not known. */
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

static void read_drm(const Meter *meter, Gpu *gpu, int64_t now_ns, Reading *reading) {
    FOREACH_ARRAY (descriptor, meter->descriptors.found, meter->descriptors.count) {
        if (!leads_to(meter, descriptor, gpu))
            continue;

        _cleanup_(fclosep) FILE *file = descriptors_open_info(&meter->descriptors, descriptor->fd);
        ClientInfo info;
        if (file && fdinfo_read(file, &info))
            clients_take(&gpu->clients, &info, now_ns, reading);
    }
    clients_end_round(&gpu->clients, now_ns, reading);

    /* ROCm's queues go past the scheduler that counts for fdinfo, which would call them idle. */
    bool rocm = uses_rocm(meter, gpu);
    if (rocm)
        reading->known[FIGURE_LOAD] = false;

    if (rocm || reading->values[FIGURE_LOAD] || !gpu->sensors_due) {
        sensors_read(&gpu->sensors, now_ns, reading);
        gpu->sensors_due = IDLE_SENSOR_SECONDS;
    }
    gpu->sensors_due--;
}

/* Gives what may be the reason if @reading stays without load and memory, or NULL. */
static const char *read_gpu(Meter *meter, Gpu *gpu, int64_t now_ns, Reading *reading) {
    bool open = is_open(meter, gpu);

    /* Even fdinfo wakes a GPU, with xe. One that sleeps does no work. */
    if (!open || device_is_asleep(&gpu->device)) {
        clients_clear(&gpu->clients);
        gpu->nvml.sampled = false;
        if (open && gpu->has_shown_load)
            reading_add(reading, FIGURE_LOAD, 0);
        return NULL;
    }
    if (strcmp(gpu->device.driver, "nvidia") == 0)
        return nvml_read(&meter->nvml, &gpu->nvml, gpu->device.address, meter->descriptors.pid,
                         reading);
    read_drm(meter, gpu, now_ns, reading);
    return "its driver does not tell them";
}

void meter_measure(Meter *meter, int64_t now_ns, Outbox *outbox) {
    Reason why = {};

    descriptors_update(&meter->descriptors);
    if (meter->descriptors.searched)
        update_routes(meter);
    if (meter->descriptors.denied)
        reason_write(&why, REASON_GPU_UNREADABLE, 0,
                     "if it has any: " GPU_PROGRAM " may not see its files");
    else if (is_open(meter, NULL))
        reason_write(&why, REASON_GPU_UNREADABLE, 0, "/sys and /proc do not show the device");

    FOREACH_ARRAY (gpu, meter->gpus, meter->gpu_count) {
        Reading reading = {};
        const char *problem = read_gpu(meter, gpu, now_ns, &reading);

        reading_send(&reading, gpu->device.name, now_ns, outbox);
        gpu->has_shown_use |= reading_shows_use(&reading);
        gpu->has_shown_load |= reading.known[FIGURE_LOAD];
        meter->has_seen_work |= reading.values[FIGURE_LOAD] > 0;
        if (problem && !gpu->has_shown_use)
            reason_write(&why, REASON_GPU_UNREADABLE, 0, "%s: %s", gpu->device.name, problem);
    }

    /* Beside the GPU that it works on, a program may well have others open. */
    meter->blind_seconds = why.code && !meter->has_seen_work ? meter->blind_seconds + 1 : 0;
    if (meter->blind_seconds == BLIND_SECONDS && !TAKE_AS(meter->has_complained, true))
        outbox_add_note(outbox, &why);
}
