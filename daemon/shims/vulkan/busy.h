/* SPDX-License-Identifier: MIT */
/*
 * Works out for how long a device was busy, from the timestamps of the batches that it ran. Batches
 * on different queues may overlap, and such time counts once. The device's clock may have fewer
 * than 64 bits, and may wrap around at any point.
 */
#pragma once

#include "daemon/shims/vulkan/timers.h"

/* Returns @to - @from on a clock of @bits bits, taking the shorter way round. */
static inline int64_t ticks_between(uint64_t from, uint64_t to, unsigned bits) {
    return (int64_t)((to - from) << (64 - bits)) >> (64 - bits);
}

/* Inserts @timer into @list, which is sorted by begin. This is quickest for the earliest timer. */
static inline void busy_insert(TimerList *list, Timer *timer, unsigned bits) {
    Timer **place = &SLIST_FIRST(list);

    while (*place && ticks_between((*place)->ticks.begin, timer->ticks.begin, bits) > 0)
        place = &SLIST_NEXT(*place, link);
    SLIST_NEXT(timer, link) = *place;
    *place = timer;
}

/* Returns the ticks that the sorted @list covers, or -1 if a timer ends before it begins. */
static inline int64_t busy_ticks(const TimerList *list, unsigned bits) {
    const Timer *timer = SLIST_FIRST(list);
    uint64_t total = 0, covered_to = timer ? timer->ticks.begin : 0;

    SLIST_FOREACH(timer, list, link) {
        int64_t length = ticks_between(timer->ticks.begin, timer->ticks.end, bits);
        int64_t beyond = ticks_between(covered_to, timer->ticks.end, bits);

        if (length < 0)
            return -1;
        if (beyond > 0) {
            total += MIN(length, beyond);
            covered_to = timer->ticks.end;
        }
    }
    return (int64_t)total;
}
