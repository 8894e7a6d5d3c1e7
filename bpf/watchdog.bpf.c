/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The watchdog notices that a frame is overdue while the frame is still running, and wakes the
 * daemon's stall sampler.
 *
 * Each process has one BPF timer, which re-arms itself for the next frame's deadline. So it also
 * works on versions of Linux where a uprobe may not touch a timer; for the others, see
 * watchdog_postpone(). Each presenting thread and each ITT domain has a track with a pace of its
 * own (pace.h), so that one window's frames do not hide another's stall. The timer also keeps the
 * process's allowance of CPU time for evidence, and schedules checkups: occasional snapshots of
 * ordinary frames, for comparison.
 */
#include <linux/time.h>

#include "bpf/watchdog.h"

/* The allowance grows by 1/ALLOWANCE_PARTS of a core, up to ALLOWANCE_MAX_NS. */
#define ALLOWANCE_PARTS 74
#define ALLOWANCE_PARTS_PROFILE 25
#define ALLOWANCE_MAX_NS (60 * MS)

/*
 * With less than this left, the rest is saved for the stutters to come. Frames are then not looked
 * at early, which also catches some that do not become stutters. And a stall is sampled only for
 * SHORT_SAMPLING_NS plus half of what is left.
 */
#define ALLOWANCE_SPARE_NS (ALLOWANCE_MAX_NS / 2)
#define SHORT_SAMPLING_NS (16 * MS)

/*
 * The fixed costs of a stall, besides its records and the daemon's own time, and the allowance that
 * must be left to open one. While it lasts, each CPU's clock is charged as 1/CLOCK_PARTS of a core.
 * Clocks cost more in a small virtual machine, so at least CPUS_PAID_MIN are charged.
 */
#define STALL_COST_NS (MS / 4)
#define CLOCK_START_NS (MS / 64)
#define STALL_RESERVE_NS (2 * MS)
#define CLOCK_PARTS 800
#define CPUS_PAID_MIN 24

const volatile __u32 cpu_count;

/* A delay that stands for "never". */
#define IDLE_NS (1LL << 62)

/* Checkups come often at first, so that a short capture has some. */
#define CHECKUP_STEP_NS (25 * MS)
#define CHECKUP_MAX_NS (4000 * MS)

/* A snapshot visits every thread. With more than these, it would hold the presenter up too long. */
#define CHECKUP_THREADS_MAX 100

static __always_inline void settle_allowance(Stalls *stalls, __u64 now) {
    __u64 elapsed = now - stalls->allowance_at;
    __u64 earned = elapsed / (stalls->profile ? ALLOWANCE_PARTS_PROFILE : ALLOWANCE_PARTS);

    stalls->allowance_at = now;
    stall_charge(stalls, -least((__s64)earned, ALLOWANCE_MAX_NS - stalls->allowance));
    if (stalls->state && !stalls->sampled_until)
        stall_charge(stalls, (__s64)(elapsed / CLOCK_PARTS) * most(cpu_count, CPUS_PAID_MIN));
}

/*
 * Ends a frame on the track that follows this surface or this thread, and begins the next. Either
 * may change: a program replaces its swapchain, or presents from a pool of threads. If both are
 * new, the frames take a track that is free or long out of use.
 */
__noinline int watchdog_note_present(__u32 index, __u64 surface, __u32 tid, __u64 now) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});
    __u64 number = 0, unused = PRESENT_TRACKS;

    if (!slot)
        return 0;

    Stalls *stalls = &slot->stalls;
    for (; number < PRESENT_TRACKS; number++) {
        const FrameTrack *track = &stalls->tracks[number];

        if (track->presenter.id == tid || (track->surface == surface && surface))
            break;
        if (unused == PRESENT_TRACKS && (__s64)(now - track->used_at) > STALL_MAX_NS)
            unused = number;
    }

    bool is_new = number == PRESENT_TRACKS;
    number = is_new ? unused : number;
    barrier_var(number);
    if (number >= PRESENT_TRACKS)
        return 0;
    if (is_new)
        stalls->tracks[number] = (FrameTrack){};
    stalls->tracks[number].surface = surface;
    track_end_frame(stalls, index, number, now);
    track_begin_frame(stalls, number, now, tid);
    return 0;
}

/*
 * Returns by how much the running frame is overdue; it is negative before the deadline. With no
 * frame running, it answers for one that begins now.
 */
static __always_inline __s64 lateness(const FrameTrack *track, __u64 now, bool early) {
    __u64 since = track->since;

    return (since ? (__s64)(now - since) : 0) - track_deadline(track, early);
}

static __always_inline bool is_idle(const FrameTrack *track, __u64 now) {
    return track->since ? lateness(track, now, false) > STALL_MAX_NS
                        : (__s64)(now - track->used_at) > STALL_MAX_NS;
}

/*
 * Ends a stall that is too long or too costly, or stops its sampling to save allowance. Returns the
 * time until it is to stop the sampling.
 */
static __always_inline __s64 limit_stall(Stalls *stalls, __u32 index, __u64 now) {
    __s64 age = stalls->state == STALL_OPEN ? (__s64)(now - stalls->opened_at) : 0;
    __s64 allowance = stalls->allowance;

    if (age > STALL_MAX_NS || allowance < -STALL_RESERVE_NS)
        stall_end(stalls, index, now);
    if (!stalls->state || stalls->sampled_until || allowance >= ALLOWANCE_SPARE_NS)
        return IDLE_NS;

    __s64 left = allowance < 0 ? 0 : SHORT_SAMPLING_NS + part_of(allowance, 2) - age;
    if (left > MS)
        return left;
    stalls->sampled_until = now;
    raise_alarm();
    return IDLE_NS;
}

