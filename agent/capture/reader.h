/* SPDX-License-Identifier: MIT */
/* Reading a capture's rows, for capture.c and its parts. After the first problem nothing is read.
 */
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
    void *data; /* for capture_query() */
    Progress *progress;
    size_t frame_count;
    bool is_done;    /* a handler wants no more rows */
    Secrets secrets; /* what its texts must not have; none unless they are for sharing */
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

/* One query by itself, for what is too large to keep in a Capture. */
int capture_query(const char *path, const char *sql, RowHandler *handler, void *data, Reason *why);

/* The same within the part of the capture that @head is of. */
int capture_query_part(const CaptureHead *head, const char *sql, RowHandler *handler, void *data,
                       Reason *why);

/* A column of the row. NULL is 0, or empty. The text is not escaped. */
int64_t reader_number(Reader *reader, int column);
const char *reader_raw_text(const Reader *reader, int column);

/* Escaped, and without the reader's secrets. Whatever may reach an output is read with these. The
 * copies are for the caller to free, or NULL, and the first is cut to the length of a name. */
void reader_text(Reader *reader, int column, char *out, size_t size);
#define READER_TEXT(out, reader, column) reader_text(reader, column, out, sizeof(out))
char *reader_copy_text(Reader *reader, int column);
char *reader_copy_whole_text(Reader *reader, int column);

/* From now on the texts of the capture at @path are fit for sharing. */
void reader_hide_names(Reader *reader, const char *path);

/* Takes out of the capture that was read what no text gives away by itself: the names of other
 * programs. It also goes over the capture's label, which is not among the rows. */
void reader_hide_other_programs(Reader *reader);

/* Gives @memory, and notes the problem if that is NULL. */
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

/* After the surfaces and the compute tables. */
void minutes_read(Reader *reader);

/* Works out head.part, once the rest of the head is read. part.c */
int part_find(Reader *reader, const Part *part, Reason *why);

/* From now on the tables have only what lies in @span. */
void part_cut(Reader *reader, Span span);
