/* SPDX-License-Identifier: MIT */
/*
 * gfxmon-vulkan.so is a Vulkan layer that measures how long the GPU works on each frame.
 *
 * submit.c puts a timer around each batch of commands, timers.c has the timers' Vulkan objects, and
 * meter.c adds up a frame's times and reports them. This file talks to the loader. The layer turns
 * on no extension or feature, and stays out of the calls of a device that cannot present.
 */
#include <string.h>

#include "daemon/shims/marker.h"
#include "daemon/shims/vulkan/meter.h"
#include "daemon/shims/vulkan/submit.h"

typedef struct Hook {
    const char *name;
    PFN_vkVoidFunction function;
} Hook;

#define HOOK(name, function) \
    { #name, (PFN_vkVoidFunction)(function) }

static PFN_vkVoidFunction find_hook(const Hook *hooks, size_t count, const char *name) {
    FOREACH_ARRAY (hook, hooks, count)
        if (strcmp(hook->name, name) == 0)
            return hook->function;
    return NULL;
}

/* Finds what the loader has added to the pNext list of a new instance or device. The structures for
 * both begin alike. The result is not const, because each layer takes its own link out of it. */
static void *find_loader_info(const void *first, VkStructureType type, VkLayerFunction function) {
    const VkLayerDeviceCreateInfo *info = find_structure(first, type);

    while (info && info->function != function)
        info = find_structure(info->pNext, type);
    return (void *)info;
}

#define LOAD_FUNCTION(name) object->name = (PFN_vk##name)get_address(object->handle, "vk" #name);

static void load_instance(Instance *object, VkInstance handle,
                          PFN_vkGetInstanceProcAddr get_address) {
    *object = (Instance){handle};
    INSTANCE_FUNCTIONS(LOAD_FUNCTION)
    object->GetInstanceProcAddr = get_address;
}

static void load_device(Device *object, VkDevice handle, PFN_vkGetDeviceProcAddr get_address) {
    *object = (Device){handle};
    DEVICE_FUNCTIONS(LOAD_FUNCTION)
    object->GetDeviceProcAddr = get_address;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle) {
    VkLayerInstanceCreateInfo *links = find_loader_info(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    PFN_vkGetInstanceProcAddr get_address = links->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)get_address(NULL, "vkCreateInstance");
    Chain *chain = chain_reserve();

    if (!chain)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    links->u.pLayerInfo = links->u.pLayerInfo->pNext;
    VkResult result = create(info, allocator, handle);
    if (result != VK_SUCCESS) {
        chain_release(chain);
        return result;
    }
    load_instance(&chain->instance, *handle, get_address);
    chain_publish(chain, *handle);
    return VK_SUCCESS;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    Chain *chain = chain_of(handle);
    PFN_vkDestroyInstance destroy = chain->instance.DestroyInstance;

    chain_release(chain);
    destroy(handle, allocator);
}

static bool can_present(const VkDeviceCreateInfo *info) {
    FOREACH_ARRAY (name, info->ppEnabledExtensionNames, info->enabledExtensionCount)
        if (strcmp(*name, VK_KHR_SWAPCHAIN_EXTENSION_NAME) == 0)
            return true;
    return false;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle) {
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    const VkLayerDeviceCreateInfo *callback =
        find_loader_info(info->pNext, type, VK_LOADER_DATA_CALLBACK);
    VkLayerDeviceCreateInfo *links = find_loader_info(info->pNext, type, VK_LAYER_LINK_INFO);
    const VkLayerDeviceLink link = *links->u.pLayerInfo;
    const Instance *instance = &chain_of(gpu)->instance;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)link.pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    Chain *chain = chain_reserve();

    if (!chain)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    links->u.pLayerInfo = link.pNext;
    VkResult result = create(gpu, info, allocator, handle);
    if (result != VK_SUCCESS) {
        chain_release(chain);
        return result;
    }
    load_device(&chain->device, *handle, link.pfnNextGetDeviceProcAddr);
    if (callback && can_present(info)) {
        chain->device.set_loader_data = callback->u.pfnSetDeviceLoaderData;
        chain->device.meter = meter_new(&chain->device, instance, gpu, info);
    }
    chain_publish(chain, *handle);
    return VK_SUCCESS;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator) {
    Chain *chain = chain_of(handle);
    PFN_vkDestroyDevice destroy = chain->device.DestroyDevice;

    if (chain->device.meter)
        meter_free(chain->device.meter);
    chain_release(chain);
    destroy(handle, allocator);
}

EXPORT VkResult gfxmon_vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info);

/* This is exported so that the daemon can probe it by name, long before there is a device. */
VkResult gfxmon_vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info) {
    const Device *device = &chain_of(queue)->device;

    meter_end_frame(device->meter, info);
    return device->QueuePresentKHR(queue, info);
}

static PFN_vkVoidFunction get_device_address(VkDevice handle, const char *name);

/* Every device has these hooks. */
static PFN_vkVoidFunction find_device_hook(const char *name) {
    static const Hook hooks[] = {
        HOOK(vkGetDeviceProcAddr, get_device_address),
        HOOK(vkDestroyDevice, destroy_device),
    };

    return find_hook(hooks, COUNT_OF(hooks), name);
}

static PFN_vkVoidFunction get_device_address(VkDevice handle, const char *name) {
    /* As in a driver, both names of vkQueueSubmit2 are one function, which one probe covers. */
    static const Hook timing[] = {
        HOOK(vkQueueSubmit, queue_submit),
        HOOK(vkQueueSubmit2, queue_submit2),
        HOOK(vkQueueSubmit2KHR, queue_submit2),
        HOOK(vkQueuePresentKHR, gfxmon_vkQueuePresentKHR),
    };
    PFN_vkVoidFunction hook = find_device_hook(name);

    if (hook || !handle)
        return hook;

    const Device *device = &chain_of(handle)->device;
    PFN_vkVoidFunction next = device->GetDeviceProcAddr(handle, name);
    return next && device->meter ? find_hook(timing, COUNT_OF(timing), name) ?: next : next;
}

static PFN_vkVoidFunction get_instance_address(VkInstance handle, const char *name) {
    static const Hook hooks[] = {
        HOOK(vkGetInstanceProcAddr, get_instance_address),
        HOOK(vkCreateInstance, create_instance),
        HOOK(vkDestroyInstance, destroy_instance),
        HOOK(vkCreateDevice, create_device),
    };
    PFN_vkVoidFunction hook = find_hook(hooks, COUNT_OF(hooks), name) ?: find_device_hook(name);

    return hook || !handle ? hook : chain_of(handle)->instance.GetInstanceProcAddr(handle, name);
}

EXPORT VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const uint32_t version = 2;

    if (interface->loaderLayerInterfaceVersion < version)
        return VK_ERROR_INITIALIZATION_FAILED;

    pthread_once(&once, marker_init);
    interface->loaderLayerInterfaceVersion = version;
    interface->pfnGetInstanceProcAddr = get_instance_address;
    interface->pfnGetDeviceProcAddr = get_device_address;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
