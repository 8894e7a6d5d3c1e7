/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* When is a frame overdue? A timer for each process sets itself to the last present's deadline, so
 * that it works where a present may not touch it. Where one may, see watchdog_put_off(). */
#include <linux/time.h>

#include "bpf/watchdog.h"

/* A longer stall is a pause, and needs no more evidence. */
#define STALL_MAX_NS (2000 * MS)

/* Evidence may cost 1 part in so many of a core, and so much at once. */
#define ALLOWANCE_PARTS 74
#define ALLOWANCE_PARTS_PROFILE 25
#define ALLOWANCE_MAX_NS (60 * MS)

/* With less than half of that left, a stall is sampled for so long, to leave some for the next. */
#define STALL_THRIFTY_NS (24 * MS)

/* What a stall costs besides its records and the daemon's own time, and what it must be able to
 * pay. While it lasts, each CPU's clock takes a part of a core: more in a small virtual machine. */
#define STALL_COST_NS (MS / 4)
#define CLOCK_START_NS (MS / 64)
#define STALL_RESERVE_NS (2 * MS)
#define CLOCK_PARTS 800
#define CPUS_PAID_MIN 24

const volatile __u32 cpu_count;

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

/* At a random point of a frame, since the timer's other times are tied to the presents. */
static __always_inline void check_up(Stalls *stalls, __u64 now, __u64 usual) {
    stalls->checkups++;
    stalls->next_checkup = now + least(stalls->checkups * CHECKUP_STEP_NS, CHECKUP_MAX_NS) +
                           bpf_get_prandom_u32() % (usual + 1);
    stalls->checkup_due = true;
    raise_alarm();
}

static int on_timer(void *map, __u32 *index, Watchdog *watchdog) {
    Slot *slot = bpf_map_lookup_elem(&slots, index);

    if (!slot || !slot->enabled || !slot->stalls.serial)
        return 0;

    Stalls *stalls = &slot->stalls;
    __u64 last = slot->last_present, usual = usual_frame(stalls), now = bpf_ktime_get_ns();
    __s64 patience = patience_for(usual);
    __s64 late = (__s64)(now - last) - patience;

    settle_allowance(stalls, now);
    if (stalls->state && (late > STALL_MAX_NS || stalls->allowance < -STALL_RESERVE_NS))
        stall_end(stalls, *index, now);
    if (stalls->state && !stalls->sampled_until &&
        stalls->allowance < (late > STALL_THRIFTY_NS ? ALLOWANCE_MAX_NS / 2 : 0)) {
        stalls->sampled_until = now;
        raise_alarm();
    }
    if (late > STALL_MAX_NS) {
        stalls->watchdog = WATCHDOG_PARKED;
        return 0;
    }

    if (late >= 0 && usual && stalls->overdue_since != last &&
        stalls->allowance > STALL_RESERVE_NS) {
        stalls->overdue_since = last;
        stalls->sampled_until = 0;
        stall_charge(stalls, STALL_COST_NS + cpu_count * CLOCK_START_NS);
        stalls->state = STALL_OVERDUE;
        raise_alarm();
    } else if (late < 0 && now >= stalls->next_checkup) {
        check_up(stalls, now, usual);
    }

    watchdog_set(watchdog, stalls, now,
                 late >= 0 ? most(patience, late / 8)
                           : least(-late, (__s64)(stalls->next_checkup - now)));
    return 0;
}

/* The daemon runs this on no packet, with the slot as the mark. */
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
