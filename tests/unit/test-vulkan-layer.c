/* SPDX-License-Identifier: MIT */
/* The Vulkan layer on a simulated GPU, which has what lavapipe lacks: several queues, a short
 * clock, protected work and failures. A program's command buffer is a Work, which says when it
 * runs. The GPU runs nothing until it is told to, so a layer that waited would never return. */
#include "daemon/shims/marker.h"
#include "daemon/shims/vulkan/meter.h"
#include "daemon/shims/vulkan/submit.h"
#include "tests/unit/unit.h"

#define CLOCK_BITS 36
#define CLOCK_MASK ((1ULL << CLOCK_BITS) - 1)
#define NS_PER_TICK 2
#define BATCHES_MAX (2 * TIMERS_PER_QUEUE_MAX)

enum {
    GRAPHICS,
    COMPUTE,
    TRANSFER,
    UNTIMED,
    FAMILIES
};

typedef struct Work {
    uint64_t begin, end;
} Work;

/* One of the layer's command buffers. */
typedef struct Commands {
    uint64_t *timestamp;
    bool *event;
    size_t batch_count; /* of the GPU, just after this was last submitted */
} Commands;

static struct Gpu {
    Device *device;
    void *queues[FAMILIES]; /* a queue's handle points to its dispatch key */
    Commands commands[2 * BATCHES_MAX];
    bool events[BATCHES_MAX];
    uint64_t queries[FAMILIES][3 * TIMERS_PER_QUEUE_MAX];
    size_t command_count, event_count, pool_count;
    int live_objects, idle_waits;
    VkResult allocation_result, timed_submit_result, event_error;

    struct Batch {
        Commands *begin, *end;
        Work work;
    } batches[BATCHES_MAX];
    size_t timed, run, untimed;
    size_t fenced, retired, fence_submits; /* The tests submit a fence to one queue only. */
    VkSubmitInfo last;

    GpuReport reports[16];
    size_t report_count;
} gpu;

const volatile uint8_t marker_code = 0xcc;

void marker_init(void) {
}

void gfxmon_mark(const void *message, const char *text) {
    assert_true(gpu.report_count < COUNT_OF(gpu.reports));
    gpu.reports[gpu.report_count++] = *(const GpuReport *)message;
}

static void run_gpu(void) {
    for (; gpu.run < gpu.timed; gpu.run++) {
        const struct Batch *batch = &gpu.batches[gpu.run];

        *batch->begin->timestamp = batch->work.begin & CLOCK_MASK;
        *batch->end->timestamp = batch->work.end & CLOCK_MASK;
        *batch->end->event = true;
    }
    usleep(1000); /* The layer does not believe a GPU that has worked for longer than has passed. */
}

static VkResult take_batch(uint32_t count, void *first, void *second, void *last) {
    if (count < 3) {
        gpu.untimed++;
        return VK_SUCCESS;
    }
    assert_true(((Commands *)first)->batch_count <= gpu.retired);
    ((Commands *)first)->batch_count = gpu.timed + 1;
    if (!gpu.timed_submit_result)
        gpu.batches[gpu.timed++] = (struct Batch){first, last, *(const Work *)second};
    return gpu.timed_submit_result;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) {
    VkResult result = VK_SUCCESS;

    if (fence) {
        assert_int_equal(gpu.fenced, gpu.retired);
        gpu.fenced = gpu.timed;
        gpu.fence_submits++;
    }
    FOREACH_ARRAY (batch, batches, count) {
        VkCommandBuffer list[3] = {};

        for (uint32_t i = 0; i < batch->commandBufferCount; i++)
            list[i] = batch->pCommandBuffers[i];
        if (batch->commandBufferCount == 3)
            assert_null(find_structure(batch->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO));
        result = take_batch(batch->commandBufferCount, list[0], list[1], list[2]);
        gpu.last = *batch;
    }
    return result;
}

static VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batch, VkFence fence) {
    const VkCommandBufferSubmitInfo *list = batch->pCommandBufferInfos;
    uint32_t length = batch->commandBufferInfoCount;

    return take_batch(length, list[0].commandBuffer, list[length / 2].commandBuffer,
                      list[length - 1].commandBuffer);
}

static VkResult create_pool(VkDevice device, const void *info, const void *allocator, void **pool) {
    *pool = gpu.queries[gpu.pool_count++];
    gpu.live_objects++;
    return VK_SUCCESS;
}

static VkResult create_event(VkDevice device, const void *info, const void *allocator,
                             void **event) {
    *event = &gpu.events[gpu.event_count++];
    gpu.live_objects++;
    return VK_SUCCESS;
}

