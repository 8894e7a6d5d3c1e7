/* SPDX-License-Identifier: MIT */
/* The one writer of captures, which the recorder and import both use. It adds rows in a transaction
 * that lasts until the next commit. After its first error it writes nothing more and the commit
 * reports that error, so callers need not check each row. */
#pragma once

#include "daemon/common/capture/file.h"
#include "include/rows.h"

#define PREPARED_MAX 64

typedef struct Prepared {
    const char *sql;
    sqlite3_stmt *statement;
} Prepared;

typedef struct Writer {
    CaptureFile file;
    sqlite3_stmt *inserts[TABLE_COUNT]; /* each is prepared for its table's first row */
    Prepared prepared[PREPARED_MAX];
    uint64_t rows;                   /* how many have been added */
    Reason notes[CAPTURE_NOTES_MAX]; /* copies of the notes that have been added */
    Reason failure;

    /* The observer, if there is one, sees each row. It may fail only for lack of memory. */
    int (*observer)(void *data, const Row *row);
    void *observer_data;
} Writer;

/* Creates a capture in @directory, which others may read while it is written. They never see it
 * half made. Close the writer even if this fails. */
int writer_open(Writer *writer, const char *directory, const CaptureInfo *info);

/* Creates a capture at @path that nobody reads until the writer is closed. That is faster. */
int writer_open_draft(Writer *writer, const char *path, const CaptureInfo *info);

/* These revise the copy of a finished capture that the caller has put into writer->file, in place
 * of opening and closing the writer. The second commits, and leaves only the file's lock open. */
void writer_open_copy(Writer *writer);
int writer_finish_copy(Writer *writer);

/* Empties a table, and gives it the columns that it may lack. */
void writer_renew_table(Writer *writer, Table table);

int writer_commit(Writer *writer);
void writer_close(Writer *writer);

void writer_add(Writer *writer, const Row *row);

/* A note says why the capture lacks something. The daemon logs a recorder's notes too. */
void writer_add_note(Writer *writer, const Reason *why);
#define WRITER_NOTE(writer, code, ...)             \
    ({                                             \
        Reason note;                               \
        reason_write(&note, code, 0, __VA_ARGS__); \
        writer_add_note(writer, &note);            \
    })

/* These set a key of the table `info`. An empty text is stored as NULL. */
void writer_set_text(Writer *writer, const char *key, const char *text);
void writer_set_number(Writer *writer, const char *key, int64_t number);

/* Runs SQL that is needed only once. */
int writer_execute(Writer *writer, const char *sql);

/* Returns the statement for a string constant, with @first as its first parameter if it has one.
 * The writer keeps it until it is closed. Once the writer has failed this returns NULL, which the
 * next two functions accept. */
sqlite3_stmt *writer_prepare(Writer *writer, const char *sql, int64_t first);

/* Returns whether @statement has another row, and resets it if not. */
bool writer_step(Writer *writer, sqlite3_stmt *statement);

/* Runs @statement once, and returns the first number of its first row, or 0. */
int64_t writer_run(Writer *writer, sqlite3_stmt *statement);

/* Returns the size of the pages that are in use. */
uint64_t writer_count_bytes(Writer *writer);
