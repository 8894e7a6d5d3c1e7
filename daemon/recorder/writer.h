/* SPDX-License-Identifier: MIT */
/* Adds rows to a capture, in a transaction that lasts until the next commit. After the first error
 * it writes nothing more, and the commit reports that error. */
#pragma once

#include "daemon/common/capture-file.h"
#include "include/rows.h"

typedef struct Writer {
    CaptureFile file;
    sqlite3_stmt *inserts[TABLE_COUNT];
    uint64_t rows;
    Reason notes[CAPTURE_NOTES_MAX]; /* that it has written */
    Reason failure;
} Writer;

/* Close it even if this fails. */
int writer_open(Writer *writer, const char *directory, const CaptureInfo *info);
void writer_close(Writer *writer);
int writer_commit(Writer *writer);

/* The statements in writer.c say which value stands for "not known". An empty text always does. */
void writer_add(Writer *writer, const Row *row);

/* Why the capture lacks something. The daemon logs that too. */
void writer_add_note(Writer *writer, const Reason *why);

void writer_forget_vulkan_calls(Writer *writer);

void writer_set_text(Writer *writer, const char *key, const char *value);
void writer_set_number(Writer *writer, const char *key, int64_t value);