static void destroy(VkDevice device, const void *object, const void *allocator) {
    gpu.live_objects -= object != NULL;
}

static VkResult allocate_commands(VkDevice device, const void *info, Commands **commands) {
    *commands = &gpu.commands[gpu.command_count++];
    return gpu.allocation_result;
}

static void write_timestamp(Commands *commands, int stage, uint64_t *pool, uint32_t query) {
    commands->timestamp = &pool[query];
}

static void set_event(Commands *commands, bool *event, int stage) {
    commands->event = event;
}

static VkResult get_event(VkDevice device, const bool *event) {
    return gpu.event_error ?: *event ? VK_EVENT_SET : VK_EVENT_RESET;
}

static VkResult reset_event(VkDevice device, bool *event) {
    *event = false;
    return VK_SUCCESS;
}

static VkResult get_results(VkDevice device, const uint64_t *pool, uint32_t first, uint32_t count,
                            size_t size, void *out, VkDeviceSize stride, VkFlags flags) {
    assert_int_equal(flags, VK_QUERY_RESULT_64_BIT);
    memcpy(out, &pool[first], size);
    return VK_SUCCESS;
}

static VkResult wait_idle(VkDevice device) {
    gpu.idle_waits++;
    run_gpu();
    return VK_SUCCESS;
}

static VkResult get_fence(VkDevice device, VkFence fence) {
    if (gpu.run < gpu.fenced)
        return VK_NOT_READY;
    gpu.retired = gpu.fenced;
    return VK_SUCCESS;
}

static VkResult begin_commands(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info) {
    assert_int_equal(info->flags, 0);
    return VK_SUCCESS;
}

static VkResult succeed(void) {
    return VK_SUCCESS;
}

static void get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) {
    *queue = (VkQueue)&gpu.queues[family];
}

static void get_properties(VkPhysicalDevice handle, VkPhysicalDeviceProperties *properties) {
    *properties = (VkPhysicalDeviceProperties){.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                               .limits.timestampPeriod = NS_PER_TICK};
}

static void get_families(VkPhysicalDevice handle, uint32_t *count, VkQueueFamilyProperties *out) {
    out[GRAPHICS] = (VkQueueFamilyProperties){VK_QUEUE_GRAPHICS_BIT, 1, CLOCK_BITS};
    out[COMPUTE] = (VkQueueFamilyProperties){VK_QUEUE_COMPUTE_BIT, 1, CLOCK_BITS};
    out[TRANSFER] = (VkQueueFamilyProperties){VK_QUEUE_TRANSFER_BIT, 1, CLOCK_BITS};
    out[UNTIMED] = (VkQueueFamilyProperties){VK_QUEUE_COMPUTE_BIT, 1, 0};
    *count = FAMILIES;
}

/* clang-format off */
static const Device driver = {
    .QueueSubmit = submit, .QueueSubmit2 = submit2, .GetDeviceQueue = get_queue,
    .DeviceWaitIdle = wait_idle, .set_loader_data = (void *)succeed,
    .CreateCommandPool = (void *)create_event, .DestroyCommandPool = (void *)destroy,
    .CreateQueryPool = (void *)create_pool, .DestroyQueryPool = (void *)destroy,
    .CreateEvent = (void *)create_event, .DestroyEvent = (void *)destroy,
    .CreateFence = (void *)create_event, .DestroyFence = (void *)destroy,
    .GetFenceStatus = get_fence, .ResetFences = (void *)succeed, .WaitForFences = (void *)succeed,
    .DestroyBuffer = (void *)destroy, .FreeMemory = (void *)destroy,
    .AllocateCommandBuffers = (void *)allocate_commands, .BeginCommandBuffer = begin_commands,
    .EndCommandBuffer = (void *)succeed, .CmdResetQueryPool = (void *)succeed,
    .CmdWriteTimestamp = (void *)write_timestamp, .CmdSetEvent = (void *)set_event,
    .GetEventStatus = (void *)get_event, .ResetEvent = (void *)reset_event,
    .GetQueryPoolResults = (void *)get_results,
};
/* clang-format on */

static void present_to(uint32_t count) {
    const VkSwapchainKHR swapchains[] = {(VkSwapchainKHR)7, (VkSwapchainKHR)8};

    meter_end_frame(gpu.device->meter,
                    &(VkPresentInfoKHR){.swapchainCount = count, .pSwapchains = swapchains});
}

static void present(void) {
    present_to(1);
}

