/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/intake.h"

#include <poll.h>
#include <sys/socket.h>

#include "daemon/common/clock.h"
#include "daemon/protocol/outbox.h"

#define FINISH_NS (10 * NS_PER_S)

void intake_event(Timeline *timeline, Annotations *annotations, Tracer *tracer,
                  const Event *event) {
    if (event->role == ROLE_NAME) {
        annotations_learn_name(annotations, (const NameEvent *)event);
        return;
    }
    timeline_add_event(timeline, event);
    if (event->role == ROLE_MARKER)
        annotations_take(annotations, event);
    else if (event->role == ROLE_GPU_REPORT)
        layer_times_take(timeline, event);
    else if (event->role >= ROLE_CALL && event->role <= ROLE_DRAWS &&
             !tracer_take(tracer, (const CallHead *)event, timeline->lost))
        timeline_lose_event(timeline, (int64_t)event->time);
}

bool intake_take(int socket, Sender sender, Writer *writer) {
    char packet[ROW_PACKET_BYTES];
    ssize_t size = recv(socket, packet, sizeof(packet), 0);
    Row row;

    for (const char *at = packet; at < packet + MAX(size, 0); writer_add(writer, &row))
        if (!(at = row_decode(&row, sender, at, packet + size)))
            return false;
    return size > 0;
}

void intake_finish(int socket, Writer *writer) {
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + FINISH_NS, left_ns;

    while ((left_ns = end_ns - clock_ns(CLOCK_MONOTONIC)) > 0 &&
           poll(&(struct pollfd){socket, POLLIN}, 1, (int)(left_ns / NS_PER_MS)) > 0 &&
           intake_take(socket, SENDER_UNWINDER, writer))
        continue;
}
