/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* When is a frame overdue? A timer for each process sets itself to the next frame's deadline, so
 * that it works where a present may not touch it. Where one may, see watchdog_put_off(). */
#include <linux/time.h>

#include "bpf/watchdog.h"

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

/* Stands for "never". */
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

/* At a random point of a frame, since the timer's other times are tied to the presents. */
static __always_inline void check_up(Stalls *stalls, __u64 now) {
    __u64 usual = usual_frame(&stalls->beats[BEAT_PRESENTS]);

    stalls->presenter = stalls->beats[BEAT_PRESENTS].presenter;
    stalls->checkups++;
    stalls->next_checkup = now + least(stalls->checkups * CHECKUP_STEP_NS, CHECKUP_MAX_NS) +
                           bpf_get_prandom_u32() % (usual + 1);
    stalls->checkup_due = true;
    raise_alarm();
}

/* How long the running frame has been overdue. One that begins at once would have as long to go. */
static __always_inline __s64 lateness(const Beat *beat, __u64 now) {
    __u64 since = beat->since;

    return (since ? (__s64)(now - since) : 0) - patience_for(usual_frame(beat));
}

static __always_inline void limit_stall(Stalls *stalls, __u32 index, __u64 now) {
    __u32 number = stalls->beat;

    barrier_var(number);
    if (number >= BEATS)
        return;

    const Beat *beat = &stalls->beats[number];
    __s64 late = lateness(beat, now);
    if (late > STALL_MAX_NS || beat->since != beat->overdue_since ||
        stalls->allowance < -STALL_RESERVE_NS) {
        stall_end(stalls, index, now);
    } else if (!stalls->sampled_until &&
               stalls->allowance < (late > STALL_THRIFTY_NS ? ALLOWANCE_MAX_NS / 2 : 0)) {
        stalls->sampled_until = now;
        raise_alarm();
    }
}

/* Barks if the beat's frame is overdue. Gives the time until it needs another look. */
__noinline __s64 watch_beat(__u32 index, __u32 number, __u64 now) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});

    if (!slot || number >= BEATS)
        return 0;

    Stalls *stalls = &slot->stalls;
    Beat *beat = &stalls->beats[number];
    __u64 since = beat->since, usual = usual_frame(beat);
    __s64 late = lateness(beat, now);

    if (late > STALL_MAX_NS || (!since && (__s64)(now - beat->used_at) > STALL_MAX_NS))
        return IDLE_NS;
    if (late >= 0 && usual && !stalls->state && beat->overdue_since != since &&
        stalls->allowance > STALL_RESERVE_NS && beat->since == since) {
        beat->overdue_since = since;
        stalls->beat = number;
        stalls->presenter = beat->presenter;
        stalls->sampled_until = 0;
        stall_charge(stalls, STALL_COST_NS + cpu_count * CLOCK_START_NS);
        stalls->state = STALL_OVERDUE;
        raise_alarm();
    }
    return late >= 0 ? most(patience_for(usual), late / 8) : -late;
}

static int on_timer(void *map, __u32 *index, Watchdog *watchdog) {
    Slot *slot = bpf_map_lookup_elem(&slots, index);

    if (!slot || !slot->enabled || !slot->stalls.serial)
        return 0;

    Stalls *stalls = &slot->stalls;
    const Beat *presents = &stalls->beats[BEAT_PRESENTS];
    __u64 now = bpf_ktime_get_ns();
    __s64 delay = IDLE_NS;

    settle_allowance(stalls, now);
    if (stalls->state)
        limit_stall(stalls, *index, now);
    for (__u32 number = 0; number < BEATS; number++)
        delay = least(delay, watch_beat(*index, number, now));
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
