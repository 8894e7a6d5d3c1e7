/* SPDX-License-Identifier: MIT */
#include "daemon/protocol/outbox.h"

#include <string.h>
#include <sys/socket.h>

#include "daemon/common/text.h"

#define ROW_BYTES_MAX \
    (sizeof(RowHead) + ROW_NUMBERS_MAX * sizeof(int64_t) + ROW_TEXTS_MAX * ROW_TEXT_SIZE)

/* A recorder that is gone has said why. */
void outbox_flush(Outbox *outbox) {
    if (outbox->used)
        send(outbox->socket, outbox->packet, TAKE_AS(outbox->used, 0), MSG_NOSIGNAL);
}

void outbox_add(Outbox *outbox, const Row *row) {
    RowHead head = {row->table, ROW_NUMBERS_MAX, ROW_TEXTS_MAX};

    if (outbox->used + ROW_BYTES_MAX > sizeof(outbox->packet))
        outbox_flush(outbox);
    while (head.numbers && !row->numbers[head.numbers - 1])
        head.numbers--;
    while (head.texts && !row->texts[head.texts - 1])
        head.texts--;

    char *at = mempcpy(outbox->packet + outbox->used, &head, sizeof(head));
    at = mempcpy(at, row->numbers, head.numbers * sizeof(int64_t));
    FOREACH_ARRAY (text, row->texts, head.texts) {
        text_escape(at, ROW_TEXT_SIZE, *text ?: "");
        at += strlen(at) + 1;
    }
    outbox->used = at - outbox->packet;
}

void outbox_add_note(Outbox *outbox, const Reason *why) {
    outbox_add(outbox, &(Row){TABLE_NOTES, .texts = {reason_info(why->code)->name, why->message}});
}
