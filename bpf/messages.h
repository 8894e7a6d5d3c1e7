/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the probes in libwayland-client and in Xlib share. include/messages.h says what they send.
 */
#pragma once

#include "bpf/call.h"
#include "include/messages.h"

/* Returns the word number @index at @address, or 0 if that cannot be read. */
static __always_inline __u64 word_at(const Call *call, __u64 address, __u64 index) {
    __u64 word;

    read_pointer(call, &word, address + index * word_size(call));
    return word;
}

/* Returns the 32 bits at @address, or 0 if they cannot be read. */
static __always_inline __u32 number_at(__u64 address) {
    __u32 number;

    return READ_USER(number, address) ? number : 0;
}

static __always_inline void emit_message(Call *call, MessageKind kind, __u64 handle) {
    call->event.role = ROLE_MESSAGE;
    call->event.kind = kind;
    call->event.handle = handle;
    slot_emit(call->slot, call->ring, &call->event, sizeof(call->event));
}
