/* SPDX-License-Identifier: MIT */
/* Rows on their way to the recorder. */
#pragma once

#include <stddef.h>

#include "daemon/common/reason.h"
#include "include/rows.h"

typedef struct Outbox {
    int socket;
    size_t used;
    char packet[ROW_PACKET_BYTES];
} Outbox;

/* It escapes the texts, and cuts them short. */
void outbox_add(Outbox *outbox, const Row *row);

/* Why the capture lacks something. The daemon logs that too. */
void outbox_add_note(Outbox *outbox, const Reason *why);

void outbox_flush(Outbox *outbox);
