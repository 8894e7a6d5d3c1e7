/* SPDX-License-Identifier: MIT */
/* Vulkan through volk, which fetches every function by pointer. Its own steps:
 *
 *   device=N       use the physical device N, counted from 0, instead of the first
 *   headless       use no window system, through VK_EXT_headless_surface
 *   instance       make the instance, which loads the drivers, ahead of the device
 *   mailbox        use that present mode for later swapchains
 *   switch[=MODES] have each later present ask for these modes, a digit for each window, or for
 * none destroy-first  on a resize, destroy the old swapchain before making the new one together=N
 * present N frames to all windows with one call each hollow=N       from now on, present N windows,
 * 0 or 1, without having acquired an image spoil          point the dispatch table's present entry
 * past the start of its function
 */
#define VK_USE_PLATFORM_XLIB_KHR
#define VOLK_IMPLEMENTATION
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <volk.h>

#include "tests/workloads/head-start.h"
#include "tests/workloads/script.h"

#define CHECK(call)                   \
    do {                              \
        if ((call) < 0)               \
            errx(1, #call " failed"); \
    } while (0)

static VkInstance instance;
static VkDevice device;
static VkQueue queue;
static VkFence fence;
static VkPresentModeKHR mode = VK_PRESENT_MODE_FIFO_KHR;
static bool destroy_first, headless;
static uint32_t gpu_index;
static const char *switched_modes = "";
static int window_count, hollow = -1;
static Window windows[WINDOWS_MAX];
static VkSurfaceKHR surfaces[WINDOWS_MAX];
static VkSwapchainKHR swapchains[WINDOWS_MAX];

static void make_instance(void) {
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .enabledExtensionCount = 2,
        .ppEnabledExtensionNames =
            (const char *[]){"VK_KHR_surface",
                             headless ? "VK_EXT_headless_surface" : "VK_KHR_xlib_surface"},
    };

    CHECK(volkInitialize());
    CHECK(vkCreateInstance(&info, NULL, &instance));
    volkLoadInstance(instance);
    give_head_start();
}

void api_load(void) {
    const VkDeviceCreateInfo device_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos =
            &(VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                       .pQueuePriorities = &(float){1}},
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = (const char *[]){"VK_KHR_swapchain"},
    };
    VkPhysicalDevice gpus[64];
    uint32_t count = 64;

    if (!instance)
        make_instance();
    CHECK(vkEnumeratePhysicalDevices(instance, &count, gpus));
    if (gpu_index >= count)
        errx(1, "there is no device %u", gpu_index);
    CHECK(vkCreateDevice(gpus[gpu_index], &device_info, NULL, &device));
    volkLoadDevice(device);
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkCreateFence(device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL,
                        &fence));
}

static void make_swapchain(int window, int width, int height) {
    const VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = surfaces[window],
        .minImageCount = 3,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = {width, height},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = mode,
        .oldSwapchain = destroy_first ? VK_NULL_HANDLE : swapchains[window],
    };

    if (destroy_first)
        vkDestroySwapchainKHR(device, swapchains[window], NULL);
    CHECK(vkCreateSwapchainKHR(device, &info, NULL, &swapchains[window]));
    vkDestroySwapchainKHR(device, info.oldSwapchain, NULL);
    CHECK(vkGetSwapchainImagesKHR(device, swapchains[window], &(uint32_t){0}, NULL));
}

static void make_headless_surface(int window) {
    const VkHeadlessSurfaceCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};

    CHECK(vkCreateHeadlessSurfaceEXT(instance, &info, NULL, &surfaces[window]));
}

static void make_x11_surface(int window, int width, int height) {
    const VkXlibSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR,
                                             .dpy = x11_display(),
                                             .window = windows[window] = x11_window(width, height)};

    CHECK(vkCreateXlibSurfaceKHR(instance, &info, NULL, &surfaces[window]));
}

void api_open(int window, int width, int height) {
    if (headless)
        make_headless_surface(window);
    else
        make_x11_surface(window, width, height);
    make_swapchain(window, width, height);
    window_count++;
}

void api_resize(int window, int width, int height) {
    XResizeWindow(x11_display(), windows[window], width, height);
    XSync(x11_display(), False);
    CHECK(vkDeviceWaitIdle(device));
    make_swapchain(window, width, height);
}

void api_bind(int window) {
}

static void present(int first, int count) {
    uint32_t images[WINDOWS_MAX] = {};
    VkPresentModeKHR modes[WINDOWS_MAX] = {};

    /* A driver skips the structures that it does not know. The modes are second in the chain. */
    const VkSwapchainPresentModeInfoEXT switches = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_EXT, NULL, count, &modes[first]};
    const VkPresentRegionsKHR regions = {VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR, &switches, count};
    const VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                   switched_modes[0] ? &regions : NULL, .swapchainCount = count,
                                   .pSwapchains = &swapchains[first], .pImageIndices = images};

    for (int i = 0; i < WINDOWS_MAX && switched_modes[i]; i++)
        modes[i] = switched_modes[i] - '0';
    for (int i = 0; i < count && hollow < 0; i++) {
        CHECK(vkAcquireNextImageKHR(device, swapchains[first + i], UINT64_MAX, NULL, fence,
                                    &images[i]));
        CHECK(vkWaitForFences(device, 1, &fence, true, UINT64_MAX));
        CHECK(vkResetFences(device, 1, &fence));
    }
    CHECK(vkQueuePresentKHR(queue, &info));
}

void api_present(int window) {
    present(window, hollow != 0);
}

void api_compile(void) {
    /* SPIR-V for a compute shader whose main() returns. */
    static const uint32_t code[] = {
        0x07230203, 0x10000, 0,       5, 0,  0x20011, 1, 0x3000e, 0,       1, 0x5000f, 5, 1,
        0x6e69616d, 0,       0x60010, 1, 17, 1,       1, 1,       0x20013, 2, 0x30021, 3, 2,
        0x50036,    2,       1,       0, 3,  0x200f8, 4, 0x100fd, 0x10038};
    const VkShaderModuleCreateInfo shader = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = sizeof(code), .pCode = code};
    const VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    static VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
    VkPipeline pipeline;

    if (!info.layout) {
        CHECK(vkCreatePipelineLayout(device, &layout, NULL, &info.layout));
        CHECK(vkCreateShaderModule(device, &shader, NULL, &info.stage.module));
    }
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
}

static void spoil(void) {
    char **entry = *(char ***)device;

    while (*entry != (char *)vkQueuePresentKHR)
        entry++;
    *entry += 1;
}

void *api_present_function(void) {
    return (void *)vkQueuePresentKHR;
}

bool api_step(const char *name, const char *value, int window) {
    if (!strcmp(name, "instance"))
        make_instance();
    else if (!strcmp(name, "device"))
        gpu_index = strtoul(value, NULL, 10);
    else if (!strcmp(name, "headless"))
        headless = true;
    else if (!strcmp(name, "mailbox"))
        mode = VK_PRESENT_MODE_MAILBOX_KHR;
    else if (!strcmp(name, "switch"))
        switched_modes = value ?: "";
    else if (!strcmp(name, "destroy-first"))
        destroy_first = true;
    else if (!strcmp(name, "hollow"))
        hollow = (int)strtol(value, NULL, 10);
    else if (!strcmp(name, "spoil"))
        spoil();
    else if (!strcmp(name, "together"))
        for (long i = strtol(value, NULL, 10); i > 0; i--)
            present(0, window_count);
    else
        return false;
    return true;
}
