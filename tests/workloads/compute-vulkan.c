/* SPDX-License-Identifier: MIT */
/* compute-vulkan STEP...: Vulkan 1.3 on lavapipe, without a window or extensions. It has the steps
 * of steps.h and those below, which make just the calls named. A dispatch has 8x4x1 groups of 64.
 * "Begin" is vkBeginCommandBuffer, which resets the buffer, and "end" is vkEndCommandBuffer.
 * "Bind" is vkCmdBindPipeline with the current pipeline, and vkCmdBindDescriptorSets.
 *
 *   device=N   open uses the physical device N, counted from 0, instead of lavapipe
 *   open       dlopen() of the loader, vkGetInstanceProcAddr or vkGetDeviceProcAddr for each
 *              function, vkCreateInstance, vkEnumeratePhysicalDevices,
 *              vkGetPhysicalDeviceProperties for each up to the first CPU, vkCreateDevice,
 *              vkGetDeviceQueue, vkCreateBuffer, vkGetPhysicalDeviceMemoryProperties,
 *              vkGetBufferMemoryRequirements, vkAllocateMemory, vkBindBufferMemory,
 *              vkMapMemory, vkCreateDescriptorSetLayout, vkCreateDescriptorPool,
 *              vkAllocateDescriptorSets, vkUpdateDescriptorSets, vkCreatePipelineLayout,
 *              vkCreateShaderModule, vkCreateCommandPool, 2 vkAllocateCommandBuffers (a primary and
 *              a secondary), vkCreateFence, and vkCreateComputePipelines for the first pipeline
 *   pipeline   vkCreateComputePipelines, of the same shader. The new one becomes current.
 *   record=N   the primary: begin, bind, N vkCmdDispatch, end
 *   nested=N   the secondary: begin, bind, N vkCmdDispatch, end. The primary: begin, one
 *              vkCmdExecuteCommands that names the secondary twice, end.
 *   indirect   the primary: begin, bind, vkCmdDispatchIndirect, end
 *   submit=N   N times: vkQueueSubmit of the primary with the fence, vkWaitForFences, vkResetFences
 *   submit2=N  N times: vkQueueSubmit2 of the primary without a fence, vkQueueWaitIdle
 *   idle       vkDeviceWaitIdle
 *   count      no call. Prints how many dispatches have run since open.
 *   waited     no call. Prints how many milliseconds vkGetDeviceQueue took.
 *   egl        dlopen() of libEGL
 *   draw       eglSwapBuffers of no display, which looks like a present from outside
 *   close      vkDestroyPipeline for each, vkDestroyFence, vkDestroyCommandPool,
 *              vkDestroyShaderModule, vkDestroyPipelineLayout, vkDestroyDescriptorPool,
 *              vkDestroyDescriptorSetLayout, vkDestroyBuffer, vkFreeMemory, vkDestroyDevice,
 *              vkDestroyInstance
 */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stddef.h>
#include <vulkan/vulkan_core.h>

#include "count.comp.h"
#include "tests/workloads/head-start.h"
#include "tests/workloads/steps.h"

#define BUFFER_SIZE 4096

// clang-format off
#define INSTANCE_FUNCTIONS(F) \
    F(vkEnumeratePhysicalDevices) F(vkGetPhysicalDeviceProperties) F(vkCreateDevice) \
    F(vkGetDeviceProcAddr) F(vkDestroyInstance) F(vkGetPhysicalDeviceMemoryProperties)
#define DEVICE_FUNCTIONS(F) \
    F(vkGetDeviceQueue) F(vkCreateBuffer) F(vkAllocateMemory) F(vkBindBufferMemory) F(vkMapMemory) \
    F(vkCreateDescriptorSetLayout) F(vkCreateDescriptorPool) F(vkAllocateDescriptorSets) \
    F(vkUpdateDescriptorSets) F(vkCreatePipelineLayout) F(vkCreateShaderModule) \
    F(vkCreateCommandPool) F(vkAllocateCommandBuffers) F(vkCreateFence) \
    F(vkGetBufferMemoryRequirements) \
    F(vkCreateComputePipelines) F(vkBeginCommandBuffer) F(vkEndCommandBuffer) F(vkCmdBindPipeline) \
    F(vkCmdBindDescriptorSets) F(vkCmdDispatch) F(vkCmdDispatchIndirect) F(vkCmdExecuteCommands) \
    F(vkQueueSubmit) F(vkQueueSubmit2) F(vkWaitForFences) F(vkResetFences) F(vkQueueWaitIdle) \
    F(vkDeviceWaitIdle) F(vkDestroyPipeline) F(vkDestroyFence) F(vkDestroyCommandPool) \
    F(vkDestroyShaderModule) F(vkDestroyPipelineLayout) F(vkDestroyDescriptorPool) \
    F(vkDestroyDescriptorSetLayout) F(vkDestroyBuffer) F(vkFreeMemory) F(vkDestroyDevice)
