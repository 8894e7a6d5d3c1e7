/* SPDX-License-Identifier: MIT */
/*
 * Decides which annotations are passed to the marker function: none while it has no probe, no tasks
 * or values while the program has paused collection, and only so many details a second.
 */
#pragma once

#include "daemon/shims/itt/registry.h"
#include "daemon/shims/marker.h"

/* An annotation that is to be sent. A time of 0 stands for now. */
typedef struct Message {
    AnnotationKind kind;
    const Name *domain, *name;
    uint64_t value;
    int64_t start_ns, end_ns;
    unsigned depth;
} Message;

void sender_send(const Message *message);
void sender_send_value(Gauge *gauge, double value, int64_t time_ns);

/* This is a macro so that, without a probe, the message is not even built. */
#define SEND(...) (marker_is_ready() ? sender_send(&(Message){__VA_ARGS__}) : (void)0)

void sender_name_thread(const char *text);
void sender_pause(void);
void sender_resume(void);

/* Pauses collection for good. */
void sender_detach(void);
