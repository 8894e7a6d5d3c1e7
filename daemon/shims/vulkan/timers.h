/* SPDX-License-Identifier: MIT */
/*
 * A Timer is a pair of command buffers that write a timestamp each. Whatever a queue runs between
 * the two is timed. The second also sets an event, so the host can see without waiting whether the
 * timestamps are there.
 *
 * Each queue has its own pool of timers. They are made when they are first needed, recorded once,
 * and used again and again. The caller must keep two threads from using one pool at a time.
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
} TimerPool;

/* None of the pool's timers may be running on the device. */
void timer_pool_clear(TimerPool *pool);

/* Returns VK_ERROR_TOO_MANY_OBJECTS if all timers are in use. After any other error, the pool may
 * only be cleared. */
VkResult timer_take(TimerPool *pool, Timer **timer);

/* Returns VK_NOT_READY until the device has run the timer. After VK_SUCCESS, the timer must not be
 * read again before it has been given back. */
VkResult timer_read(Timer *timer);
void timer_give_back(Timer *timer);
