/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * One call of a probed graphics function, and how to read its arguments in x86-64 and i386
 * programs. A probe may lie a few instructions into its function, so its cookie says where the
 * arguments and the stack pointer have moved by then.
 */
#pragma once

#include "bpf/slots.h"

#define FRAME_ARGUMENTS 4

typedef struct Call {
    Cookie cookie;
    Slot *slot;
    void *ring;
    __u64 function;
    __u64 stack; /* the stack pointer at the function's entry; the return address is there */
    __u64 argument[FRAME_ARGUMENTS];
    Event event;
} Call;

static __always_inline __u64 word_size(const Call *call) {
    return call->cookie.is_32bit ? sizeof(__u32) : sizeof(__u64);
}

/* The address of a member of the structure at @base, given its offsets on x86-64 and on i386. */
#define MEMBER(call, base, wide, offset_32) \
    ((base) + ((call)->cookie.is_32bit ? (offset_32) : (wide)))

static __always_inline bool read_pointer(const Call *call, __u64 *pointer, __u64 address) {
    *pointer = 0;
    return bpf_probe_read_user(pointer, word_size(call), (const void *)address) == 0;
}

static __always_inline bool read_arguments(Call *call, const struct pt_regs *registers) {
    call->function = registers->rip - call->cookie.skip;
    call->stack = registers->rsp + call->cookie.stack;

    if (call->cookie.is_32bit) {
        __u32 words[FRAME_ARGUMENTS];

        if (!READ_USER(words, (__u32)call->stack + sizeof(__u32)))
            return false;
        for (int i = 0; i < FRAME_ARGUMENTS; i++)
            call->argument[i] = words[i];
        return true;
    }

    read_registers(registers, call->cookie.registers, call->argument, FRAME_ARGUMENTS);
    return true;
}

/* Returns the second argument as a Vulkan handle, which has 64 bits on i386 too. */
static __always_inline __u64 vulkan_handle(const Call *call) {
    return call->argument[1] | (call->cookie.is_32bit ? call->argument[2] << 32 : 0);
}

/*
 * CLOCK_BOOTTIME runs on during a suspend and CLOCK_MONOTONIC does not. When the distance between
 * them grows by this much, the machine has slept.
 */
#define SUSPEND_MIN_NS 100000000

/*
 * Does the bookkeeping for every recorded present or annotation: it detects a suspend, checks
 * whether the probes came too late, and tells the daemon of the first frame.
 */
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
