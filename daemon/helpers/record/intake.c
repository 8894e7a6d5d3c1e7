/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/intake.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "daemon/common/clock.h"

#define FINISH_NS (10 * NS_PER_S)

/* Gives what follows the row, or NULL. */
static const char *parse_row(const char *at, const char *end, Row *row) {
    RowHead head;

    if (end - at < (ssize_t)sizeof(head))
        return NULL;
    memcpy(&head, at, sizeof(head));
    at += sizeof(head);

    size_t bytes = head.numbers * sizeof(int64_t);
    if (head.table < TABLE_THREADS || head.table >= TABLE_COUNT || head.numbers > ROW_NUMBERS_MAX ||
        head.texts > ROW_TEXTS_MAX || (size_t)(end - at) < bytes)
        return NULL;

    *row = (Row){head.table};
    memcpy(row->numbers, at, bytes);
    at += bytes;
    FOREACH_ARRAY (text, row->texts, head.texts) {
        *text = at;
        if (!(at = memchr(at, '\0', MIN(end - at, ROW_TEXT_SIZE))))
            return NULL;
        at++;
    }
    return at;
}

bool intake_take(int socket, Writer *writer) {
    char packet[ROW_PACKET_BYTES];
    ssize_t size = recv(socket, packet, sizeof(packet), 0);
    Row row;

    for (const char *at = packet; at < packet + MAX(size, 0); writer_add(writer, &row))
        if (!(at = parse_row(at, packet + size, &row)))
            return false;
    return size > 0;
}

void intake_finish(int socket, Writer *writer) {
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + FINISH_NS, left_ns;

    while ((left_ns = end_ns - clock_ns(CLOCK_MONOTONIC)) > 0 &&
           poll(&(struct pollfd){socket, POLLIN}, 1, (int)(left_ns / NS_PER_MS)) > 0 &&
           intake_take(socket, writer))
        continue;
}
