/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The probes in libwayland-client, which pick out the few messages of include/messages.h.
 *
 * Every request passes wl_proxy_marshal_array_flags(), and every event for a listener passes the
 * library's one call of ffi_call(). A proxy begins with four words: its interface, whose first
 * member is its name; its listener; its id; and its connection.
 */
#pragma once

#include "bpf/messages.h"

enum {
    PROXY_INTERFACE,
    PROXY_LISTENER,
    PROXY_ID,
    PROXY_DISPLAY
};

/* These numbers are fixed by the protocols. */
enum {
    SURFACE_DESTROY = 0,
    SURFACE_ATTACH = 1,
    SURFACE_COMMIT = 6,
    PRESENTATION_FEEDBACK = 1
};
enum {
    PRESENTATION_CLOCK_ID = 0,
    FEEDBACK_PRESENTED = 1,
    FEEDBACK_DISCARDED = 2
};
enum {
    KEYBOARD_KEY = 3,
    KEY_STATE_PRESSED = 1
};

#define USER_ADDRESS_BITS 47

typedef struct Interface {
    char name[sizeof("wp_presentation_feedback") + 1];
} Interface;

static __always_inline void read_interface(const Call *call, __u64 proxy, Interface *interface) {
    bpf_probe_read_user_str(interface->name, sizeof(interface->name),
                            (const void *)word_at(call, word_at(call, proxy, PROXY_INTERFACE), 0));
}

static __always_inline bool has_name(const Interface *interface, const char *name, unsigned size) {
    for (unsigned i = 0; i < size; i++)
        if (interface->name[i] != name[i])
            return false;
    return true;
}

#define IS_INTERFACE(interface, name) has_name(&(interface), name, sizeof(name))

/* A driver has a proxy of its own for the program's surface, with the same connection and id. */
static __always_inline void emit_for_surface(Call *call, MessageKind kind, __u64 proxy) {
    emit_message(call, kind,
                 word_at(call, proxy, PROXY_DISPLAY) ^
                     (word_at(call, proxy, PROXY_ID) << USER_ADDRESS_BITS));
}

/* Handles wl_proxy_marshal_array_flags(proxy, opcode, interface, version, flags, arguments). */
static __always_inline void wayland_request(Call *call) {
    __u64 proxy = call->argument[0];
    __u64 arguments = call->cookie.is_32bit ? word_at(call, call->stack, 6) : call->argument[3];
    __u32 opcode = call->argument[1];
    Interface interface = {};

    if (opcode > SURFACE_ATTACH && opcode != SURFACE_COMMIT)
        return;

    read_interface(call, proxy, &interface);
    if (IS_INTERFACE(interface, "wl_surface")) {
        if (opcode != SURFACE_ATTACH)
            emit_for_surface(call, opcode == SURFACE_COMMIT ? MESSAGE_COMMIT : MESSAGE_DESTROY,
                             proxy);
        else if (word_at(call, arguments, 0))
            emit_for_surface(call, MESSAGE_ATTACH, proxy);
    } else if (opcode == PRESENTATION_FEEDBACK && IS_INTERFACE(interface, "wp_presentation")) {
        emit_for_surface(call, MESSAGE_FEEDBACK, word_at(call, arguments, 0));
    }
}

/* Handles wl_proxy_add_listener(proxy, ...). */
static __always_inline void wayland_listen(Call *call) {
    Interface interface = {};

    read_interface(call, call->argument[0], &interface);
    if (IS_INTERFACE(interface, "wp_presentation_feedback"))
        emit_message(call, MESSAGE_LISTEN, call->argument[0]);
}

/*
 * An event on its way to a listener. `values` points to the addresses of the listener's arguments:
 * its own data, the proxy, and then those of the event.
 */
typedef struct Delivery {
    __u64 function, values, proxy;
    __u32 value_count;
} Delivery;

#define VALUES_BEFORE_EVENT 2

/* A listener may have one function for several events, so the arguments are counted too. */
static __always_inline bool is_event(const Call *call, const Delivery *delivery, __u32 opcode,
                                     __u32 argument_count) {
    return delivery->value_count == VALUES_BEFORE_EVENT + argument_count &&
           word_at(call, word_at(call, delivery->proxy, PROXY_LISTENER), opcode) ==
               delivery->function;
}

static __always_inline __u64 event_argument(const Call *call, const Delivery *delivery, int index) {
    return number_at(word_at(call, delivery->values, VALUES_BEFORE_EVENT + index));
}

/* The event is presented(seconds_high, seconds_low, nanoseconds, refresh, high, low, flags). */
static __always_inline void wayland_presented(Call *call, const Delivery *delivery) {
    __u64 seconds = event_argument(call, delivery, 0) << 32 | event_argument(call, delivery, 1);

    call->event.end = seconds * 1000000000 + event_argument(call, delivery, 2);
    call->event.mode = (__s32)event_argument(call, delivery, 6);
    emit_message(call, MESSAGE_PRESENTED, delivery->proxy);
}

/* The event is key(serial, time, key, state), and its third argument is never read. */
static __always_inline void wayland_key(Call *call, const Delivery *delivery) {
    if (event_argument(call, delivery, 3) == KEY_STATE_PRESSED)
        emit_message(call, MESSAGE_PRESS, event_argument(call, delivery, 1));
}

/*
 * Handles a call of ffi_call(description, function, result, values). The probe is on the `call`
 * instruction, so on i386 there is no return address on the stack yet.
 */
static __always_inline void wayland_event(Call *call) {
    Delivery delivery = {call->argument[1], call->argument[3]};
    __u64 description = call->argument[0];
    Interface interface = {};

    if (call->cookie.is_32bit) {
        delivery = (Delivery){call->argument[0], call->argument[2]};
        description = word_at(call, call->stack, 0);
    }
    delivery.value_count = number_at(description + sizeof(__u32));
    delivery.proxy = word_at(call, word_at(call, delivery.values, 1), 0);
    read_interface(call, delivery.proxy, &interface);

    if (IS_INTERFACE(interface, "wp_presentation_feedback")) {
        if (is_event(call, &delivery, FEEDBACK_PRESENTED, 7))
            wayland_presented(call, &delivery);
        else if (is_event(call, &delivery, FEEDBACK_DISCARDED, 0))
            emit_message(call, MESSAGE_DISCARDED, delivery.proxy);
    } else if (IS_INTERFACE(interface, "wp_presentation") &&
               is_event(call, &delivery, PRESENTATION_CLOCK_ID, 1)) {
        call->event.mode = (__s32)event_argument(call, &delivery, 0);
        emit_message(call, MESSAGE_CLOCK, 0);
    } else if (call->slot->input_latency && IS_INTERFACE(interface, "wl_keyboard") &&
               is_event(call, &delivery, KEYBOARD_KEY, 4)) {
        wayland_key(call, &delivery);
    }
}
