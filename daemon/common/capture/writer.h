/* SPDX-License-Identifier: MIT */
/* Adds rows to a capture, in a transaction that lasts until the next commit. After the first error
 * it writes nothing more, and the commit reports that error. */
#pragma once

#include "daemon/common/capture/file.h"
#include "include/rows.h"

#define PREPARED_MAX 64

typedef struct Prepared {
    const char *sql;
    sqlite3_stmt *statement;
} Prepared;

typedef struct Insert {
    sqlite3_stmt *statement;
    int values, numbers; /* which come first */
} Insert;

typedef struct Writer {
    CaptureFile file;
    Insert inserts[TABLE_COUNT];
    Prepared prepared[PREPARED_MAX];
    uint64_t rows;
    Reason notes[CAPTURE_NOTES_MAX]; /* that it has written */
    Reason failure;

    /* It is shown each row, if it is set, and fails only for lack of memory. */
    int (*observer)(void *data, const Row *row);
    void *observer_data;
} Writer;

/* Close it even if this fails. */
int writer_open(Writer *writer, const char *directory, const CaptureInfo *info);
void writer_close(Writer *writer);
int writer_commit(Writer *writer);

/* The statements in writer.c say which value stands for "not known". An empty text always does. */
void writer_add(Writer *writer, const Row *row);

/* Why the capture lacks something. The daemon logs that too. */
void writer_add_note(Writer *writer, const Reason *why);

/* The statement for a constant text, which is the writer's; or NULL once the writer has failed. */
sqlite3_stmt *writer_prepare(Writer *writer, const char *sql);

/* These take that NULL. The first gives whether there is another row, and resets the statement if
 * not. The second runs it once, and gives its first number or 0. */
bool writer_step(Writer *writer, sqlite3_stmt *statement);
int64_t writer_run(Writer *writer, sqlite3_stmt *statement);

/* Of the pages that are in use. */
uint64_t writer_count_bytes(Writer *writer);

void writer_forget_vulkan_calls(Writer *writer);

void writer_set_text(Writer *writer, const char *key, const char *value);
void writer_set_number(Writer *writer, const char *key, int64_t value);