static void open_device(uint32_t gpu_count) {
    const Instance instance = {.GetPhysicalDeviceProperties = get_properties,
                               .GetPhysicalDeviceQueueFamilyProperties = get_families};
    const VkDeviceGroupDeviceCreateInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
                                                 .physicalDeviceCount = gpu_count};
    VkDeviceQueueCreateInfo queues[FAMILIES];
    Chain *chain = chain_reserve();

    gpu = (struct Gpu){&chain->device};
    for (uint32_t i = 0; i < FAMILIES; i++) {
        gpu.queues[i] = &gpu;
        queues[i] = (VkDeviceQueueCreateInfo){.queueFamilyIndex = i, .queueCount = 1};
    }
    chain->device = driver;
    chain->device.meter = meter_new(gpu.device, &instance, NULL,
                                    &(VkDeviceCreateInfo){.pNext = &group,
                                                          .queueCreateInfoCount = FAMILIES,
                                                          .pQueueCreateInfos = queues});
    chain_publish(chain, gpu.queues);
}

static void begin_drawing(void) {
    open_device(1);
    present();
}

static void close_device(void) {
    meter_free(gpu.device->meter);
    chain_release(chain_of(gpu.queues));
    assert_int_equal(gpu.live_objects, 0);
}

static VkResult work_with(int family, Work work, const void *extension) {
    const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, extension, .commandBufferCount = 1,
                                .pCommandBuffers = &(VkCommandBuffer){(VkCommandBuffer)&work}};

    return queue_submit((VkQueue)&gpu.queues[family], 1, &batch, NULL);
}

static void work(int family, uint64_t begin, uint64_t end) {
    assert_int_equal(work_with(family, (Work){begin, end}, NULL), VK_SUCCESS);
}

static void work2(int family, Work work, VkSubmitFlags flags) {
    const VkCommandBufferSubmitInfo commands = {.commandBuffer = (VkCommandBuffer)&work};
    const VkSubmitInfo2 batch = {
        .flags = flags, .commandBufferInfoCount = 1, .pCommandBufferInfos = &commands};

    assert_int_equal(queue_submit2((VkQueue)&gpu.queues[family], 1, &batch, NULL), VK_SUCCESS);
}

/* Lets the GPU finish, presents, and returns that frame's report. */
static const GpuReport *finish_frame(void) {
    gpu.report_count = 0;
    run_gpu();
    present();
    assert_int_equal(gpu.report_count, 1);
    return gpu.reports;
}

static void expect_ticks(uint64_t ticks) {
    const GpuReport *report = finish_frame();

    assert_int_equal(report->obstacle, OBSTACLE_NONE);
    assert_int_equal(report->busy_ns, ticks * NS_PER_TICK);
}

static void overlap_counts_once_and_idle_time_never(void **state) {
    begin_drawing();
    work(GRAPHICS, 100, 200);
    work(GRAPHICS, 500, 600);
    work2(COMPUTE, (Work){150, 250}, 0);
    work(COMPUTE, 520, 540);
    work(TRANSFER, 0, 1000);
    expect_ticks(250);
    assert_int_equal(gpu.untimed, 1);
    expect_ticks(0);
    close_device();
    assert_int_equal(gpu.idle_waits, 0);
}

static void a_short_clock_may_wrap_around(void **state) {
    begin_drawing();
    work(GRAPHICS, CLOCK_MASK - 9, CLOCK_MASK + 21);
    work(COMPUTE, 10, 50);
    expect_ticks(60);
    close_device();
}

static void nothing_is_done_before_the_first_present(void **state) {
    open_device(1);
    work(COMPUTE, 0, 10);
    assert_int_equal(gpu.untimed, 1);
    assert_int_equal(gpu.live_objects, 0);
    close_device();
}

static void a_frame_is_reported_when_it_has_run_to_each_of_its_swapchains(void **state) {
    begin_drawing();
    work(GRAPHICS, 0, 10);
    present_to(2);
    work(GRAPHICS, 10, 40);
    present();
    assert_int_equal(gpu.report_count, 0);

    close_device();
    assert_int_equal(gpu.idle_waits, 1);
    assert_int_equal(gpu.report_count, 3);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(gpu.reports[i].swapchain, i == 1 ? 8 : 7);
        assert_int_equal(gpu.reports[i].number, i < 2 ? 2 : 3);
        assert_int_equal(gpu.reports[i].busy_ns, (i < 2 ? 10 : 30) * NS_PER_TICK);
    }
}

static void empty_batches_stay_empty(void **state) {
    begin_drawing();
    assert_int_equal(queue_submit((VkQueue)gpu.queues, 0, NULL, NULL), VK_SUCCESS);
    assert_int_equal(queue_submit((VkQueue)gpu.queues, 2, (VkSubmitInfo[2]){}, NULL), VK_SUCCESS);
    assert_int_equal(gpu.untimed, 2);
    expect_ticks(0);
    close_device();
}

