/* SPDX-License-Identifier: MIT */
#include "daemon/shims/vulkan/timers.h"

#include <strings.h>

enum {
    QUERY_BEGIN,
    QUERY_END,
    QUERY_SPARE,
    QUERIES_PER_TIMER,
};

#define USES_PER_FENCE 16
#define QUERIES_READ (sizeof(Timestamps) / sizeof(uint64_t))

static VkResult open_copies(TimerPool *pool) {
    const Device *device = pool->device;
    const VkBufferCreateInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = TIMERS_PER_QUEUE_MAX * sizeof(Timestamps),
                                       .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkResult result = device->CreateBuffer(device->handle, &buffer, NULL, &pool->buffer);
    VkMemoryRequirements needs;

    if (result != VK_SUCCESS)
        return result;

    /* Vulkan promises that every buffer can be in memory that is coherent with the host. */
    device->GetBufferMemoryRequirements(device->handle, pool->buffer, &needs);
    const VkMemoryAllocateInfo memory = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
        .memoryTypeIndex = ffs((int)(needs.memoryTypeBits & pool->copy_memory_types)) - 1};
    result = device->AllocateMemory(device->handle, &memory, NULL, &pool->memory)
                 ?: device->BindBufferMemory(device->handle, pool->buffer, pool->memory, 0);
    if (result != VK_SUCCESS)
        return result;
    return device->MapMemory(device->handle, pool->memory, 0, VK_WHOLE_SIZE, 0,
                             (void **)&pool->copies);
}

static VkResult open_pool(TimerPool *pool) {
    const Device *device = pool->device;
    const VkCommandPoolCreateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                              .queueFamilyIndex = pool->family};
    const VkQueryPoolCreateInfo queries = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = TIMERS_PER_QUEUE_MAX * QUERIES_PER_TIMER};
    const VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};

    pool->timers = calloc(TIMERS_PER_QUEUE_MAX, sizeof(Timer));
    if (!pool->timers)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    VkResult result =
        device->CreateCommandPool(device->handle, &commands, NULL, &pool->commands)
            ?: device->CreateQueryPool(device->handle, &queries, NULL, &pool->queries)
 ?: device->CreateFence(device->handle, &fence, NULL, &pool->fence);
    return result == VK_SUCCESS && pool->copy_memory_types ? open_copies(pool) : result;
}

void timer_pool_clear(TimerPool *pool) {
    const Device *device = pool->device;

    if (!pool->timers)
        return;

    /* The program has waited for its own work, but the fence comes just after that. */
    if (pool->fenced > pool->finished)
        device->WaitForFences(device->handle, 1, &pool->fence, VK_TRUE, UINT64_MAX);
    device->DestroyFence(device->handle, pool->fence, NULL);
    device->DestroyCommandPool(device->handle, pool->commands, NULL);
    FOREACH_ARRAY (timer, pool->timers, pool->count)
        device->DestroyEvent(device->handle, timer->done, NULL);
    device->DestroyQueryPool(device->handle, pool->queries, NULL);
    device->DestroyBuffer(device->handle, pool->buffer, NULL);
    device->FreeMemory(device->handle, pool->memory, NULL);
    free(pool->timers);
}

static uint32_t index_of(const Timer *timer) {
    return timer - timer->pool->timers;
}

static uint32_t first_query(const Timer *timer) {
    return index_of(timer) * QUERIES_PER_TIMER;
}

static VkResult begin_commands(const TimerPool *pool, VkCommandBuffer *commands) {
    const Device *device = pool->device;
    const VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                    .commandPool = pool->commands,
                                                    .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};

    return device->AllocateCommandBuffers(device->handle, &allocation, commands)
               ?: device->set_loader_data(device->handle, *commands)
               ?: device->BeginCommandBuffer(*commands, &begin);
}

/*
 * Even the first timestamp is taken at the bottom of the pipeline. So it comes after the queue's
 * earlier work, and after the batch's semaphores at whichever stage they are waited for. At the
 * top, it could take in the wait for a swapchain's image.
 */
static VkResult record_begin(const Timer *timer) {
    const TimerPool *pool = timer->pool;
    const Device *device = pool->device;

    device->CmdResetQueryPool(timer->begin, pool->queries, first_query(timer), QUERIES_PER_TIMER);
    device->CmdWriteTimestamp(timer->begin, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool->queries,
                              first_query(timer) + QUERY_BEGIN);

    /* Lavapipe takes a timestamp when it next rasterises, which may be after the dispatches and
     * copies that follow. A second timestamp, which nobody reads, makes it do so at once. */
    if (pool->copies)
        device->CmdWriteTimestamp(timer->begin, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool->queries,
                                  first_query(timer) + QUERY_SPARE);
    return device->EndCommandBuffer(timer->begin);
}

