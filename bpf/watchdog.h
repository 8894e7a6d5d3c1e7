/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The watchdog's timers, and the rule for when a frame is overdue. watchdog.bpf.c has the idea. */
#pragma once

#include "bpf/stalls.h"

/*
 * A frame is overdue after its usual time plus a third, but with at least SLACK_MIN_NS added, and
 * never before DEADLINE_MIN_NS. That minimum also limits how often the timer fires, which is most
 * of what a smooth program pays.
 */
#define SLACK_MIN_NS (5 * MS)
#define DEADLINE_MIN_NS (9 * MS)

typedef struct Watchdog {
    struct bpf_timer timer;
} Watchdog;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SLOT_COUNT);
    __type(key, __u32);
    __type(value, Watchdog);
} watchdogs __weak SEC(".maps");

static __always_inline __s64 least(__s64 a, __s64 b) {
    return a < b ? a : b;
}

static __always_inline __s64 most(__s64 a, __s64 b) {
    return a > b ? a : b;
}

/*
 * Returns the usual frame time: the longest frame of the calmest recent block. One stall does not
 * move it, and presents that come in pairs or fours count by their long interval. It is 0 until the
 * first block is complete.
 */
static __always_inline __u64 usual_frame(const FrameTrack *track) {
    __u64 usual = track->longest[1];

    for (int i = 2; i <= PACE_BLOCKS; i++)
        if (track->longest[i] && track->longest[i] < usual)
            usual = track->longest[i];
    return usual;
}

static __always_inline __s64 deadline_for(__u64 usual) {
    return most((__s64)usual + most((__s64)(usual / 3), SLACK_MIN_NS), DEADLINE_MIN_NS);
}

static __always_inline void watchdog_set(Watchdog *watchdog, Stalls *stalls, __u64 now,
                                         __s64 delay) {
    stalls->watchdog_due = now + delay;
    bpf_timer_start(&watchdog->timer, delay, 0);
}

/*
 * Moves the timer from within a present, if it would go off before the next present. A timer
 * interrupt costs many times more than that. The timer is left alone if it has annotated frames to
 * watch too, or a checkup soon.
 */
static __always_inline void watchdog_postpone(Stalls *stalls, __u32 index, __u64 now) {
    __u64 usual = usual_frame(&stalls->tracks[TRACK_PRESENTS]);
    __s64 deadline = deadline_for(usual);
    Watchdog *watchdog;

    if (stalls->serial && stalls->watchdog == WATCHDOG_RUNNING &&
        !stalls->tracks[TRACK_PRESENTS + 1].domain && stalls->watchdog_due < now + usual + MS / 2 &&
        stalls->next_checkup > now + deadline &&
        (watchdog = bpf_map_lookup_elem(&watchdogs, &index)))
        watchdog_set(watchdog, stalls, now, deadline);
}
