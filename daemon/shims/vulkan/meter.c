/* SPDX-License-Identifier: MIT */
#include "daemon/shims/vulkan/meter.h"

#include "daemon/common/clock.h"
#include "daemon/shims/marker.h"
#include "daemon/shims/vulkan/busy.h"

#define FAMILIES_MAX 64

/* A driver's timestampPeriod is rounded, so its clock may seem to run a little fast. */
#define CLOCK_TOLERANCE 1.05

typedef struct Queue {
    VkQueue handle;
    bool has_timestamps;
    TimerPool timers;
} Queue;

typedef struct Frame {
    int64_t opened_ns; /* 0 for a frame that nobody watches */
    GpuObstacle obstacle;
    TimerList running;  /* the latest is first */
    TimerList finished; /* the earliest is first */
} Frame;

/* A frame that has been presented, and not yet reported. It is kept only while it has a running
 * timer, so the limit on timers also limits the number of these. */
typedef struct Presented {
    Frame frame;
    int64_t time_ns;
    uint32_t number, swapchain_count;
    TAILQ_ENTRY(Presented) link;
    VkSwapchainKHR swapchains[];
} Presented;

struct Meter {
    const Device *device;
    double ns_per_tick;
    unsigned clock_bits;
    Queue *queues; /* only those for graphics or compute */
    size_t queue_count;

    _Atomic bool is_timing; /* the current frame is watched and has no obstacle */
    pthread_mutex_t lock;   /* for what follows, and for the queues' timers */
    GpuObstacle lasting_obstacle;
    uint32_t presents;
    Frame current;
    TAILQ_HEAD(, Presented) presented;
};

static uint32_t find_coherent_memory_types(const Instance *instance, VkPhysicalDevice gpu) {
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t types = 0;

    instance->GetPhysicalDeviceMemoryProperties(gpu, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if (memory.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
            types |= 1U << i;
    return types;
}

static VkQueue get_queue(const Device *device, const VkDeviceQueueCreateInfo *info,
                         uint32_t index) {
    const VkDeviceQueueInfo2 request = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, info->flags,
                                        info->queueFamilyIndex, index};
    VkQueue queue = NULL;

    if (!info->flags)
        device->GetDeviceQueue(device->handle, info->queueFamilyIndex, index, &queue);
    else if (device->GetDeviceQueue2)
        device->GetDeviceQueue2(device->handle, &request, &queue);

    /* The queue must lead to its Chain even if a layer above uses it before the program does. */
    if (queue)
        device->set_loader_data(device->handle, queue);
    return queue;
}

/* Queues that only copy, or only code video, are left out. They run on engines of their own, and
 * Vulkan does not let them reset or copy queries. */
static void add_queue(Meter *meter, VkQueue handle, const VkQueueFamilyProperties *family,
                      TimerPool timers) {
    if (!(family->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)))
        return;
    if (family->timestampValidBits)
        meter->clock_bits = MIN(meter->clock_bits, family->timestampValidBits);

    Queue *queue = ARRAY_APPEND(meter->queues, meter->queue_count);
    if (queue)
        *queue = (Queue){handle, family->timestampValidBits && meter->ns_per_tick > 0, timers};
    else
        meter->lasting_obstacle = OBSTACLE_NO_MEMORY;
}

