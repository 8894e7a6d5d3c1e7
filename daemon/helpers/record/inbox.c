/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/inbox.h"

#include <bpf/libbpf.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "daemon/common/macros.h"

/* Each of the two batches takes 6 MB, but only the pages that a burst has touched are resident. */
#define BATCH_EVENTS 131072
#define BATCH_BYTES (BATCH_EVENTS * sizeof(Event) + sizeof(DataEvent))

static int on_event(void *data, void *record, size_t size) {
    Batch *batch = data;
    Event *event = &batch->events[batch->count];

    *event = (Event){};
    memcpy(event, record, MIN(size, sizeof(DataEvent)));
    batch->count += event_cells(event);

    /* Returning an error ends libbpf's loop, with this record consumed. */
    return batch->count >= BATCH_EVENTS ? -ENOBUFS : 0;
}

static size_t drain_locked(Inbox *inbox) {
    if (inbox->filling.count < BATCH_EVENTS)
        ring_buffer__consume(inbox->ring);
    return inbox->filling.count;
}

static void drain_and_tell_locked(Inbox *inbox) {
    if (drain_locked(inbox))
        eventfd_write(inbox->ready, 1);
}

static void *drain_thread(void *data) {
    Inbox *inbox = data;

    for (;;) {
        epoll_wait(inbox->epoll, &(struct epoll_event){}, 1, -1);
        LOCK_SCOPE(&inbox->mutex);
        drain_and_tell_locked(inbox);
    }
    return NULL;
}

int inbox_open(Inbox *inbox, int ring) {
    *inbox = (Inbox){
        .ready = eventfd(0, EFD_NONBLOCK),
        .epoll = epoll_create1(0),
        .ring = ring_buffer__new(ring, on_event, &inbox->filling, NULL),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .filling.events = malloc(BATCH_BYTES),
        .taken.events = malloc(BATCH_BYTES),
    };

    /* The poll is edge-triggered. The ring is "readable" as soon as it holds one event, but the
     * probes signal only when it is filling up, or has an event that cannot wait. */
    if (inbox->ready < 0 || !inbox->ring || !inbox->filling.events || !inbox->taken.events ||
        epoll_ctl(inbox->epoll, EPOLL_CTL_ADD, ring, &(struct epoll_event){EPOLLIN | EPOLLET}) < 0)
        return -errno;
    return 0;
}

int inbox_start(Inbox *inbox) {
    pthread_t thread;

    return -pthread_create(&thread, NULL, drain_thread, inbox);
}

Batch inbox_take(Inbox *inbox, bool *full) {
    Event *spare = inbox->taken.events;

    LOCK_SCOPE(&inbox->mutex);
    eventfd_read(inbox->ready, &(eventfd_t){0});
    *full = drain_locked(inbox) >= BATCH_EVENTS;
    inbox->taken = TAKE_AS(inbox->filling, (Batch){spare});

    /* After a full batch, the ring may be too full to ever signal again, so it is drained at
     * once. */
    if (*full)
        drain_and_tell_locked(inbox);
    return inbox->taken;
}
