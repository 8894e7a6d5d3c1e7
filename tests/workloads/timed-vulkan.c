/* SPDX-License-Identifier: MIT */
/* timed-vulkan STEP...: a Vulkan 1.3 program with an X11 window, which times its own work on the
 * device. It has the steps of steps.h and those below.
 *
 * A frame has two submits, which each fill a buffer between two timestamps. The device idles
 * between the two, and the second waits for the swapchain's image and for a semaphore that the host
 * signals late. Each frame has another amount of work than its neighbours.
 *
 *   device=N   open uses the physical device N, counted from 0, instead of the first
 *   fills=N    each submit fills the buffer at least N times, instead of twice
 *   open       make the device and the window
 *   submit=N   submit with vkQueueSubmit (0), with that and a VkDeviceGroupSubmitInfo (1), with
 *              vkQueueSubmit2 (2) or with vkQueueSubmit2KHR (3)
 *   frames=N   present N frames, and print for how many nanoseconds the device worked on each
 *   compute=N  N times: record an empty dispatch, submit it and wait for the queue
 *   burst=N    present a frame that has N submits without work, and print what one took, in ns
 */
#define VK_USE_PLATFORM_XLIB_KHR
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include "count.comp.h"
#include "tests/workloads/head-start.h"
#include "tests/workloads/steps.h"

#define SIDE 64
#define IMAGES_MAX 8
#define BUFFER_BYTES (32 * MIB)
#define IDLE_MS 2

/* vkCreateKIND() of @object, with these members in its VkKINDCreateInfo. */
#define CREATE(kind, type, object, ...)                                                       \
    CHECK(vkCreate##kind(                                                                     \
        device, &(Vk##kind##CreateInfo){VK_STRUCTURE_TYPE_##type##_CREATE_INFO, __VA_ARGS__}, \
        NULL, object))

enum {
    SUBMIT_PLAIN,
    SUBMIT_GROUP,
    SUBMIT_2,
    SUBMIT_2_KHR
};

static VkInstance instance;
static VkDevice device;
static VkQueue queue;
static VkSurfaceKHR surface;
static VkSwapchainKHR swapchain;
static VkImage images[IMAGES_MAX];
static VkBuffer buffer;
static VkDeviceMemory memory;
static VkQueryPool queries;
static VkCommandPool pool;
static VkCommandBuffer commands[2];
static VkSemaphore acquired, released;
static uint64_t releases;
static double ns_per_tick;
static long submit_kind, gpu_index, least_fills = 2;

static VkPhysicalDevice make_instance(void) {
    const VkInstanceCreateInfo info = {
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .apiVersion = VK_API_VERSION_1_3},
        .enabledExtensionCount = 2,
        .ppEnabledExtensionNames = (const char *[]){"VK_KHR_surface", "VK_KHR_xlib_surface"}};
    VkPhysicalDeviceProperties properties;
    VkPhysicalDevice gpus[64];
    uint32_t count = COUNT_OF(gpus);

    CHECK(volkInitialize());
    CHECK(vkCreateInstance(&info, NULL, &instance));
    volkLoadInstance(instance);
    give_head_start();
    if (vkEnumeratePhysicalDevices(instance, &count, gpus) < 0 || gpu_index >= count)
        errx(EXIT_FAILURE, "there is no device %ld", gpu_index);
    vkGetPhysicalDeviceProperties(gpus[gpu_index], &properties);
    ns_per_tick = properties.limits.timestampPeriod;
    return gpus[gpu_index];
}

