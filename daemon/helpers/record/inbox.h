/* SPDX-License-Identifier: MIT */
/* The inbox moves events out of the small BPF ring on a thread of its own, so that the ring does
 * not overflow while the recorder waits for the disk. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "include/event.h"

typedef struct Batch {
    Event *events;
    size_t count;
} Batch;

/* Returns how many elements of a batch the event takes up. */
static inline size_t event_cells(const Event *event) {
    if (event->role >= ROLE_CALL && event->role <= ROLE_DATA)
        return (((const CallHead *)event)->size + sizeof(Event) - 1) / sizeof(Event);
    return event->role == ROLE_NAME ? sizeof(NameEvent) / sizeof(Event) : 1;
}

typedef struct Inbox {
    int ready; /* an eventfd that signals when events should be taken early */

    int epoll;
    struct ring_buffer *ring;
    pthread_mutex_t mutex;
    Batch filling, taken;
} Inbox;

/* inbox_open() needs the bpf() system call, so it runs before the sandbox is entered. inbox_start()
 * runs afterwards, so that its thread is sandboxed too. */
int inbox_open(Inbox *inbox, int ring);
int inbox_start(Inbox *inbox);

/* Returns the events so far, which stay valid until the next call. If the batch is @full, more are
 * waiting. */
Batch inbox_take(Inbox *inbox, bool *full);
