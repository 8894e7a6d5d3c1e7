/* SPDX-License-Identifier: MIT */
/* A Vulkan program that stalls in its driver, as rounds.h describes. These stalls compile shaders:
 *
 *   graphics, compute, rays   make pipelines of that sort
 *   library                   make pipeline libraries with a fragment shader
 *   objects                   make shader objects
 *
 * These do other work in the driver:
 *
 *   commands                  record draw calls
 *   descriptors               update descriptor sets
 */
#define VK_USE_PLATFORM_XLIB_KHR
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include "pipelines.comp.h"
#include "pipelines.frag.h"
#include "pipelines.rgen.h"
#include "pipelines.vert.h"
#include "tests/workloads/head-start.h"
#include "tests/workloads/rounds.h"

#define SIZE 64
#define FORMAT_OF_IMAGES VK_FORMAT_B8G8R8A8_UNORM
#define CALLS_PER_STEP 2000

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define STAGE(bit, code) make_stage(VK_SHADER_STAGE_##bit, code, sizeof(code))
#define CHECK(call)                   \
    do {                              \
        if ((call) < 0)               \
            errx(1, #call " failed"); \
    } while (0)

/* VK_EXT_shader_object is newer than the headers that gfxmon builds with. */
#define TYPE_SHADER_OBJECT_FEATURES 1000482000
#define TYPE_SHADER_INFO 1000482002
#define SHADER_CODE_SPIRV 1

typedef struct ShaderObjectFeatures {
    int32_t type;
    void *next;
    VkBool32 shader_object;
} ShaderObjectFeatures;

typedef struct ShaderInfo {
    int32_t type;
    const void *next;
    uint32_t flags, stage, next_stage, code_type;
    size_t code_size;
    const void *code;
    const char *name;
    uint32_t set_layout_count;
    const VkDescriptorSetLayout *set_layouts;
    uint32_t range_count;
    const VkPushConstantRange *ranges;
    const VkSpecializationInfo *specialization;
} ShaderInfo;

typedef VkResult CreateShaders(VkDevice, uint32_t, const ShaderInfo *, const void *, uint64_t *);

static VkInstance instance;
static VkDevice device;
static VkQueue queue;
static VkFence fence;
static VkSwapchainKHR swapchain;
static VkDescriptorSetLayout set_layout;
static VkPipelineLayout layout;
static VkRenderPass pass;
static VkSemaphore drawn;
static VkCommandBuffer commands, no_commands;
static VkFramebuffer framebuffer;
static VkDescriptorSet set;
static VkBuffer buffer;
static VkPipeline for_drawing, latest;

static int32_t seed;
static const VkSpecializationInfo with_seed = {1, &(VkSpecializationMapEntry){.size = sizeof(seed)},
                                               sizeof(seed), &seed};

static bool has_word(char **words, const char *word) {
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

/* The device gets only the extensions that @stalls need, so that the others run on any driver. */
static void make_device(char **stalls) {
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        TYPE(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), .rayTracingPipeline = true};
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT library = {
        TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), NULL, true};
    ShaderObjectFeatures objects = {TYPE_SHADER_OBJECT_FEATURES, NULL, true};
    const struct {
        const char *stall, *name;
        void *features;
    } extensions[] = {
        {"rays", "VK_KHR_ray_tracing_pipeline", &rays},
        {"rays", "VK_KHR_acceleration_structure"},
        {"rays", "VK_KHR_deferred_host_operations"},
        {"library", "VK_EXT_graphics_pipeline_library", &library},
        {"library", "VK_KHR_pipeline_library"},
        {"objects", "VK_EXT_shader_object", &objects},
    };
    const char *names[1 + COUNT_OF(extensions)] = {"VK_KHR_swapchain"};
    VkDeviceCreateInfo info = {
        TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
        &(VkDeviceQueueCreateInfo){TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, &(float){1}},
        .enabledExtensionCount = 1, names};
    VkPhysicalDeviceProperties properties;
    VkPhysicalDevice gpu;

    FOREACH_ARRAY (extension, extensions, COUNT_OF(extensions)) {
        if (!has_word(stalls, extension->stall))
            continue;
        names[info.enabledExtensionCount++] = extension->name;
        if (extension->features)
            ((VkBaseInStructure *)extension->features)->pNext =
                TAKE_AS(info.pNext, extension->features);
    }
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu));
    vkGetPhysicalDeviceProperties(gpu, &properties);
    fprintf(stderr, "%s\n", properties.deviceName);
    CHECK(vkCreateDevice(gpu, &info, NULL, &device));
    volkLoadDevice(device);
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static void make_swapchain(void) {
    Display *display = XOpenDisplay(NULL);
    VkSwapchainCreateInfoKHR info = {
        TYPE(SWAPCHAIN_CREATE_INFO_KHR),
        .minImageCount = 3,
        .imageFormat = FORMAT_OF_IMAGES,
        .imageExtent = {SIZE, SIZE},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
    };

    if (!display)
        errx(1, "there is no display");

    const VkXlibSurfaceCreateInfoKHR window = {
        TYPE(XLIB_SURFACE_CREATE_INFO_KHR), .dpy = display,
        XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, SIZE, SIZE, 0, 0, 0)};
    CHECK(vkCreateXlibSurfaceKHR(instance, &window, NULL, &info.surface));
    CHECK(vkCreateSwapchainKHR(device, &info, NULL, &swapchain));
    CHECK(vkCreateFence(device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &fence));
    CHECK(vkCreateSemaphore(device, &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO)}, NULL,
                            &drawn));
}