Meter *meter_new(const Device *device, const Instance *instance, VkPhysicalDevice gpu,
                 const VkDeviceCreateInfo *info) {
    const VkDeviceGroupDeviceCreateInfo *group =
        find_structure(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    VkQueueFamilyProperties families[FAMILIES_MAX];
    uint32_t family_count = FAMILIES_MAX;
    VkPhysicalDeviceProperties properties;
    Meter *meter = malloc(sizeof(*meter));

    if (!meter)
        return NULL;
    instance->GetPhysicalDeviceProperties(gpu, &properties);
    instance->GetPhysicalDeviceQueueFamilyProperties(gpu, &family_count, families);
    *meter =
        (Meter){device, properties.limits.timestampPeriod, 64, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&meter->presented);
    if (group && group->physicalDeviceCount > 1)
        meter->lasting_obstacle = OBSTACLE_DEVICE_GROUP;

    uint32_t copy_memory_types = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU
                                     ? find_coherent_memory_types(instance, gpu)
                                     : 0;
    FOREACH_ARRAY (queues, info->pQueueCreateInfos, info->queueCreateInfoCount)
        for (uint32_t i = 0; i < queues->queueCount && queues->queueFamilyIndex < family_count; i++)
            add_queue(meter, get_queue(device, queues, i), &families[queues->queueFamilyIndex],
                      (TimerPool){device, queues->queueFamilyIndex, copy_memory_types});
    return meter;
}

static Queue *find_queue(const Meter *meter, VkQueue handle) {
    FOREACH_ARRAY (queue, meter->queues, meter->queue_count)
        if (queue->handle == handle)
            return queue;
    return NULL;
}

bool meter_wants(const Meter *meter, VkQueue queue) {
    return meter->is_timing && find_queue(meter, queue);
}

static void skip_frame(Meter *meter, GpuObstacle obstacle) {
    meter->current.obstacle = meter->current.obstacle ?: obstacle;
    meter->is_timing = false;
}

static void give_up(Meter *meter, VkResult error) {
    meter->lasting_obstacle = is_out_of_memory(error) ? OBSTACLE_NO_MEMORY : OBSTACLE_DEVICE_FAILED;
    skip_frame(meter, meter->lasting_obstacle);
}

void meter_skip_frame(Meter *meter, GpuObstacle obstacle) {
    LOCK_SCOPE(&meter->lock);
    skip_frame(meter, obstacle);
}

void meter_give_up(Meter *meter, VkResult error) {
    LOCK_SCOPE(&meter->lock);
    give_up(meter, error);
}

const Timer *meter_add_timer(Meter *meter, VkQueue handle) {
    LOCK_SCOPE(&meter->lock);
    Queue *queue = find_queue(meter, handle);
    Timer *timer;

    if (!queue->has_timestamps)
        skip_frame(meter, OBSTACLE_NO_TIMESTAMPS);
    if (!meter->is_timing)
        return NULL;

    VkResult result = timer_take(&queue->timers, &timer);
    if (result == VK_SUCCESS) {
        SLIST_INSERT_HEAD(&meter->current.running, timer, link);
        return timer;
    }
    if (result == VK_ERROR_TOO_MANY_OBJECTS)
        skip_frame(meter, OBSTACLE_TOO_MANY_BATCHES);
    else
        give_up(meter, result);
    return NULL;
}

void meter_end_submit(Meter *meter, VkQueue handle) {
    LOCK_SCOPE(&meter->lock);
    VkResult result = meter->lasting_obstacle
                          ? VK_SUCCESS
                          : timer_pool_fence(&find_queue(meter, handle)->timers, handle);

    if (result < 0)
        give_up(meter, result);
}

/* Returns whether all of the frame's timers have finished. */
static bool read_timers(Meter *meter, Frame *frame) {
    for (Timer *timer; (timer = SLIST_FIRST(&frame->running));) {
        VkResult result = meter->lasting_obstacle ? VK_NOT_READY : timer_read(timer);

        if (result < 0)
            give_up(meter, result);
        if (result != VK_SUCCESS)
            return false;
        SLIST_REMOVE_HEAD(&frame->running, link);
        busy_insert(&frame->finished, timer, meter->clock_bits);
    }
    return true;
}

static void report(const Meter *meter, const Presented *presented) {
    const Frame *frame = &presented->frame;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    double busy_ns = (double)busy_ticks(&frame->finished, meter->clock_bits) * meter->ns_per_tick;
    GpuReport message = {.presented_at = presented->time_ns,
                         .now = now_ns,
                         .number = presented->number,
                         .obstacle = frame->obstacle};

    if (busy_ns >= 0 && busy_ns <= (double)(now_ns - frame->opened_ns) * CLOCK_TOLERANCE)
        message.busy_ns = (uint64_t)busy_ns;
    else if (!message.obstacle)
        message.obstacle = OBSTACLE_IMPOSSIBLE_TIMES;

    FOREACH_ARRAY (swapchain, presented->swapchains, presented->swapchain_count) {
        message.swapchain = (uintptr_t)*swapchain;
        gfxmon_mark(&message, NULL);
    }
}

/* Once the meter has given up, no timer is read or used again, so no frame is waited for. */
static void report_finished_frames(Meter *meter) {
    TAILQ_FOREACH_SAFE (presented, &meter->presented, link) {
        Frame *frame = &presented->frame;

        if (!read_timers(meter, frame)) {
            if (!meter->lasting_obstacle)
                continue;
            frame->obstacle = meter->lasting_obstacle;
        }
        report(meter, presented);
        for (Timer *timer; (timer = SLIST_FIRST(&frame->finished));) {
            SLIST_REMOVE_HEAD(&frame->finished, link);
            timer_give_back(timer);
        }
        TAILQ_REMOVE(&meter->presented, presented, link);
        free(presented);
    }
}

static void close_frame(Meter *meter, const VkPresentInfoKHR *info, int64_t now_ns) {
    Presented *presented =
        malloc(sizeof(*presented) + info->swapchainCount * sizeof(VkSwapchainKHR));

    if (!presented) {
        give_up(meter, VK_ERROR_OUT_OF_HOST_MEMORY);
        return;
    }
    *presented = (Presented){meter->current, now_ns, meter->presents, info->swapchainCount};
    for (uint32_t i = 0; i < info->swapchainCount; i++)
        presented->swapchains[i] = info->pSwapchains[i];
    TAILQ_INSERT_TAIL(&meter->presented, presented, link);
}

void meter_end_frame(Meter *meter, const VkPresentInfoKHR *info) {
    LOCK_SCOPE(&meter->lock);
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    meter->presents++;
    if (meter->current.opened_ns)
        close_frame(meter, info, now_ns);
    report_finished_frames(meter);
    meter->current = (Frame){marker_is_probed() ? now_ns : 0, meter->lasting_obstacle};
    meter->is_timing = meter->current.opened_ns && !meter->current.obstacle;
}

static bool may_be_running(Meter *meter) {
    report_finished_frames(meter);
    if (!meter->lasting_obstacle)
        return !TAILQ_EMPTY(&meter->presented) || !read_timers(meter, &meter->current);

    FOREACH_ARRAY (queue, meter->queues, meter->queue_count)
        if (queue->timers.count)
            return true;
    return false;
}

void meter_free(Meter *meter) {
    /* A program has to finish its work before it destroys the device. This wait protects one that
     * does not, since its batches still use the timers. */
    if (may_be_running(meter))
        meter->device->DeviceWaitIdle(meter->device->handle);
    report_finished_frames(meter);

    TAILQ_FOREACH_SAFE (presented, &meter->presented, link)
        free(presented);
    FOREACH_ARRAY (queue, meter->queues, meter->queue_count)
        timer_pool_clear(&queue->timers);
    free(meter->queues);
    free(meter);
}
