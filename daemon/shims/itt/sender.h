/* SPDX-License-Identifier: MIT */
/* Which marks go to the daemon: none while there is no probe, no details while the program has
 * paused, and only so many a second. */
#pragma once

#include "daemon/shims/itt/registry.h"
#include "daemon/shims/marker.h"

/* A time of 0 is now. */
typedef struct Message {
    AnnotationKind kind;
    const Name *domain, *name;
    uint64_t value;
    int64_t start_ns, end_ns;
    unsigned depth;
} Message;

void sender_send(const Message *message);
void sender_send_value(Gauge *gauge, double value, int64_t time_ns);

/* So that a message is not even made. */
#define SEND(...) (marker_is_ready() ? sender_send(&(Message){__VA_ARGS__}) : (void)0)

void sender_name_thread(const char *text);
void sender_pause(void);
void sender_resume(void);

/* Pauses for good. */
void sender_detach(void);
