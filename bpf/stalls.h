/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A stall is the time from when a frame becomes overdue until it is presented. Stacks and scheduler
 * events are recorded during stalls, to explain why the frame was late.
 *
 * The watchdog sets the state to STALL_OVERDUE, the daemon's stall sampler to STALL_OPEN, and the
 * end of the frame back to STALL_NONE. A process has one stall at a time, so frames that are late
 * together share it, and the last of them ends it. This file has the steps that the BPF programs
 * share.
 */
#pragma once

#include "bpf/pace.h"
#include "bpf/slots.h"

/* A stall is closed after this time, because its beginning is evidence enough. */
#define STALL_MAX_NS (2000 * MS)

/*
 * When the pace has dropped, no frame stands out and the extra work may be in any part of a frame.
 * So one whole frame counts as a stall, at this interval.
 */
#define WHOLE_FRAME_INTERVAL_NS (400 * MS)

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

/*
 * Begins a record about thread @tid in the current stall, for the caller to submit. It is built in
 * the ring, because the BPF stack has no room for it. Returns NULL if the ring is full.
 */
static __always_inline Evidence *stall_record(Stalls *stalls, __u32 index, EvidenceKind kind,
                                              __u32 tid, __u64 now) {
    void *ring = evidence_ring(index);
    Evidence *record = ring ? bpf_ringbuf_reserve(ring, sizeof(*record), 0) : NULL;

    if (!record) {
        __sync_fetch_and_add(&stalls->dropped, 1);
        return NULL;
    }
    __builtin_memset(record, 0, sizeof(*record));
    record->kind = kind;
    record->tid = tid;
    record->time = now;
    record->window = stalls->opened_at;
    record->dropped = stalls->dropped;
    return record;
}

static __always_inline void stall_end(Stalls *stalls, __u32 index, __u64 now) {
    if (__sync_lock_test_and_set(&stalls->state, STALL_NONE) != STALL_OPEN)
        return;

    Evidence *end = stall_record(stalls, index, EVIDENCE_WINDOW, stalls->presenter.id, now);
    if (end) {
        end->value = stalls->dropped - stalls->dropped_before;
        end->other = stalls->sampled_until ? (now - stalls->sampled_until) / 1000 : 0;
        bpf_ringbuf_submit(end, BPF_RB_NO_WAKEUP);
    }
    raise_alarm();
}

/* Ends the stall, unless a track other than @number keeps it open. */
static __always_inline void stall_leave(Stalls *stalls, __u32 index, __u32 number, __u64 now) {
    __u32 others = ~(1U << number);

    if (stalls->state && !(__sync_fetch_and_and(&stalls->late_tracks, others) & others))
        stall_end(stalls, index, now);
}

/* Returns the age at which the track's running frame is overdue. */
static __always_inline __s64 track_deadline(const FrameTrack *track, bool early) {
    if (track->since && track->since == track->whole_since)
        return 0;
    return early ? pace_early_deadline(&track->pace) : pace_deadline(&track->pace);
}

static __always_inline void track_begin_frame(Stalls *stalls, __u32 number, __u64 now, __u32 tid) {
    FrameTrack *track = &stalls->tracks[number];

    track->presenter = (Presenter){bpf_get_current_task(), (__u32)bpf_get_current_pid_tgid(), tid};
    if (pace_has_dropped(&track->pace) && now - track->whole_since > WHOLE_FRAME_INTERVAL_NS)
        track->whole_since = now;
    track->since = track->used_at = now;
    if (stalls->latest_track != number) {
        stalls->latest_track = number;
        stalls->track_changed_at = now;
    }

    /* The timer is off in an idle program, and it is set far ahead during a long frame. */
    if (stalls->watchdog_due > now + track_deadline(track, true) + MS / 2 &&
        !stalls->watchdog_wanted) {
        stalls->watchdog_wanted = true;
        raise_alarm();
    }
}

/*
 * Ends the running frame of track @number, and its stall if it has one. The caller has to reset
 * FrameTrack.since.
 */
static __always_inline void track_end_frame(Stalls *stalls, __u32 index, __u32 number, __u64 now) {
    FrameTrack *track = &stalls->tracks[number];
    __u64 since = track->since;

    stall_leave(stalls, index, number, now);
    if (since && now >= since)
        pace_add_frame(&track->pace, (__s64)(now - since));
}