/*
 * Starts a stall for the frame of @track, or lets the frame join the stall of another. Returns
 * false if it has to wait until the daemon has opened that stall.
 */
static __always_inline bool enter_stall(Stalls *stalls, __u32 index, const FrameTrack *track,
                                        __u32 bit, __u64 now) {
    if (stalls->state && stalls->sampled_until)
        stall_end(stalls, index, now);
    if (stalls->state == STALL_OVERDUE)
        return false;

    if (stalls->state == STALL_OPEN) {
        Evidence *joins = stall_record(stalls, index, EVIDENCE_ALSO_LATE, track->presenter.id, now);

        if (joins)
            bpf_ringbuf_submit(joins, BPF_RB_NO_WAKEUP);
        __sync_fetch_and_or(&stalls->late_tracks, bit);
        return true;
    }

    stalls->late_tracks = bit;
    stalls->presenter = track->presenter;
    stalls->sampled_until = 0;
    stall_charge(stalls, STALL_COST_NS + cpu_count * CLOCK_START_NS);
    stalls->state = STALL_OVERDUE;
    raise_alarm();
    return true;
}

/*
 * Has the track's frame looked at if it is overdue. Returns the time until the track needs its next
 * check.
 */
__noinline __s64 check_track(__u32 index, __u64 number, __u64 now) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});

    barrier_var(number);
    if (!slot || number >= TRACK_COUNT)
        return 0;

    Stalls *stalls = &slot->stalls;
    FrameTrack *track = &stalls->tracks[number];
    __u64 since = track->since;
    __s64 late = lateness(track, now, true), next = pace_early_deadline(&track->pace);
    bool idle = is_idle(track, now);

    /* A frame can end while it enters a stall, too soon for its probe to know of that. */
    if (idle || since != track->overdue_since)
        stall_leave(stalls, index, number, now);
    if (idle)
        return IDLE_NS;
    if (late < 0)
        return -late;

    if (track->overdue_since != since && track->pace.frames) {
        if (stalls->allowance < ALLOWANCE_SPARE_NS && (late = lateness(track, now, false)) < 0)
            return least(-late, next);
        if (stalls->allowance > STALL_RESERVE_NS && track->since == since) {
            if (!enter_stall(stalls, index, track, 1U << number, now))
                return MS;
            track->overdue_since = since;
        }
    }
    return most(next, part_of(late, 8));
}

/* Returns the CPU that a checkup's snapshot takes to get the stack of @presenter, or -1. */
static __always_inline __s32 cpu_to_take(struct task_struct *presenter) {
    if (BPF_CORE_READ(presenter, __state) || BPF_CORE_READ(presenter, rt_priority) ||
        BPF_CORE_READ(presenter, signal, nr_threads) > CHECKUP_THREADS_MAX)
        return -1;
    return (__s32)BPF_CORE_READ(presenter, thread_info.cpu);
}

/*
 * Requests a checkup if one is due, and returns the time until the next. It is about the thread
 * that has presented the most, and falls on a random point of a frame. The timer's other deadlines
 * are tied to the presents, and would always see the same part of a frame.
 */
__noinline __s64 check_up(__u32 index, __u64 now) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});

    if (!slot)
        return 0;

    Stalls *stalls = &slot->stalls;
    const FrameTrack *track = &stalls->tracks[0];
    for (int i = 1; i < PRESENT_TRACKS; i++)
        if (!is_idle(&stalls->tracks[i], now) &&
            (is_idle(track, now) || stalls->tracks[i].pace.frames > track->pace.frames))
            track = &stalls->tracks[i];
    if (!track->since || stalls->state || lateness(track, now, false) >= 0)
        return IDLE_NS;

    if (now >= stalls->next_checkup) {
        stalls->presenter = track->presenter;
        stalls->checkup_cpu = cpu_to_take((struct task_struct *)track->presenter.task);
        stalls->checkups++;
        stalls->next_checkup = now + least(stalls->checkups * CHECKUP_STEP_NS, CHECKUP_MAX_NS) +
                               bpf_get_prandom_u32() % (__u64)(track->pace.usual + 1);
        stalls->checkup_due = true;
        raise_alarm();
    }
    return (__s64)(stalls->next_checkup - now);
}

static int on_timer(void *map, __u32 *index, Watchdog *watchdog) {
    Slot *slot = bpf_map_lookup_elem(&slots, index);

    if (!slot || !slot->enabled || !slot->stalls.serial)
        return 0;

    Stalls *stalls = &slot->stalls;
    __u64 now = bpf_ktime_get_ns();
    __s64 delay = IDLE_NS;

    settle_allowance(stalls, now);
    for (__u32 number = 0; number < TRACK_COUNT; number++)
        delay = least(delay, check_track(*index, number, now));
    if (stalls->state)
        delay = least(delay, limit_stall(stalls, *index, now));
    if (delay == IDLE_NS)
        stalls->watchdog_due = now + IDLE_NS;
    else
        watchdog_set(watchdog, stalls, now, least(delay, check_up(*index, now)));
    return 0;
}

/*
 * Starts a slot's timer. The daemon runs this through BPF_PROG_TEST_RUN on an empty packet, whose
 * `mark` field holds the slot.
 */
SEC("tc")
int start_watchdog(struct __sk_buff *packet) {
    Watchdog *watchdog = bpf_map_lookup_elem(&watchdogs, &(__u32){packet->mark});

    if (!watchdog)
        return 0;
    bpf_timer_init(&watchdog->timer, &watchdogs, CLOCK_MONOTONIC);
    bpf_timer_set_callback(&watchdog->timer, on_timer);
    bpf_timer_start(&watchdog->timer, 0, 0);
    return 0;
}
