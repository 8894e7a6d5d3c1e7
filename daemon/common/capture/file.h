/* SPDX-License-Identifier: MIT */
/* Creating and finishing a capture's file. gfxmond itself never calls this. */
#pragma once

#include <sqlite3.h>

#include "daemon/common/capture-info.h"

DEFINE_CLEANUP(sqlite3 *, sqlite3_close)
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)

typedef struct CaptureFile {
    char path[PATH_MAX];
    sqlite3 *db;
    int lock; /* an flock() on the file, by which readers know that it is being recorded */
} CaptureFile;

#define CAPTURE_FILE_INIT \
    { .lock = -1 }

/* Creates the capture in @directory. Readers never see it half made. */
int capture_file_create(CaptureFile *file, const char *directory, const CaptureInfo *info,
                        Reason *why);

/* Creates a capture at @path that nobody reads yet, and leaves a transaction open. It has no
 * journal, so it is of use only once that is committed. */
int capture_file_draft(CaptureFile *file, const char *path, const CaptureInfo *info, Reason *why);

/* These set a row of the info table, and return an SQLite result. Empty text is stored as NULL. */
int capture_file_set_text(CaptureFile *file, const char *key, const char *value);
int capture_file_set_number(CaptureFile *file, const char *key, int64_t value);

/* Says why the last call on the database failed. */
int capture_file_error(const CaptureFile *file, Reason *why);

/* Folds the write-ahead log into @db, so that its file stands alone. Returns an SQLite result. */
int capture_file_consolidate(sqlite3 *db);

/* Rolls back what was not committed, and leaves a file that stands alone. */
void capture_file_close(CaptureFile *file);

/* Whether the file at @path begins as a capture does, even if it is damaged or of a later format.
 */
bool capture_file_is_one(const char *path);

bool capture_file_is_pinned(const char *path);

/* Whether its owner has pinned or named it, so that gfxmon must not delete it on its own. */
bool capture_file_is_wanted(const char *path);

/* Deletes the capture at @path with the files beside it. */
int capture_file_delete(const char *path);