static void make_device(VkPhysicalDevice gpu) {
    VkPhysicalDeviceVulkan12Features timelines = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .timelineSemaphore = true};
    const VkDeviceCreateInfo info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        &(VkPhysicalDeviceVulkan13Features){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                            &timelines, .synchronization2 = true},
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos =
            &(VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                       .pQueuePriorities = &(float){1}},
        .enabledExtensionCount = 2,
        .ppEnabledExtensionNames = (const char *[]){"VK_KHR_swapchain", "VK_KHR_synchronization2"}};

    CHECK(vkCreateDevice(gpu, &info, NULL, &device));
    volkLoadDevice(device);
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static void make_window(void) {
    Display *display = XOpenDisplay(NULL);

    if (!display)
        errx(EXIT_FAILURE, "there is no display");

    const VkXlibSurfaceCreateInfoKHR window = {
        VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, .dpy = display,
        .window =
            XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, SIDE, SIDE, 0, 0, 0)};
    XMapWindow(display, window.window);
    XSync(display, False);
    CHECK(vkCreateXlibSurfaceKHR(instance, &window, NULL, &surface));

    const VkSwapchainCreateInfoKHR info = {VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                           .surface = surface,
                                           .minImageCount = 3,
                                           .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                                           .imageExtent = {SIDE, SIDE},
                                           .imageArrayLayers = 1,
                                           .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                           .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                           .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                           .presentMode = VK_PRESENT_MODE_FIFO_KHR};
    CHECK(vkCreateSwapchainKHR(device, &info, NULL, &swapchain));
    CHECK(vkGetSwapchainImagesKHR(device, swapchain, &(uint32_t){IMAGES_MAX}, images));
}

static void make_objects(void) {
    VkMemoryRequirements needs;
    const VkSemaphoreTypeCreateInfo timeline = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                                .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};

    CREATE(Buffer, BUFFER, &buffer, .size = BUFFER_BYTES,
           .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    vkGetBufferMemoryRequirements(device, buffer, &needs);

    const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL,
                                             needs.size, ffs((int)needs.memoryTypeBits) - 1};
    CHECK(vkAllocateMemory(device, &allocation, NULL, &memory));
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    CREATE(QueryPool, QUERY_POOL, &queries, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 4);
    CREATE(Semaphore, SEMAPHORE, &acquired, NULL);
    CREATE(Semaphore, SEMAPHORE, &released, &timeline);
    CREATE(CommandPool, COMMAND_POOL, &pool,
           .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);

    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool, .commandBufferCount = 2};
    CHECK(vkAllocateCommandBuffers(device, &info, commands));
}

static void close_all(void *unused) {
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroySemaphore(device, acquired, NULL);
    vkDestroySemaphore(device, released, NULL);
    vkDestroyQueryPool(device, queries, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroySwapchainKHR(device, swapchain, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroySurfaceKHR(instance, surface, NULL);
    vkDestroyInstance(instance, NULL);
    releases = 0;
}

static void open_all(long unused) {
    make_device(make_instance());
    make_window();
    make_objects();
    until_close(close_all, NULL);
}

static void begin(VkCommandBuffer list) {
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};

    CHECK(vkBeginCommandBuffer(list, &info));
}

/* With @wait_count 2, the batch waits for both semaphores. */
static void submit(VkCommandBuffer list, uint32_t wait_count) {
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkDeviceGroupSubmitInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                           NULL,
                                           wait_count,
                                           (uint32_t[2]){},
                                           1,
                                           &(uint32_t){1}};
    const VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  submit_kind == SUBMIT_GROUP ? &group : NULL,
                                                  wait_count, (uint64_t[]){0, releases}};
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               &values,
                               wait_count,
                               (VkSemaphore[]){acquired, released},
                               (VkPipelineStageFlags[]){stage, stage},
                               1,
                               &list};
    const VkSemaphoreSubmitInfo waits[] = {
        {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, acquired, 0, stage},
        {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, released, releases, stage}};
    const VkSubmitInfo2 info2 = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
        NULL,
        0,
        wait_count,
        waits,
        1,
        &(VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL, list}};

    if (submit_kind < SUBMIT_2)
        CHECK(vkQueueSubmit(queue, 1, &info, NULL));
    else
        CHECK(
            (submit_kind == SUBMIT_2 ? vkQueueSubmit2 : vkQueueSubmit2KHR)(queue, 1, &info2, NULL));
}

