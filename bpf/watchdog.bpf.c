/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The watchdog notices that a frame is overdue while the frame is still running, and wakes the
 * daemon's stall sampler.
 *
 * Each process has one BPF timer, which re-arms itself for the next frame's deadline. So it also
 * works on versions of Linux where a uprobe may not touch a timer; for the others, see
 * watchdog_postpone(). The timer also keeps the process's allowance of CPU time for evidence, and
 * schedules checkups: occasional snapshots of ordinary frames, for comparison.
 */
#include <linux/time.h>

#include "bpf/watchdog.h"

/* The allowance grows by 1/ALLOWANCE_PARTS of a core, up to ALLOWANCE_MAX_NS. */
#define ALLOWANCE_PARTS 74
#define ALLOWANCE_PARTS_PROFILE 25
#define ALLOWANCE_MAX_NS (60 * MS)

/*
 * With less than half the allowance left, a stall is sampled only for this long, to leave some for
 * the next one.
 */
#define STALL_SHORT_SAMPLING_NS (24 * MS)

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

static __always_inline void settle_allowance(Stalls *stalls, __u64 now) {
    __u64 elapsed = now - stalls->allowance_at;
    __u64 earned = elapsed / (stalls->profile ? ALLOWANCE_PARTS_PROFILE : ALLOWANCE_PARTS);

    stalls->allowance_at = now;
    stall_charge(stalls, -least((__s64)earned, ALLOWANCE_MAX_NS - stalls->allowance));
    if (stalls->state && !stalls->sampled_until)
        stall_charge(stalls, (__s64)(elapsed / CLOCK_PARTS) * most(cpu_count, CPUS_PAID_MIN));
}

/*
 * Requests a checkup, and schedules the next one at a random point of a frame. The timer's other
 * deadlines are tied to the presents, and would always see the same part of a frame.
 */
static __always_inline void check_up(Stalls *stalls, __u64 now) {
    __u64 usual = usual_frame(&stalls->tracks[TRACK_PRESENTS]);

    stalls->presenter = stalls->tracks[TRACK_PRESENTS].presenter;
    stalls->checkups++;
    stalls->next_checkup = now + least(stalls->checkups * CHECKUP_STEP_NS, CHECKUP_MAX_NS) +
                           bpf_get_prandom_u32() % (usual + 1);
    stalls->checkup_due = true;
    raise_alarm();
}

/*
 * Returns by how much the running frame is overdue; it is negative before the deadline. With no
 * frame running, it answers for one that begins now.
 */
static __always_inline __s64 lateness(const FrameTrack *track, __u64 now) {
    __u64 since = track->since;

    return (since ? (__s64)(now - since) : 0) - deadline_for(usual_frame(track));
}

/* Ends a stall that is over, too long or too costly, or stops its sampling to save allowance. */
static __always_inline void limit_stall(Stalls *stalls, __u32 index, __u64 now) {
    __u32 number = stalls->track;

    barrier_var(number);
    if (number >= TRACK_COUNT)
        return;

    const FrameTrack *track = &stalls->tracks[number];
    __s64 late = lateness(track, now);
    if (late > STALL_MAX_NS || track->since != track->overdue_since ||
        stalls->allowance < -STALL_RESERVE_NS) {
        stall_end(stalls, index, now);
    } else if (!stalls->sampled_until &&
               stalls->allowance < (late > STALL_SHORT_SAMPLING_NS ? ALLOWANCE_MAX_NS / 2 : 0)) {
        stalls->sampled_until = now;
        raise_alarm();
    }
}

/*
 * Starts a stall if the track's frame is overdue. Returns the time until the track needs its next
 * check.
 */
__noinline __s64 check_track(__u32 index, __u32 number, __u64 now) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});

    if (!slot || number >= TRACK_COUNT)
        return 0;

    Stalls *stalls = &slot->stalls;
    FrameTrack *track = &stalls->tracks[number];
    __u64 since = track->since, usual = usual_frame(track);
    __s64 late = lateness(track, now);

    if (late > STALL_MAX_NS || (!since && (__s64)(now - track->used_at) > STALL_MAX_NS))
        return IDLE_NS;
    if (late >= 0 && usual && !stalls->state && track->overdue_since != since &&
        stalls->allowance > STALL_RESERVE_NS && track->since == since) {
        track->overdue_since = since;
        stalls->track = number;
        stalls->presenter = track->presenter;
        stalls->sampled_until = 0;
        stall_charge(stalls, STALL_COST_NS + cpu_count * CLOCK_START_NS);
        stalls->state = STALL_OVERDUE;
        raise_alarm();
    }
    return late >= 0 ? most(deadline_for(usual), late / 8) : -late;
}

static int on_timer(void *map, __u32 *index, Watchdog *watchdog) {
    Slot *slot = bpf_map_lookup_elem(&slots, index);

    if (!slot || !slot->enabled || !slot->stalls.serial)
        return 0;

    Stalls *stalls = &slot->stalls;
    const FrameTrack *presents = &stalls->tracks[TRACK_PRESENTS];
    __u64 now = bpf_ktime_get_ns();
    __s64 delay = IDLE_NS;

    settle_allowance(stalls, now);
    if (stalls->state)
        limit_stall(stalls, *index, now);
    for (__u32 number = 0; number < TRACK_COUNT; number++)
        delay = least(delay, check_track(*index, number, now));
    if (delay == IDLE_NS) {
        stalls->watchdog = WATCHDOG_PARKED;
        return 0;
    }

    if (presents->since && !stalls->state && lateness(presents, now) < 0) {
        if (now >= stalls->next_checkup)
            check_up(stalls, now);
        delay = least(delay, (__s64)(stalls->next_checkup - now));
    }
    watchdog_set(watchdog, stalls, now, delay);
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
