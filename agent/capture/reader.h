/* SPDX-License-Identifier: MIT */
/* A Reader runs queries on one capture and checks what they return. It remembers the first problem
 * and reads nothing after that, so its users check for failure only once, at the end. */
#pragma once

#include <sqlite3.h>

#include "agent/base/redact.h"
#include "agent/capture/capture.h"
#include "daemon/common/text.h"
#include "include/rows.h"

typedef struct Reader {
    sqlite3 *db;
    int64_t format;
    uint64_t file_state;            /* for the stored summary */
    char *definitions[TABLE_COUNT]; /* of the tables that reader_redefine() has replaced */
    sqlite3_stmt *row;
    const char *problem;
    Capture *capture;
    void *data; /* belongs to the handler of the running query */
    Progress *progress;
    size_t frame_count;
    bool is_done;    /* set by a handler that wants no more rows */
    Secrets secrets; /* what to redact from texts; empty unless they are to be shared */
} Reader;

void reader_clear(Reader *reader);

typedef void RowHandler(Reader *reader);
void reader_query(Reader *reader, const char *sql, RowHandler *handler);

typedef struct Query {
    const char *sql;
    RowHandler *handler;
} Query;

/* These return the two numbers, or the one, in the query's last row. Without a row they are 0. */
Span reader_query_span(Reader *reader, const char *sql);
static inline int64_t reader_query_number(Reader *reader, const char *sql) {
    return reader_query_span(reader, sql).start_ns;
}

/* Makes @table stand for the rows of @query from here on, through a temporary view. A %s in the
 * query is what the table stood for until then. The file is not touched. */
void reader_redefine(Reader *reader, Table table, const char *query);

/* Gives a capture of an earlier format the tables of the present one. */
void upgrade_tables(Reader *reader);

/* Runs a single query on a capture, for rows that are too many to keep in a Capture. */
int capture_query(const char *path, const char *sql, RowHandler *handler, void *data, Reason *why);

/* Does the same within the part of the capture that @head was read from. */
int capture_query_part(const CaptureHead *head, const char *sql, RowHandler *handler, void *data,
                       Reason *why);

/* These return a column of the current row, with NULL as 0 or empty. The text is not escaped. */
int64_t reader_number(Reader *reader, int column);
const char *reader_raw_text(const Reader *reader, int column);

/* These escape a text and redact the secrets from it. Any text that may reach an output must be
 * read with them. The caller frees a copy, which is NULL if memory ran out. reader_copy_text() cuts
 * the text to the length of a name. */
void reader_text(Reader *reader, int column, char *out, size_t size);
#define READER_TEXT(out, reader, column) reader_text(reader, column, out, sizeof(out))
char *reader_copy_text(Reader *reader, int column);
char *reader_copy_whole_text(Reader *reader, int column);

/* Makes the reader redact users' names and home directories from the capture at @path. */
void reader_hide_names(Reader *reader, const char *path);

/* Takes the names of other programs out of the table `series`, for all later queries. */
void readings_hide_names(Reader *reader);

/* Removes the names of other programs from the capture that was read, which redacting cannot
 * recognise. It also redacts the capture's label, which does not come from a row. */
void reader_hide_other_programs(Reader *reader);

/* Returns @memory, and records a problem if that is NULL. */
void *reader_check_memory(Reader *reader, void *memory);
#define READER_APPEND(reader, array, count) \
    ((typeof(array))reader_check_memory(reader, ARRAY_APPEND(array, count)))

/* Appends an element with these initialisers, which are evaluated only if there is room. */
#define READER_ADD(reader, array, count, ...)                           \
    (READER_APPEND(reader, array, count)                                \
         ? (void)((array)[(count)-1] = (typeof(*(array))){__VA_ARGS__}) \
         : (void)0)

void frames_read(Reader *reader, bool only_recent);
void evidence_read(Reader *reader);
void annotations_read(Reader *reader);
void computed_read(Reader *reader);
void gpu_use_read(Reader *reader);
void gpu_use_clear(GpuUse *use);
void readings_read(Reader *reader);

/* This one needs the gaps and the waits to have been read. */
void wait_samples_leave_out_gaps(Reader *reader);

/* This one needs the frames, the builds and the evidence to have been read. */
void translators_read(Reader *reader);

/* This one needs the surfaces and the compute tables to have been read. */
void minutes_read(Reader *reader);

/* Works out head.part from @part, once the rest of the head has been read. */
int part_find(Reader *reader, const Part *part, Reason *why);

/* Limits the tables to the rows within @span for all later queries. */
void part_cut(Reader *reader, Span span);
