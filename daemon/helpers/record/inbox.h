/* SPDX-License-Identifier: MIT */
/* Moves events out of the kernel's small ring on a thread of its own, so that the ring does not
 * overflow while the recorder waits for the disk. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "include/event.h"

typedef struct Batch {
    Event *events;
    size_t count;
} Batch;

/* How many places of a batch it takes. */
static inline size_t event_cells(const Event *event) {
    if (event->role >= ROLE_CALL && event->role <= ROLE_DATA)
        return (((const CallHead *)event)->size + sizeof(Event) - 1) / sizeof(Event);
    return event->role == ROLE_NAME ? sizeof(NameEvent) / sizeof(Event) : 1;
}

typedef struct Inbox {
    int ready; /* an eventfd: there is enough to be worth taking before its time */

    int epoll;
    struct ring_buffer *ring;
    pthread_mutex_t mutex;
    Batch filling, taken;
} Inbox;

/* Opening takes the bpf() system call, which the sandbox denies; the thread must start within it.
 */
int inbox_open(Inbox *inbox, int ring);
int inbox_start(Inbox *inbox);

/* The events so far, which are good until the next call. If the batch is full, more are waiting. */
Batch inbox_take(Inbox *inbox, bool *full);
