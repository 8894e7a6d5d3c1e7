/* SPDX-License-Identifier: MIT */
/* What comes with each present or mark that is recorded. */
#pragma once

#include "bpf/call.h"

/* Two clocks read one after the other differ by far less than this unless the machine slept. */
#define SUSPEND_MIN_NS 100000000

static __always_inline void call_note_activity(Call *call) {
    Slot *slot = call->slot;
    __u64 now = call->event.time;
    __u64 previous = slot->last_present;
    __u32 api = 1U << call->cookie.api;

    /* CLOCK_MONOTONIC stands still in suspend, but runs through the seconds of freezing and waking.
     * A thread that was preempted between the two reads would look like a suspend. */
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
