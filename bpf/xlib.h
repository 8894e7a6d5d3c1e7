/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The probe in Xlib, which sees the program take a key event.
 *
 * Xlib reads events from the server long before the program asks for them, and queues them. Every
 * function that hands one out removes it from that queue with _XDeq(). The probe reads single
 * members of the event, and `keycode` and `detail`, which name the key, are not among them.
 */
#pragma once

#include "bpf/messages.h"

enum {
    X_KEY_PRESS = 2,
    X_KEY_RELEASE = 3,
    X_GENERIC_EVENT = 35
};
enum {
    XI_KEY_PRESS = 2,
    XI_KEY_REPEAT = 1 << 16
};

/*
 * Handles an XGenericEventCookie, whose `data` is an XIDeviceEvent if the event is XInput2's. The
 * extension's number is not known here, but no other has a time of our clock in that place.
 */
static __always_inline void xlib_generic_event(Call *call, __u64 cookie) {
    if (number_at(MEMBER(call, cookie, 36, 20)) != XI_KEY_PRESS)
        return;

    __u64 data = word_at(call, MEMBER(call, cookie, 48, 28), 0);
    if (number_at(data) == X_GENERIC_EVENT &&
        !(number_at(MEMBER(call, data, 120, 84)) & XI_KEY_REPEAT))
        emit_message(call, MESSAGE_PRESS, number_at(MEMBER(call, data, 40, 24)));
}

/* Handles _XDeq(display, previous, element). An element has a link and then the XEvent. */
static __always_inline void xlib_event(Call *call) {
    if (!call->slot->input_latency)
        return;

    __u64 event = call->argument[2] + word_size(call);
    __u32 type = number_at(event);
    bool is_from_a_client = number_at(MEMBER(call, event, 16, 8));

    if (is_from_a_client)
        return;
    if (type == X_GENERIC_EVENT)
        xlib_generic_event(call, event);
    else if (type == X_KEY_PRESS || type == X_KEY_RELEASE)
        emit_message(call, type == X_KEY_PRESS ? MESSAGE_PRESS_OR_REPEAT : MESSAGE_RELEASE,
                     number_at(MEMBER(call, event, 56, 28)));
}
