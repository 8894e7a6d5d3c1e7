/* SPDX-License-Identifier: MIT */
/* Adds rows to a capture, in a transaction that lasts until the next commit. After the first error
 * it writes nothing more, and the commit reports that error. */
#pragma once

#include "daemon/common/capture-file.h"

typedef enum Table {
    TABLE_SURFACES,
    TABLE_SURFACE_STATES,
    TABLE_FRAMES,
    TABLE_GAPS,
    TABLE_USAGE,
    TABLE_COUNT,
} Table;

typedef struct Writer {
    CaptureFile file;
    sqlite3_stmt *inserts[TABLE_COUNT];
    Reason failure;
} Writer;

/* Close it even if this fails. */
int writer_open(Writer *writer, const char *directory, const CaptureInfo *info);
void writer_close(Writer *writer);
int writer_commit(Writer *writer);

/* A size, a count of lost events or an amount of memory that is 0, and a mode that is NULL, are not
 * known. */
void writer_add_surface(Writer *writer, int64_t surface, Api api);
void writer_add_surface_state(Writer *writer, int64_t surface, int64_t time_ns, int64_t width,
                              int64_t height, const char *mode);
void writer_add_frame(Writer *writer, int64_t surface, int64_t time_ns, int64_t tid);
void writer_add_gap(Writer *writer, int64_t start_ns, int64_t end_ns, const char *kind,
                    int64_t lost);
void writer_add_usage(Writer *writer, int64_t time_ns, int64_t cpu_ns, int64_t rss_bytes);

void writer_set_text(Writer *writer, const char *key, const char *value);
void writer_set_number(Writer *writer, const char *key, int64_t value);
