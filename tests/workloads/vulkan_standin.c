/* SPDX-License-Identifier: MIT */
/* Stands in for the Vulkan driver of a GPU that is not here: it is lavapipe, with the PCI ids in
 * STANDIN. If that is "crash" or "hang", it does so when it is loaded, and if "hollow", its present
 * function returns at once. It leaves the file
 * standin-loaded in the current directory, where a real driver would have woken its GPU. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version);
PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name);

static const char *role;
static void *lavapipe;
static PFN_vkGetPhysicalDeviceProperties2 get_real_properties;
static PFN_vkGetDeviceProcAddr get_real_function;

__attribute__((constructor)) static void load(void) {
    role = getenv("STANDIN") ?: "";
    close(creat("standin-loaded", 0644));
    puts("drivers print what they like");
    fflush(stdout);
    if (!strcmp(role, "crash"))
        raise(SIGSEGV);
    while (!strcmp(role, "hang"))
        pause();
    lavapipe = dlopen("libvulkan_lvp.so", RTLD_NOW);
}

static void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *all) {
    get_real_properties(device, all);
    sscanf(role, "%x:%x", &all->properties.vendorID, &all->properties.deviceID);
    for (VkPhysicalDeviceDriverProperties *next = all->pNext; next; next = next->pNext) {
        if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) {
            snprintf(next->driverName, sizeof(next->driverName), "standin");
            snprintf(next->driverInfo, sizeof(next->driverInfo), "1.2.3\033[0m");
        }
    }
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info) {
    for (uint32_t i = 0; info->pResults && i < info->swapchainCount; i++)
        info->pResults[i] = VK_SUCCESS;
    return VK_SUCCESS;
}

static PFN_vkVoidFunction get_function(VkDevice device, const char *name) {
    return strcmp(name, "vkQueuePresentKHR") ? get_real_function(device, name)
                                             : (PFN_vkVoidFunction)present;
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((VkResult(*)(uint32_t *))dlsym(lavapipe, __func__))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    PFN_vkVoidFunction real =
        ((PFN_vkGetInstanceProcAddr)dlsym(lavapipe, __func__))(instance, name);

    if (!strcmp(role, "hollow") && !strcmp(name, "vkGetDeviceProcAddr")) {
        get_real_function = (PFN_vkGetDeviceProcAddr)real;
        return (PFN_vkVoidFunction)get_function;
    }
    if (!real || strcmp(name, "vkGetPhysicalDeviceProperties2") != 0)
        return real;
    get_real_properties = (PFN_vkGetPhysicalDeviceProperties2)real;
    return (PFN_vkVoidFunction)get_properties;
}
