/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The frame probe's side of bpf/return-points.bpf.c. */
#pragma once

#include "bpf/call.h"

/* These are global functions, so that the verifier checks each only once. */
int expect_return(__u32 index, __u64 time, __u32 tid, __u64 stack, __u32 word_size);
int reach_return(__u32 index, __u64 time, __u32 tid, __u64 address, __u64 stack_pointer);

/* In a profile, arranges for the end of this present call to be recorded. */
static __always_inline void call_expect_return(const Call *call) {
    if (!call->slot->calls.in_watch_depth)
        expect_return(call->cookie.slot, call->event.time, call->event.tid, call->stack,
                      word_size(call));
}

/* Handles the probe at a return address. Its cookie makes that look like a function's entry. */
static __always_inline void call_reach_return(const Call *call) {
    reach_return(call->cookie.slot, call->event.time, call->event.tid, call->function, call->stack);
}
