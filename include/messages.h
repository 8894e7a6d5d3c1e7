/* SPDX-License-Identifier: MIT */
/*
 * What the probes in libwayland-client and Xlib tell the recorder. Each Event with ROLE_MESSAGE
 * stands for one message between the program and its display server, and its `kind` is one of
 * these. No message says which key was pressed.
 */
#pragma once

typedef enum MessageKind {
    /* Event.handle tells the program's wl_surfaces apart. */
    MESSAGE_ATTACH, /* the next commit brings a buffer */
    MESSAGE_COMMIT,
    MESSAGE_DESTROY,
    MESSAGE_FEEDBACK, /* feedback is requested for the next commit */

    /* Event.handle is the address of a wp_presentation_feedback. */
    MESSAGE_LISTEN,    /* it gets its listener, which first shows what a request has returned */
    MESSAGE_PRESENTED, /* Event.end is the compositor's time, and Event.mode has its flags */
    MESSAGE_DISCARDED,

    MESSAGE_CLOCK, /* Event.mode is the clockid_t of the compositor's times */

    /*
     * Event.value is the server's 32-bit time in milliseconds. These come only while
     * Slot.input_latency is set. X11's core events do not mark a repeat, so the recorder has to.
     */
    MESSAGE_PRESS,
    MESSAGE_PRESS_OR_REPEAT,
    MESSAGE_RELEASE,
} MessageKind;