static void record_work(uint32_t half, long fills, VkImage image) {
    const VkImageMemoryBarrier to_present = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
        .image = image, .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    const VkMemoryBarrier between_fills = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                           VK_ACCESS_TRANSFER_WRITE_BIT,
                                           VK_ACCESS_TRANSFER_WRITE_BIT};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkCommandBuffer list = commands[half];

    begin(list);
    vkCmdResetQueryPool(list, queries, 2 * half, 2);
    vkCmdWriteTimestamp(list, VK_PIPELINE_STAGE_TRANSFER_BIT, queries, 2 * half);
    for (long i = 0; i < fills; i++) {
        vkCmdPipelineBarrier(list, stage, stage, 0, 1, &between_fills, 0, NULL, 0, NULL);
        vkCmdFillBuffer(list, buffer, 0, VK_WHOLE_SIZE, 0x01020304);
    }
    vkCmdPipelineBarrier(list, stage, stage, 0, 0, NULL, 0, NULL, image != NULL, &to_present);
    vkCmdWriteTimestamp(list, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, 2 * half + 1);
    CHECK(vkEndCommandBuffer(list));
}

static void finish_frame(long fills) {
    uint32_t image;
    const VkPresentInfoKHR present = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .swapchainCount = 1,
                                      .pSwapchains = &swapchain, .pImageIndices = &image};
    const VkSemaphoreSignalInfo release = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, released,
                                           ++releases};

    CHECK(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, acquired, NULL, &image));
    record_work(1, fills, images[image]);
    submit(commands[1], 2);
    sleep_ms(IDLE_MS);
    CHECK(vkSignalSemaphore(device, &release));
    CHECK(vkQueueWaitIdle(queue));
    CHECK(vkQueuePresentKHR(queue, &present));
}

static void frames(long count) {
    uint64_t ticks[4];

    for (long i = 0; i < count; i++) {
        record_work(0, least_fills + i % 3, NULL);
        submit(commands[0], 0);
        CHECK(vkQueueWaitIdle(queue));
        sleep_ms(IDLE_MS);
        finish_frame(least_fills + i % 3);
        CHECK(vkGetQueryPoolResults(device, queries, 0, COUNT_OF(ticks), sizeof(ticks), ticks,
                                    sizeof(*ticks),
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
        printf("%.0f\n", (double)(ticks[1] - ticks[0] + ticks[3] - ticks[2]) * ns_per_tick);
    }
}

static void burst(long count) {
    begin(commands[0]);
    CHECK(vkEndCommandBuffer(commands[0]));

    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < count; i++)
        submit(commands[0], 0);
    printf("%.0f\n", (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / (double)count);
    finish_frame(0);
}

/* The dispatch has no groups, so the shader never runs and needs no buffer. */
static void compute(long count) {
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                  VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayout set;
    VkPipeline pipeline;

    CREATE(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, &set, .bindingCount = 1,
           .pBindings = &binding);
    CREATE(PipelineLayout, PIPELINE_LAYOUT, &info.layout, .setLayoutCount = 1, .pSetLayouts = &set);
    CREATE(ShaderModule, SHADER_MODULE, &info.stage.module, .codeSize = sizeof(count_code),
           .pCode = count_code);
    CHECK(vkCreateComputePipelines(device, NULL, 1, &info, NULL, &pipeline));
    for (long i = 0; i < count; i++) {
        begin(commands[0]);
        vkCmdBindPipeline(commands[0], VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        vkCmdDispatch(commands[0], 0, 0, 0);
        CHECK(vkEndCommandBuffer(commands[0]));
        submit(commands[0], 0);
        CHECK(vkQueueWaitIdle(queue));
    }
}

static void choose_submit(long kind) {
    submit_kind = kind;
}

static void choose_device(long index) {
    gpu_index = index;
}

static void choose_fills(long count) {
    least_fills = count;
}

int main(int argc, char **argv) {
    static const struct step steps[] = {
        {"open", open_all}, {"submit", choose_submit}, {"frames", frames},     {"compute", compute},
        {"burst", burst},   {"device", choose_device}, {"fills", choose_fills}};

    return take_steps(steps, COUNT_OF(steps), argv + 1);
}
