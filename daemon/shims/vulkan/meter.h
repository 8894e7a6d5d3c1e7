/* SPDX-License-Identifier: MIT */
/*
 * A Meter follows the frames of one device. A frame has the batches that were submitted to the
 * device's graphics and compute queues between two presents. Each present reports the earlier
 * frames whose batches have finished; nothing ever waits for one.
 *
 * A frame is timed only if the marker was probed at the present before it. So the layer does no
 * work in a program that nobody watches, or that has never presented. Any thread may call these
 * functions, and no lock is held during the program's own calls.
 */
#pragma once

#include "daemon/shims/vulkan/timers.h"

typedef struct Meter Meter;

/* Returns NULL if memory has run out. */
Meter *meter_new(const Device *device, const Instance *instance, VkPhysicalDevice gpu,
                 const VkDeviceCreateInfo *info);
void meter_free(Meter *meter);

/* Returns whether the batches that are submitted to @queue now should have timers. */
bool meter_wants(const Meter *meter, VkQueue queue);

/* Adds a timer to the current frame, which the caller must then submit to @queue. Returns NULL if
 * the frame cannot be timed. */
const Timer *meter_add_timer(Meter *meter, VkQueue queue);

/* Call this when the added timers have been submitted, before the program gets @queue back. */
void meter_end_submit(Meter *meter, VkQueue queue);

/* Notes that the current frame has work that cannot be timed. */
void meter_skip_frame(Meter *meter, GpuObstacle obstacle);

/* Stops timing for good, because a call has failed with @error. */
void meter_give_up(Meter *meter, VkResult error);

void meter_end_frame(Meter *meter, const VkPresentInfoKHR *info);

static inline bool is_out_of_memory(VkResult result) {
    return result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
}