static void work_that_cannot_be_timed_costs_only_its_frame(void **state) {
    const VkProtectedSubmitInfo protection = {VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, NULL, true};
    const VkDeviceGroupSubmitInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO};
    const VkBaseInStructure unknown = {VK_STRUCTURE_TYPE_MAX_ENUM, (const void *)&group};

    begin_drawing();
    work(UNTIMED, 0, 10);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_NO_TIMESTAMPS);
    work_with(GRAPHICS, (Work){}, &protection);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_PROTECTED);
    work2(GRAPHICS, (Work){}, VK_SUBMIT_PROTECTED_BIT);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_PROTECTED);
    work_with(GRAPHICS, (Work){}, &unknown);
    assert_ptr_equal(gpu.last.pNext, &unknown);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_DEVICE_GROUP);
    assert_int_equal(gpu.untimed, 4);

    work_with(GRAPHICS, (Work){0, 5}, &group);
    expect_ticks(5);
    close_device();
}

static void times_that_cannot_be_true_are_not_believed(void **state) {
    begin_drawing();
    work(GRAPHICS, 20, 10);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_IMPOSSIBLE_TIMES);
    work(GRAPHICS, 0, CLOCK_MASK / 2);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_IMPOSSIBLE_TIMES);
    close_device();
}

static void a_group_of_gpus_is_left_alone(void **state) {
    open_device(2);
    present();
    work(GRAPHICS, 0, 10);
    assert_int_equal(gpu.untimed, 1);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_DEVICE_GROUP);
    close_device();
}

static void timers_are_limited_and_used_again(void **state) {
    begin_drawing();
    for (int i = 0; i < TIMERS_PER_QUEUE_MAX + 3; i++)
        work(GRAPHICS, i, i + 1);
    assert_int_equal(gpu.untimed, 3);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_TOO_MANY_BATCHES);

    work(GRAPHICS, 1000, 1010);
    expect_ticks(10);
    assert_int_equal(gpu.command_count, 2 * TIMERS_PER_QUEUE_MAX);
    close_device();
}

static void a_few_timers_and_fences_serve_many_frames(void **state) {
    begin_drawing();
    for (int i = 0; i < 160; i++) {
        work(GRAPHICS, 0, 10);
        expect_ticks(10);
    }
    assert_in_range(gpu.command_count, 2, 40);
    assert_in_range(gpu.fence_submits, 1, 10);
    close_device();
}

static void without_memory_the_programs_own_submit_goes_through(void **state) {
    VkResult *const failures[] = {&gpu.allocation_result, &gpu.timed_submit_result};

    FOREACH_ARRAY (failure, failures, COUNT_OF(failures)) {
        begin_drawing();
        **failure = VK_ERROR_OUT_OF_DEVICE_MEMORY;
        work(GRAPHICS, 0, 10);
        assert_int_equal(finish_frame()->obstacle, OBSTACLE_NO_MEMORY);

        **failure = VK_SUCCESS;
        work(GRAPHICS, 0, 10);
        assert_int_equal(gpu.untimed, 2);
        close_device();
    }
}

static void a_lost_device_is_passed_through(void **state) {
    begin_drawing();
    gpu.timed_submit_result = VK_ERROR_DEVICE_LOST;
    assert_int_equal(work_with(GRAPHICS, (Work){}, NULL), VK_ERROR_DEVICE_LOST);
    assert_int_equal(gpu.untimed, 0);
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_DEVICE_FAILED);
    close_device();

    begin_drawing();
    work(GRAPHICS, 0, 10);
    gpu.event_error = VK_ERROR_DEVICE_LOST;
    assert_int_equal(finish_frame()->obstacle, OBSTACLE_DEVICE_FAILED);
    work(GRAPHICS, 0, 10);
    assert_int_equal(gpu.untimed, 1);
    close_device();
}

UNIT_MAIN(TEST(overlap_counts_once_and_idle_time_never), TEST(a_short_clock_may_wrap_around),
          TEST(nothing_is_done_before_the_first_present),
          TEST(a_frame_is_reported_when_it_has_run_to_each_of_its_swapchains),
          TEST(empty_batches_stay_empty), TEST(work_that_cannot_be_timed_costs_only_its_frame),
          TEST(times_that_cannot_be_true_are_not_believed), TEST(a_group_of_gpus_is_left_alone),
          TEST(timers_are_limited_and_used_again), TEST(a_few_timers_and_fences_serve_many_frames),
          TEST(without_memory_the_programs_own_submit_goes_through),
          TEST(a_lost_device_is_passed_through))
