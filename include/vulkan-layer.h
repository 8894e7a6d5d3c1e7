/* SPDX-License-Identifier: MIT */
/*
 * What the Vulkan layer says to the BPF programs. It passes a GpuReport to its marker function for
 * each present, usually a few frames later, when the GPU has finished that frame's work.
 */
#pragma once

#include <linux/types.h>

#define VULKAN_LAYER "gfxmon-vulkan.so"
#define VULKAN_LAYER_PRESENT "gfxmon_vkQueuePresentKHR"

/* The loader leaves the layer out if this variable is set. The layer's manifest names it too. */
#define VULKAN_LAYER_OFF_VARIABLE "GFXMON_NO_VULKAN_LAYER"

/* The reasons for which the layer cannot time a frame, with the words for the user. */
#define GPU_OBSTACLE_TABLE(X)                                                                   \
    X(NO_TIMESTAMPS, "the program uses a Vulkan queue that has no timestamps")                  \
    X(PROTECTED, "the program submits protected work, which Vulkan does not allow to be timed") \
    X(DEVICE_GROUP, "the program submits its work to a group of Vulkan devices")                \
    X(TOO_MANY_BATCHES, "the program has more batches of commands under way than are timed")    \
    X(IMPOSSIBLE_TIMES, "the Vulkan driver's timestamps cannot be true")                        \
    X(NO_MEMORY, "memory ran out, so gfxmon's Vulkan layer stopped timing")                     \
    X(DEVICE_FAILED, "the Vulkan device was lost, or refused the program's work")

typedef enum GpuObstacle {
    OBSTACLE_NONE,
#define ENUMERATE(name, words) OBSTACLE_##name,
    GPU_OBSTACLE_TABLE(ENUMERATE)
#undef ENUMERATE
    OBSTACLE_COUNT
} GpuObstacle;

typedef struct GpuReport {
    __u64 swapchain;
    __u64 presented_at, now; /* by the process's own clock, which may be in a time namespace */
    __u64 busy_ns;
    __u32 number;   /* counts the device's presents, from 1 */
    __u32 obstacle; /* a GpuObstacle; unless it is OBSTACLE_NONE, busy_ns means nothing */
} GpuReport;
