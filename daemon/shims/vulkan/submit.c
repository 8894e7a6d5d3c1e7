/* SPDX-License-Identifier: MIT */
#include "daemon/shims/vulkan/submit.h"

#include <string.h>

#include "daemon/shims/vulkan/meter.h"

#define COMMAND_BUFFERS_PER_TIMER 2

/* Room for copies of the structures that may come before a VkDeviceGroupSubmitInfo. */
typedef struct Extensions {
    VkTimelineSemaphoreSubmitInfo timeline;
    VkProtectedSubmitInfo protection;
} Extensions;

/*
 * A VkDeviceGroupSubmitInfo has an entry for each command buffer, so it would not fit the timed
 * batch. Only devices with a single GPU are timed, where it says nothing, so it is taken out. The
 * program's list may be read-only, and so the structures before it are copied to @room. Returns
 * false if one of those is unknown.
 */
static bool remove_device_group(VkSubmitInfo *batch, Extensions *room) {
    const VkDeviceGroupSubmitInfo *group =
        find_structure(batch->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    const void **link = &batch->pNext;

    if (!group)
        return true;
    while (*link != group) {
        VkStructureType type = ((const VkBaseInStructure *)*link)->sType;

        if (type == VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO) {
            *link = memcpy(&room->timeline, *link, sizeof(room->timeline));
            link = &room->timeline.pNext;
        } else if (type == VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO) {
            *link = memcpy(&room->protection, *link, sizeof(room->protection));
            link = &room->protection.pNext;
        } else {
            return false;
        }
    }
    *link = group->pNext;
    return true;
}

static GpuObstacle prepare_batch(VkSubmitInfo *batch, Extensions *room) {
    const VkProtectedSubmitInfo *protection =
        find_structure(batch->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);

    if (protection && protection->protectedSubmit)
        return OBSTACLE_PROTECTED;
    return remove_device_group(batch, room) ? OBSTACLE_NONE : OBSTACLE_DEVICE_GROUP;
}

static const Timer *add_timer(Meter *meter, VkQueue queue, GpuObstacle obstacle) {
    if (!obstacle)
        return meter_add_timer(meter, queue);
    meter_skip_frame(meter, obstacle);
    return NULL;
}

static void *allocate(Meter *meter, size_t size) {
    void *memory = malloc(size);

    if (!memory)
        meter_give_up(meter, VK_ERROR_OUT_OF_HOST_MEMORY);
    return memory;
}

/* Returns the timed batches in one block of memory, or NULL. */
static VkSubmitInfo *time_batches(Meter *meter, VkQueue queue, const VkSubmitInfo *batches,
                                  uint32_t count) {
    size_t size = count * (sizeof(*batches) + sizeof(Extensions));

    FOREACH_ARRAY (batch, batches, count)
        size += (batch->commandBufferCount + COMMAND_BUFFERS_PER_TIMER) * sizeof(VkCommandBuffer);

    VkSubmitInfo *timed = allocate(meter, size);
    if (!timed)
        return NULL;

    Extensions *extensions = (Extensions *)(timed + count);
    VkCommandBuffer *list = (VkCommandBuffer *)(extensions + count);
    for (uint32_t i = 0; i < count; i++) {
        VkSubmitInfo batch = timed[i] = batches[i];
        uint32_t own = batch.commandBufferCount;
        const Timer *timer =
            own ? add_timer(meter, queue, prepare_batch(&batch, &extensions[i])) : NULL;

        if (!timer)
            continue;
        timed[i].pNext = batch.pNext;
        timed[i].pCommandBuffers = list;
        timed[i].commandBufferCount += COMMAND_BUFFERS_PER_TIMER;
        *list++ = timer->begin;
        list = mempcpy(list, batch.pCommandBuffers, own * sizeof(VkCommandBuffer));
        *list++ = timer->end;
    }
    return timed;
}

static VkSubmitInfo2 *time_batches2(Meter *meter, VkQueue queue, const VkSubmitInfo2 *batches,
                                    uint32_t count) {
    const VkStructureType type = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
    size_t size = count * sizeof(*batches);

    FOREACH_ARRAY (batch, batches, count)
        size += (batch->commandBufferInfoCount + COMMAND_BUFFERS_PER_TIMER) *
                sizeof(VkCommandBufferSubmitInfo);

    VkSubmitInfo2 *timed = allocate(meter, size);
    if (!timed)
        return NULL;

    VkCommandBufferSubmitInfo *list = (VkCommandBufferSubmitInfo *)(timed + count);
    for (uint32_t i = 0; i < count; i++) {
        const VkSubmitInfo2 batch = timed[i] = batches[i];
        uint32_t own = batch.commandBufferInfoCount;
        GpuObstacle obstacle =
            batch.flags & VK_SUBMIT_PROTECTED_BIT ? OBSTACLE_PROTECTED : OBSTACLE_NONE;
        const Timer *timer = own ? add_timer(meter, queue, obstacle) : NULL;

        if (!timer)
            continue;
        timed[i].pCommandBufferInfos = list;
        timed[i].commandBufferInfoCount += COMMAND_BUFFERS_PER_TIMER;
        *list++ = (VkCommandBufferSubmitInfo){type, .commandBuffer = timer->begin};
        list = mempcpy(list, batch.pCommandBufferInfos, own * sizeof(*list));
        *list++ = (VkCommandBufferSubmitInfo){type, .commandBuffer = timer->end};
    }
    return timed;
}

/*
 * Returns whether @result, of a timed submit, is the program's to see. A submit that runs out of
 * memory has no effect, and may succeed without the timers, so the caller tries that.
 */
static bool is_final(Meter *meter, VkQueue queue, VkResult result) {
    if (result < 0)
        meter_give_up(meter, result);
    else
        meter_end_submit(meter, queue);
    return !is_out_of_memory(result);
}

VkResult queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) {
    const Device *device = &chain_of(queue)->device;

    if (count && meter_wants(device->meter, queue)) {
        _cleanup_(freep) VkSubmitInfo *timed = time_batches(device->meter, queue, batches, count);
        VkResult result = device->QueueSubmit(queue, count, timed ?: batches, fence);

        if (is_final(device->meter, queue, result))
            return result;
    }
    return device->QueueSubmit(queue, count, batches, fence);
}

VkResult queue_submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence) {
    const Device *device = &chain_of(queue)->device;

    /* The extension's name exists only if the program has turned it on. The other name may exist
     * even if the program's version of Vulkan does not allow it. */
    PFN_vkQueueSubmit2 submit = device->QueueSubmit2KHR ?: device->QueueSubmit2;

    if (count && meter_wants(device->meter, queue)) {
        _cleanup_(freep) VkSubmitInfo2 *timed = time_batches2(device->meter, queue, batches, count);
        VkResult result = submit(queue, count, timed ?: batches, fence);

        if (is_final(device->meter, queue, result))
            return result;
    }
    return submit(queue, count, batches, fence);
}
