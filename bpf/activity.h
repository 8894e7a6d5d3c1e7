/* SPDX-License-Identifier: MIT */
/*
 * The bookkeeping that goes with every recorded present or annotation: it detects a suspend, checks
 * whether the probes came too late, and tells the daemon of the first frame.
 */
#pragma once

#include "bpf/call.h"

/*
 * CLOCK_BOOTTIME runs on during a suspend and CLOCK_MONOTONIC does not. When the distance between
 * them grows by this much, the machine has slept.
 */
#define SUSPEND_MIN_NS 100000000

static __always_inline void call_note_activity(Call *call) {
    Slot *slot = call->slot;
    __u64 now = call->event.time;
    __u64 previous = slot->last_present;
    __u32 api = 1U << call->cookie.api;

    /*
     * A suspend has to be reported, because CLOCK_MONOTONIC runs through the seconds of freezing
     * and waking, which would look like one long frame. The clocks are read a second time to
     * confirm it: a thread that was preempted since @now was read would look like a suspend too.
     */
    __u64 asleep = bpf_ktime_get_boot_ns() - now;
    if (!previous || (__s64)(asleep - slot->time_asleep) > SUSPEND_MIN_NS) {
        asleep = bpf_ktime_get_boot_ns();
        asleep -= bpf_ktime_get_ns();
        if (previous && (__s64)(asleep - slot->time_asleep) > SUSPEND_MIN_NS) {
            Event pause = {.time = now, .start = previous, .role = ROLE_SUSPENDED};
            slot_emit(slot, call->ring, &pause, EVENT_SHORT_BYTES);
        }
        slot->time_asleep = asleep;
    }

    if (!(slot->presented & api))
        __sync_fetch_and_or(&slot->presented, api);
    slot_check_lateness(slot, call->cookie.slot, api, slot->probed_late);
    slot->last_present = now;
    if (!previous)
        slot_notify(slot, call->cookie.slot, NOTICE_FIRST_FRAME);
}