/* On drm-shim, RADV can present only what a submission has signalled. */
static void present(void) {
    uint32_t image;
    const VkSubmitInfo work = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, &no_commands, 1, &drawn};
    const VkPresentInfoKHR info = {TYPE(PRESENT_INFO_KHR), NULL, 1, &drawn, 1, &swapchain, &image};

    CHECK(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, NULL, fence, &image));
    CHECK(vkWaitForFences(device, 1, &fence, true, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &fence));
    CHECK(vkQueueSubmit(queue, 1, &work, VK_NULL_HANDLE));
    CHECK(vkQueuePresentKHR(queue, &info));
}

static void make_descriptors(void) {
    const VkDescriptorSetLayoutCreateInfo set_info = {
        TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1,
        &(VkDescriptorSetLayoutBinding){0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                        VK_SHADER_STAGE_ALL}};
    const VkPipelineLayoutCreateInfo layout_info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO),
                                                    .setLayoutCount = 1, &set_layout};
    const VkDescriptorPoolCreateInfo pool = {
        TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, 1,
        &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}};
    VkDescriptorSetAllocateInfo one_set = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
                                           .descriptorSetCount = 1, &set_layout};
    const VkBufferCreateInfo buffer_info = {TYPE(BUFFER_CREATE_INFO), .size = SIZE,
                                            VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    const VkMemoryAllocateInfo memory_info = {TYPE(MEMORY_ALLOCATE_INFO), NULL, PAGE_BYTES};
    VkDeviceMemory memory;

    CHECK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set_layout));
    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
    CHECK(vkCreateDescriptorPool(device, &pool, NULL, &one_set.descriptorPool));
    CHECK(vkAllocateDescriptorSets(device, &one_set, &set));
    CHECK(vkCreateBuffer(device, &buffer_info, NULL, &buffer));
    CHECK(vkAllocateMemory(device, &memory_info, NULL, &memory));
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
}

static void make_pass(void) {
    const VkRenderPassCreateInfo pass_info = {
        TYPE(RENDER_PASS_CREATE_INFO), .attachmentCount = 1,
        &(VkAttachmentDescription){.format = FORMAT_OF_IMAGES,
                                   VK_SAMPLE_COUNT_1_BIT,
                                   .finalLayout = VK_IMAGE_LAYOUT_GENERAL},
        1,
        &(VkSubpassDescription){.colorAttachmentCount = 1,
                                &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_GENERAL}}};
    VkImageViewCreateInfo view_info = {TYPE(IMAGE_VIEW_CREATE_INFO),
                                       .viewType = VK_IMAGE_VIEW_TYPE_2D, FORMAT_OF_IMAGES,
                                       .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkImageView view;

    CHECK(vkCreateRenderPass(device, &pass_info, NULL, &pass));
    CHECK(vkGetSwapchainImagesKHR(device, swapchain, &(uint32_t){1}, &view_info.image));
    CHECK(vkCreateImageView(device, &view_info, NULL, &view));

    const VkFramebufferCreateInfo target = {
        TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = pass, 1, &view, SIZE, SIZE, 1};
    CHECK(vkCreateFramebuffer(device, &target, NULL, &framebuffer));
}

static void make_command_buffers(void) {
    const VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), NULL,
                                          VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    const VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                            VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    VkCommandBufferAllocateInfo one = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};

    CHECK(vkCreateCommandPool(device, &pool, NULL, &one.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &one, &commands));
    CHECK(vkAllocateCommandBuffers(device, &one, &no_commands));
    CHECK(vkBeginCommandBuffer(no_commands, &begin));
    CHECK(vkEndCommandBuffer(no_commands));
}

static VkPipelineShaderStageCreateInfo make_stage(VkShaderStageFlagBits bit, const uint32_t *code,
                                                  size_t size) {
    const VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size,
                                             code};
    VkPipelineShaderStageCreateInfo stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = bit,
                                             .pName = "main", &with_seed};

    seed++;
    CHECK(vkCreateShaderModule(device, &module, NULL, &stage.module));
    return stage;
}