// clang-format on

#define DECLARE(name) static PFN_##name name;
#define FROM_INSTANCE(name) name = (PFN_##name)vkGetInstanceProcAddr(instance, #name);
#define FROM_DEVICE(name) name = (PFN_##name)vkGetDeviceProcAddr(device, #name);

DECLARE(vkGetInstanceProcAddr)
DECLARE(vkCreateInstance)
INSTANCE_FUNCTIONS(DECLARE)
DEVICE_FUNCTIONS(DECLARE)

static struct contents {
    uint32_t dispatches;
    VkDispatchIndirectCommand groups;
} * contents;

static VkInstance instance;
static long gpu_index = -1;
static VkPhysicalDevice gpu;
static VkDevice device;
static VkQueue queue;
static int64_t queue_wait_ns;
static VkBuffer buffer;
static VkDeviceMemory memory;
static VkDescriptorSetLayout set_layout;
static VkDescriptorPool set_pool;
static VkDescriptorSet set;
static VkPipelineLayout layout;
static VkShaderModule shader;
static VkCommandPool command_pool;
static VkCommandBuffer primary, secondary;
static VkFence fence;
static VkPipeline current;

static void make_instance(void) {
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);

    if (!loader)
        errx(EXIT_FAILURE, "%s", dlerror());
    vkGetInstanceProcAddr = dlsym(loader, "vkGetInstanceProcAddr");
    instance = VK_NULL_HANDLE;
    FROM_INSTANCE(vkCreateInstance)
    CHECK(vkCreateInstance(&info, NULL, &instance));
    INSTANCE_FUNCTIONS(FROM_INSTANCE)
    give_head_start();
}

static void choose_device(long index) {
    gpu_index = index;
}

static VkPhysicalDevice find_gpu(void) {
    VkPhysicalDevice all[16];
    VkPhysicalDeviceProperties properties;
    uint32_t count = COUNT_OF(all);

    CHECK(vkEnumeratePhysicalDevices(instance, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        vkGetPhysicalDeviceProperties(all[i], &properties);
        if (gpu_index < 0 ? properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU : i == gpu_index)
            return all[i];
    }
    errx(EXIT_FAILURE, "there is no %s", gpu_index < 0 ? "lavapipe" : "such device");
}

static void make_device(void) {
    const VkPhysicalDeviceVulkan13Features features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .synchronization2 = VK_TRUE};
    const VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                            .queueCount = 1, .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features,
                                     .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues};

    gpu = find_gpu();
    CHECK(vkCreateDevice(gpu, &info, NULL, &device));
    DEVICE_FUNCTIONS(FROM_DEVICE)

    int64_t before_ns = clock_ns(CLOCK_MONOTONIC);
    vkGetDeviceQueue(device, 0, 0, &queue);
    queue_wait_ns = clock_ns(CLOCK_MONOTONIC) - before_ns;
}

/* The host reads the count from this memory without a flush, so it has to be coherent. */
static void allocate_memory(void) {
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO};
    VkPhysicalDeviceMemoryProperties all;
    VkMemoryRequirements needs;

    vkGetPhysicalDeviceMemoryProperties(gpu, &all);
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    info.allocationSize = needs.size;
    for (uint32_t i = all.memoryTypeCount; i-- > 0;)
        if (needs.memoryTypeBits >> i & 1 &&
            all.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
            info.memoryTypeIndex = i;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
}

static void make_buffer(void) {
    const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BUFFER_SIZE,
                                     .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};

    CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
    allocate_memory();
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&contents));
    *contents = (struct contents){.groups = {8, 4, 1}};
}

static void make_set(void) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutCreateInfo layout_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
        .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    const VkDescriptorPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                  .maxSets = 1, .poolSizeCount = 1,
                                                  .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorSetCount = 1, .pSetLayouts = &set_layout};
    VkWriteDescriptorSet update = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .descriptorCount = 1, .descriptorType = type,
        .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}};

    CHECK(vkCreateDescriptorSetLayout(device, &layout_info, NULL, &set_layout));
    CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &set_pool));
    info.descriptorPool = set_pool;
    CHECK(vkAllocateDescriptorSets(device, &info, &set));
    update.dstSet = set;
    vkUpdateDescriptorSets(device, 1, &update, 0, NULL);
}

