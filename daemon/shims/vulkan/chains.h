/* SPDX-License-Identifier: MIT */
/*
 * The layer's place in the chain of each instance and device: which functions come next.
 *
 * Every dispatchable handle begins with a pointer to the loader's dispatch table. An instance
 * shares it with its physical devices, and a device with its queues and command buffers, so that
 * pointer finds a handle's Chain. Finding one takes no lock.
 */
#pragma once

#define VK_NO_PROTOTYPES
#include <stdbool.h>
#include <vulkan/vk_layer.h>

/* clang-format off */
#define INSTANCE_FUNCTIONS(X) \
    X(GetInstanceProcAddr) X(DestroyInstance) X(GetPhysicalDeviceProperties) \
    X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties)

#define DEVICE_FUNCTIONS(X) \
    X(GetDeviceProcAddr) X(DestroyDevice) X(DeviceWaitIdle) X(GetDeviceQueue) X(GetDeviceQueue2) \
    X(QueueSubmit) X(QueueSubmit2) X(QueueSubmit2KHR) X(QueuePresentKHR) \
    X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdPipelineBarrier) \
    X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults) \
    X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CmdCopyQueryPoolResults) \
    X(CreateEvent) X(DestroyEvent) X(GetEventStatus) X(ResetEvent) X(CmdSetEvent) \
    X(CreateFence) X(DestroyFence) X(GetFenceStatus) X(ResetFences) X(WaitForFences) \
    X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory) \
    X(AllocateMemory) X(FreeMemory) X(MapMemory)
/* clang-format on */

#define DECLARE_FUNCTION(name) PFN_vk##name name;

typedef struct Instance {
    VkInstance handle;
    INSTANCE_FUNCTIONS(DECLARE_FUNCTION)
} Instance;

typedef struct Device {
    VkDevice handle;
    DEVICE_FUNCTIONS(DECLARE_FUNCTION)
    PFN_vkSetDeviceLoaderData set_loader_data;
    struct Meter *meter; /* NULL for a device that cannot present */
} Device;

typedef struct Chain {
    void *_Atomic key;
    struct Chain *next;
    union {
        Instance instance;
        Device device;
    };
} Chain;

/* Returns a Chain that no handle finds yet, or NULL if memory has run out. */
Chain *chain_reserve(void);
void chain_publish(Chain *chain, const void *handle);
void chain_release(Chain *chain);

/* The instance or device of @handle must have been published. */
Chain *chain_of(const void *handle);

/* Returns the first structure of @type in the pNext list that begins with @first, or NULL. */
static inline const void *find_structure(const void *first, VkStructureType type) {
    const VkBaseInStructure *item = first;

    while (item && item->sType != type)
        item = item->pNext;
    return item;
}
