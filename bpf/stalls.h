/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A stall is the time from when a frame becomes overdue until it is presented. Stacks and scheduler
 * events are recorded during stalls, to explain why the frame was late.
 *
 * The watchdog sets the state to STALL_OVERDUE, the daemon's stall sampler to STALL_OPEN, and the
 * end of the frame back to STALL_NONE. This file has the steps that the BPF programs share.
 */
#pragma once

#include "bpf/slots.h"

#define MS 1000000LL

/* A stall is closed after this time, because its beginning is evidence enough. */
#define STALL_MAX_NS (2000 * MS)

/* A record here wakes the daemon's stall sampler, which then checks all slots. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 16384);
} alarms __weak SEC(".maps");

/* The slot of a process with an open stall, or SLOT_COUNT if there is none. The daemon sets it. */
__u32 open_stall __weak;

static __always_inline void raise_alarm(void) {
    bpf_ringbuf_output(&alarms, &(__u32){0}, sizeof(__u32), 0);
}

static __always_inline void *evidence_ring(__u32 index) {
    return bpf_map_lookup_elem(&rings, &(__u32){EVIDENCE_RING_OF(index)});
}

static __always_inline void stall_charge(Stalls *stalls, __s64 cost_ns) {
    __sync_fetch_and_add(&stalls->allowance, -cost_ns);
}

static __always_inline void stall_end(Stalls *stalls, __u32 index, __u64 now) {
    __u32 state = __sync_lock_test_and_set(&stalls->state, STALL_NONE);
    void *ring = evidence_ring(index);

    if (state != STALL_OPEN || !ring)
        return;

    Evidence window = {now,
                       stalls->opened_at,
                       stalls->dropped - stalls->dropped_before,
                       stalls->presenter.id,
                       stalls->sampled_until ? (now - stalls->sampled_until) / 1000 : 0,
                       .kind = EVIDENCE_WINDOW,
                       .dropped = stalls->dropped};
    if (bpf_ringbuf_output(ring, &window, sizeof(window), BPF_RB_NO_WAKEUP) < 0)
        __sync_fetch_and_add(&stalls->dropped, 1);
    raise_alarm();
}

static __always_inline void track_begin_frame(Stalls *stalls, FrameTrack *track, __u64 now,
                                              __u32 tid) {
    track->presenter = (Presenter){bpf_get_current_task(), (__u32)bpf_get_current_pid_tgid(), tid};
    track->since = now;
    if (stalls->watchdog == WATCHDOG_PARKED &&
        __sync_bool_compare_and_swap(&stalls->watchdog, WATCHDOG_PARKED, WATCHDOG_WANTED))
        raise_alarm();
}

/*
 * Ends the running frame of track @number, and its stall if it has one. The caller has to reset
 * FrameTrack.since.
 */
static __always_inline void track_end_frame(Stalls *stalls, __u32 index, __u32 number, __u64 now) {
    FrameTrack *track = &stalls->tracks[number];
    __u64 since = track->since;

    if (stalls->state && stalls->track == number)
        stall_end(stalls, index, now);
    if (!since || now < since)
        return;
    if (now - since > track->longest[0])
        track->longest[0] = now - since;
    if (++track->frames % PACE_BLOCK_FRAMES == 0) {
        for (int i = PACE_BLOCKS; i > 0; i--)
            track->longest[i] = track->longest[i - 1];
        track->longest[0] = 0;
    }
}