static void make_shader(void) {
    const VkPipelineLayoutCreateInfo layout_info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                    .setLayoutCount = 1,
                                                    .pSetLayouts = &set_layout};
    const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = sizeof(count_code), .pCode = count_code};

    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
    CHECK(vkCreateShaderModule(device, &info, NULL, &shader));
}

static void make_commands(void) {
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .flags =
                                                   VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    const VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandBufferCount = 1};

    CHECK(vkCreateCommandPool(device, &pool_info, NULL, &command_pool));
    info.commandPool = command_pool;
    CHECK(vkAllocateCommandBuffers(device, &info, &primary));
    info.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    CHECK(vkAllocateCommandBuffers(device, &info, &secondary));
    CHECK(vkCreateFence(device, &fence_info, NULL, &fence));
}

static void release_pipeline(void *object) {
    vkDestroyPipeline(device, object, NULL);
}

static void release_rest(void *unused) {
    vkDestroyFence(device, fence, NULL);
    vkDestroyCommandPool(device, command_pool, NULL);
    vkDestroyShaderModule(device, shader, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorPool(device, set_pool, NULL);
    vkDestroyDescriptorSetLayout(device, set_layout, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}

static void pipeline(long unused) {
    const VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = shader, .pName = "main"},
        .layout = layout};

    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &current));
    until_close(release_pipeline, current);
}

static void open_all(long unused) {
    make_instance();
    make_device();
    make_buffer();
    make_set();
    make_shader();
    make_commands();
    until_close(release_rest, NULL);
    pipeline(0);
}

static void begin(VkCommandBuffer commands) {
    const VkCommandBufferInheritanceInfo inherited = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                           .pInheritanceInfo = &inherited};

    CHECK(vkBeginCommandBuffer(commands, &info));
}

static void begin_and_bind(VkCommandBuffer commands) {
    begin(commands);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, current);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
}

static void record_into(VkCommandBuffer commands, long count) {
    begin_and_bind(commands);
    for (long i = 0; i < count; i++)
        vkCmdDispatch(commands, 8, 4, 1);
    CHECK(vkEndCommandBuffer(commands));
}

static void record(long count) {
    record_into(primary, count);
}

static void nested(long count) {
    record_into(secondary, count);
    begin(primary);
    vkCmdExecuteCommands(primary, 2, (VkCommandBuffer[]){secondary, secondary});
    CHECK(vkEndCommandBuffer(primary));
}

static void indirect(long unused) {
    begin_and_bind(primary);
    vkCmdDispatchIndirect(primary, buffer, offsetof(struct contents, groups));
    CHECK(vkEndCommandBuffer(primary));
}

static void submit(long count) {
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                               .pCommandBuffers = &primary};

    for (long i = 0; i < count; i++) {
        CHECK(vkQueueSubmit(queue, 1, &info, fence));
        CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
        CHECK(vkResetFences(device, 1, &fence));
    }
}

static void submit2(long count) {
    const VkCommandBufferSubmitInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                                .commandBuffer = primary};
    const VkSubmitInfo2 info = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1,
                                .pCommandBufferInfos = &commands};

    for (long i = 0; i < count; i++) {
        CHECK(vkQueueSubmit2(queue, 1, &info, VK_NULL_HANDLE));
        CHECK(vkQueueWaitIdle(queue));
    }
}

static void idle(long unused) {
    CHECK(vkDeviceWaitIdle(device));
}

static void print_count(long unused) {
    printf("%u\n", contents->dispatches);
}

static void print_wait(long unused) {
    printf("%.1f\n", (double)queue_wait_ns / 1e6);
}

static unsigned (*swap_buffers)(void *display, void *surface);

static void load_egl(long unused) {
    if (!(swap_buffers = dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglSwapBuffers")))
        errx(EXIT_FAILURE, "no EGL");
}

static void draw(long unused) {
    swap_buffers(NULL, &swap_buffers);
}

static const struct step steps[] = {
    {"egl", load_egl},         {"draw", draw},     {"open", open_all},     {"pipeline", pipeline},
    {"record", record},        {"nested", nested}, {"indirect", indirect}, {"submit", submit},
    {"submit2", submit2},      {"idle", idle},     {"count", print_count}, {"waited", print_wait},
    {"device", choose_device},
};

int main(int argc, char **argv) {
    return take_steps(steps, COUNT_OF(steps), argv + 1);
}
