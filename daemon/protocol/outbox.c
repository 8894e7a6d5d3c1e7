/* SPDX-License-Identifier: MIT */
#include "daemon/protocol/outbox.h"

#include <string.h>
#include <sys/socket.h>

#include "daemon/common/text.h"
#include "include/capture-format.h"

#define ROW_BYTES_MAX (1 + ROW_COLUMNS_MAX * ROW_TEXT_SIZE)

/* The list is kept here, because the helpers that send rows do not link SQLite. */
const TableInfo table_infos[] = {
#define UNPACK(...) __VA_ARGS__
#define TABLE(name, options, ...) {#name, {__VA_ARGS__}, UNPACK options},
#define COLUMN(name, type, ...) {#name, TYPE_##type, "" __VA_ARGS__},
#include "include/capture-schema.h"
};

static bool is_text(const TableColumn *column) {
    return column->type >= TYPE_TEXT;
}

/* A send fails only if the recorder has ended, and the recorder reports that itself. */
void outbox_flush(Outbox *outbox) {
    if (outbox->used)
        send(outbox->socket, outbox->packet, TAKE_AS(outbox->used, 0), MSG_NOSIGNAL);
}

void outbox_add(Outbox *outbox, const Row *row) {
    const Cell *cell = row->cells;

    if (outbox->used + ROW_BYTES_MAX > sizeof(outbox->packet))
        outbox_flush(outbox);

    char *at = outbox->packet + outbox->used;
    *at++ = (char)row->table;
    FOREACH_COLUMN (column, &table_infos[row->table]) {
        if (is_text(column))
            text_escape(at, ROW_TEXT_SIZE, cell->text ?: "");
        else
            memcpy(at, cell, sizeof(*cell));
        at += is_text(column) ? strlen(at) + 1 : sizeof(*cell);
        cell++;
    }
    outbox->used = at - outbox->packet;
}

void outbox_add_note(Outbox *outbox, const Reason *why) {
    outbox_add(outbox, ROW(notes, .code = reason_info(why->code)->name, .message = why->message));
}

const char *row_decode(Row *row, Sender sender, const char *at, const char *end) {
    Cell *cell = row->cells;

    *row = (Row){at < end ? (uint8_t)*at++ : TABLE_COUNT};
    if (row->table >= TABLE_COUNT || !(table_infos[row->table].senders & sender))
        return NULL;

    FOREACH_COLUMN (column, &table_infos[row->table]) {
        size_t left = end - at;
        size_t size = is_text(column) ? strnlen(at, left) + 1 : sizeof(*cell);

        if (size > MIN(left, ROW_TEXT_SIZE))
            return NULL;
        if (is_text(column))
            cell->text = at;
        else
            memcpy(cell, at, size);
        at += size;
        cell++;
    }
    return at;
}