static void record_copy(const Timer *timer) {
    const TimerPool *pool = timer->pool;
    const VkMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};

    pool->device->CmdCopyQueryPoolResults(timer->end, pool->queries, first_query(timer),
                                          QUERIES_READ, pool->buffer,
                                          index_of(timer) * sizeof(Timestamps), sizeof(uint64_t),
                                          VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    pool->device->CmdPipelineBarrier(timer->end, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                     VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, 0,
                                     1, &barrier, 0, NULL, 0, NULL);
}

static VkResult record_end(const Timer *timer) {
    const TimerPool *pool = timer->pool;
    const Device *device = pool->device;

    device->CmdWriteTimestamp(timer->end, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool->queries,
                              first_query(timer) + QUERY_END);
    if (pool->copies)
        record_copy(timer);
    device->CmdSetEvent(timer->end, timer->done, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    return device->EndCommandBuffer(timer->end);
}

static VkResult make_timer(TimerPool *pool, Timer **made) {
    const VkEventCreateInfo event = {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    Timer *timer = *made = &pool->timers[pool->count++];

    *timer = (Timer){.pool = pool, .use = ++pool->uses};
    VkResult result = pool->device->CreateEvent(pool->device->handle, &event, NULL, &timer->done);
    result = result ?: begin_commands(pool, &timer->begin) ?: record_begin(timer);
    return result ?: begin_commands(pool, &timer->end) ?: record_end(timer);
}

/* Returns VK_NOT_READY while the fence is in the queue. */
static VkResult poll_fence(TimerPool *pool) {
    const Device *device = pool->device;

    if (pool->finished == pool->fenced)
        return VK_SUCCESS;

    VkResult result = device->GetFenceStatus(device->handle, pool->fence)
                          ?: device->ResetFences(device->handle, 1, &pool->fence);
    if (result == VK_SUCCESS)
        pool->finished = pool->fenced;
    return result;
}

VkResult timer_pool_fence(TimerPool *pool, VkQueue queue) {
    if (pool->uses - pool->fenced < USES_PER_FENCE)
        return VK_SUCCESS;

    VkResult result = poll_fence(pool) ?: pool->device->QueueSubmit(queue, 0, NULL, pool->fence);
    if (result == VK_SUCCESS)
        pool->fenced = pool->uses;
    return MIN(result, VK_SUCCESS);
}

static Timer *take_finished(TimerPool *pool) {
    Timer *timer;

    SLIST_FOREACH(timer, &pool->idle, link)
    if (timer->use <= pool->finished) {
        SLIST_REMOVE(&pool->idle, timer, Timer, link);
        timer->use = ++pool->uses;
        break;
    }
    return timer;
}

/* Asking for the fence's state takes a system call, so that is done only if it can help. */
VkResult timer_take(TimerPool *pool, Timer **timer) {
    if ((*timer = take_finished(pool)))
        return VK_SUCCESS;

    VkResult result = SLIST_EMPTY(&pool->idle) ? VK_SUCCESS : poll_fence(pool);
    if (result < 0 || (*timer = take_finished(pool)))
        return MIN(result, VK_SUCCESS);
    if (pool->count == TIMERS_PER_QUEUE_MAX)
        return VK_ERROR_TOO_MANY_OBJECTS;
    return (pool->timers ? VK_SUCCESS : open_pool(pool)) ?: make_timer(pool, timer);
}

VkResult timer_read(Timer *timer) {
    const TimerPool *pool = timer->pool;
    const Device *device = pool->device;
    VkResult result = device->GetEventStatus(device->handle, timer->done);

    /* Before the event is set, the queries may still hold the results of their previous use. */
    if (result != VK_EVENT_SET)
        return result == VK_EVENT_RESET ? VK_NOT_READY : result;

    result = VK_SUCCESS;
    if (pool->copies)
        timer->ticks = pool->copies[index_of(timer)];
    else
        result = device->GetQueryPoolResults(device->handle, pool->queries, first_query(timer),
                                             QUERIES_READ, sizeof(timer->ticks), &timer->ticks,
                                             sizeof(uint64_t), VK_QUERY_RESULT_64_BIT);
    return result ?: device->ResetEvent(device->handle, timer->done);
}

void timer_give_back(Timer *timer) {
    SLIST_INSERT_HEAD(&timer->pool->idle, timer, link);
}