APART static void make_graphics(bool is_library) {
    const VkPipelineShaderStageCreateInfo stages[] = {STAGE(FRAGMENT_BIT, frag_code),
                                                      STAGE(VERTEX_BIT, vert_code)};
    const VkGraphicsPipelineLibraryCreateInfoEXT library = {
        TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), NULL,
        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
    const VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        is_library ? &library : NULL,
        is_library ? VK_PIPELINE_CREATE_LIBRARY_BIT_KHR : 0,
        is_library ? 1 : 2,
        stages,
        &(VkPipelineVertexInputStateCreateInfo){TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        &(VkPipelineInputAssemblyStateCreateInfo){TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                  .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        NULL,
        &(VkPipelineViewportStateCreateInfo){TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
                                             .viewportCount = 1, &(VkViewport){0, 0, SIZE, SIZE}, 1,
                                             &(VkRect2D){.extent = {SIZE, SIZE}}},
        &(VkPipelineRasterizationStateCreateInfo){TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                  .lineWidth = 1},
        &(VkPipelineMultisampleStateCreateInfo){TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        &(VkPipelineDepthStencilStateCreateInfo){TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO)},
        &(VkPipelineColorBlendStateCreateInfo){
            TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
            &(VkPipelineColorBlendAttachmentState){.colorWriteMask = VK_COLOR_COMPONENT_R_BIT}},
        .layout = layout,
        .renderPass = pass,
    };

    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &latest));
}

static void compile_graphics(void) {
    while (stall_goes_on())
        make_graphics(false);
}

static void compile_library(void) {
    while (stall_goes_on())
        make_graphics(true);
}

static void compile_compute(void) {
    while (stall_goes_on()) {
        const VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO),
                                                  .stage = STAGE(COMPUTE_BIT, comp_code), layout};

        CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &latest));
    }
}

static void compile_rays(void) {
    const VkRayTracingShaderGroupCreateInfoKHR group = {
        TYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), .closestHitShader = VK_SHADER_UNUSED_KHR,
        VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR};

    while (stall_goes_on()) {
        const VkPipelineShaderStageCreateInfo stage = STAGE(RAYGEN_BIT_KHR, rgen_code);
        const VkRayTracingPipelineCreateInfoKHR info = {TYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
                                                        .stageCount = 1,
                                                        &stage,
                                                        1,
                                                        &group,
                                                        1,
                                                        .layout = layout};

        CHECK(vkCreateRayTracingPipelinesKHR(device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL,
                                             &latest));
    }
}

static void compile_objects(void) {
    CreateShaders *create = (CreateShaders *)vkGetDeviceProcAddr(device, "vkCreateShadersEXT");
    const ShaderInfo info = {TYPE_SHADER_INFO,
                             .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
                             .code_type = SHADER_CODE_SPIRV,
                             sizeof(frag_code),
                             frag_code,
                             "main",
                             .specialization = &with_seed};

    while (stall_goes_on()) {
        seed++;
        CHECK(create(device, 1, &info, NULL, &(uint64_t){0}));
    }
}

static void record_commands(void) {
    const VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO)};
    const VkRenderPassBeginInfo target = {
        TYPE(RENDER_PASS_BEGIN_INFO), NULL, pass, framebuffer, {.extent = {SIZE, SIZE}}};

    while (stall_goes_on()) {
        CHECK(vkBeginCommandBuffer(commands, &begin));
        for (int i = 0; i < CALLS_PER_STEP; i++) {
            vkCmdBeginRenderPass(commands, &target, VK_SUBPASS_CONTENTS_INLINE);
            vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, for_drawing);
            vkCmdDraw(commands, 3, 1, 0, 0);
            vkCmdEndRenderPass(commands);
        }
        CHECK(vkEndCommandBuffer(commands));
    }
}

static void update_descriptors(void) {
    const VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET),
                                        NULL,
                                        set,
                                        .descriptorCount = 1,
                                        VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                        .pBufferInfo =
                                            &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}};

    while (stall_goes_on())
        for (int i = 0; i < CALLS_PER_STEP; i++)
            vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

int main(int argc, char **argv) {
    static const NamedStall stalls[] = {
        {"graphics", compile_graphics},      {"compute", compile_compute},
        {"library", compile_library},        {"rays", compile_rays},
        {"objects", compile_objects},        {"commands", record_commands},
        {"descriptors", update_descriptors},
    };
    const VkInstanceCreateInfo info = {
        TYPE(INSTANCE_CREATE_INFO),
        .pApplicationInfo =
            &(VkApplicationInfo){TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3},
        .enabledExtensionCount = 2, (const char *[]){"VK_KHR_surface", "VK_KHR_xlib_surface"}};

    if (argc < 2)
        errx(1, "usage: pipelines ROUNDS STALL...");
    CHECK(volkInitialize());
    CHECK(vkCreateInstance(&info, NULL, &instance));
    volkLoadInstance(instance);
    give_head_start();
    make_device(argv + 2);
    make_swapchain();
    make_descriptors();
    make_pass();
    make_command_buffers();
    make_graphics(false);
    for_drawing = latest;
    play_rounds(argv, stalls, COUNT_OF(stalls), present);
}
