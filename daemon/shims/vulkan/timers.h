/* SPDX-License-Identifier: MIT */
/*
 * A Timer is a pair of command buffers that write a timestamp each. Whatever a queue runs between
 * the two is timed. The second also sets an event, so the host can see without waiting whether the
 * timestamps are there.
 *
 * Each queue has its own pool of timers. They are made when they are first needed, recorded once,
 * and used again and again. The caller must keep two threads from using one pool at a time.
 *
 * A command buffer may be submitted again only when a fence shows that it has finished. The flag
 * for simultaneous use would lift that rule, but Intel's driver gives Linux each such buffer in a
 * call of its own. So after every few timers, the pool submits a fence, and never waits for it.
 */
#pragma once

#include "daemon/common/macros.h"
#include "daemon/shims/vulkan/chains.h"
#include "include/vulkan-layer.h"

#define TIMERS_PER_QUEUE_MAX 512

typedef struct Timestamps {
    uint64_t begin, end;
} Timestamps;

typedef struct Timer {
    VkCommandBuffer begin, end;
    Timestamps ticks; /* set by timer_read() */
    SLIST_ENTRY(Timer) link;

    struct TimerPool *pool;
    VkEvent done;
    uint64_t use; /* the pool's `uses` when this timer was last taken */
} Timer;

typedef SLIST_HEAD(TimerList, Timer) TimerList;

typedef struct TimerPool {
    /* The owner sets these three, and leaves the rest zero. */
    const Device *device;
    uint32_t family;
    /*
     * If this is not 0, timestamps are read from a buffer in one of these memory types, a bit each.
     * That is for drivers that run on the CPU: lavapipe's vkGetQueryPoolResults() waits until the
     * device is idle, even if it is told not to wait. A real GPU is spared the copy, which would
     * drain its pipeline.
     */
    uint32_t copy_memory_types;

    VkCommandPool commands;
    VkQueryPool queries;
    VkBuffer buffer;
    VkDeviceMemory memory;
    Timestamps *copies;
    Timer *timers;
    uint32_t count;
    TimerList idle;

    VkFence fence;
    uint64_t uses;     /* how often a timer has been taken */
    uint64_t fenced;   /* how many of those uses came before the latest fence */
    uint64_t finished; /* how many came before the latest fence that has signalled */
} TimerPool;

/* None of the pool's timers may be running on the device. */
void timer_pool_clear(TimerPool *pool);

/* Returns VK_ERROR_TOO_MANY_OBJECTS if all timers are in use. After any other error, the pool may
 * only be cleared. */
VkResult timer_take(TimerPool *pool, Timer **timer);

/* Submits the fence if it is due. Every timer that has been taken must have been submitted to
 * @queue, and the caller must have the right to submit to it. */
VkResult timer_pool_fence(TimerPool *pool, VkQueue queue);

/* Returns VK_NOT_READY until the device has run the timer. After VK_SUCCESS, the timer must not be
 * read again before it has been given back. */
VkResult timer_read(Timer *timer);
void timer_give_back(Timer *timer);
