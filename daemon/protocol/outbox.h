/* SPDX-License-Identifier: MIT */
/* How the unwinder and the GPU helper send rows to the recorder. A packet holds whole rows. A row
 * is one byte for its table and then its cells in the order of the columns: eight bytes for a
 * number, and a text with its NUL. */
#pragma once

#include "daemon/common/reason.h"
#include "include/rows.h"

#define ROW_PACKET_BYTES 32768

/* An Outbox collects rows until its packet is full or it is flushed. */
typedef struct Outbox {
    int socket;
    size_t used;
    char packet[ROW_PACKET_BYTES];
} Outbox;

/* The row's texts are escaped, and cut to ROW_TEXT_SIZE. */
void outbox_add(Outbox *outbox, const Row *row);

/* A note says why the capture lacks something. The daemon logs it too. */
void outbox_add_note(Outbox *outbox, const Reason *why);

void outbox_flush(Outbox *outbox);

/* Reads the row at @at in a packet that ends at @end. The row's texts point into the packet.
 * Returns where the next row begins, or NULL if this one is malformed or @sender may not send it.
 */
const char *row_decode(Row *row, Sender sender, const char *at, const char *end);
