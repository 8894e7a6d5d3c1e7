/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The watchdog's timers, and what the frame probe tells it. watchdog.bpf.c has the idea. */
#pragma once

#include "bpf/stalls.h"

typedef struct Watchdog {
    struct bpf_timer timer;
} Watchdog;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SLOT_COUNT);
    __type(key, __u32);
    __type(value, Watchdog);
} watchdogs __weak SEC(".maps");

/* This is a global function, so that the verifier checks it only once. */
int watchdog_note_present(__u32 index, __u64 surface, __u32 tid, __u64 now);

static __always_inline void watchdog_set(Watchdog *watchdog, Stalls *stalls, __u64 now,
                                         __s64 delay) {
    stalls->watchdog_due = now + delay;
    bpf_timer_start(&watchdog->timer, delay, 0);
}

/*
 * Moves the timer from within the present at @now, if it would go off before the next present. A
 * timer interrupt costs many times more than that. The timer is left alone if it has another track
 * to watch too, or a checkup soon.
 */
static __always_inline void watchdog_postpone(Stalls *stalls, __u32 index, __u64 now) {
    const FrameTrack *track = &stalls->tracks[stalls->latest_track % TRACK_COUNT];

    if (track->since != now || stalls->watchdog_due >= now + track->pace.usual + MS / 2 ||
        !stalls->serial || now - stalls->track_changed_at < 2 * STALL_MAX_NS)
        return;

    __s64 deadline = track_deadline(track, true);
    Watchdog *watchdog = bpf_map_lookup_elem(&watchdogs, &index);
    if (watchdog && stalls->next_checkup > now + deadline)
        watchdog_set(watchdog, stalls, now, deadline);
}
