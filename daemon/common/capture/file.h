/* SPDX-License-Identifier: MIT */
/* The life of a capture's file: it is drafted under a name that nobody reads, published with a
 * write-ahead log for recording, and consolidated into a single file at the end. gfxmond itself
 * never calls this code. */
#pragma once

#include <sqlite3.h>

#include "daemon/common/capture-info.h"

DEFINE_CLEANUP(sqlite3 *, sqlite3_close)
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)
DEFINE_CLEANUP(char *, sqlite3_free)

/* A copy that is about to replace its capture has the capture's name and this. */
#define CAPTURE_REVISION_SUFFIX "-revision"

/* SQLite's files begin with this header. Its numbers are big-endian. */
typedef struct FileHeader {
    char magic[16];
    uint16_t page_size;
    uint8_t write_version; /* 2 if the file has a write-ahead log */
    uint32_t unused, commits, page_count, more_unused[9], application_id;
} FileHeader;

typedef struct CaptureFile {
    char path[PATH_MAX];
    sqlite3 *db;
    int lock; /* holds an flock(), which tells readers that the file is being recorded */
} CaptureFile;

/* Creates an empty capture at @path, which nobody reads yet, and leaves a transaction open. A draft
 * has no journal, so it is usable only after its commit. Close the file even if this fails. */
int capture_file_draft(CaptureFile *file, const char *path, Reason *why);

/* Opens the copy of a capture at file->path in the same way as a draft. */
int capture_file_open_copy(CaptureFile *file, Reason *why);

/* A capture may come from anyone, so this keeps the views, triggers and functions in it from
 * running. */
void capture_file_distrust(sqlite3 *db);

/* Commits a draft and moves it to @path, where others may read it while more is written. The
 * database is opened anew, so all statements have to be finalized first. */
int capture_file_publish(CaptureFile *file, const char *path, Reason *why);

/* Sets @why to the reason that the last call on the database failed. */
int capture_file_error(const CaptureFile *file, Reason *why);

/* Merges the write-ahead log into the file, which then stands alone. Returns an SQLite result. */
int capture_file_consolidate(sqlite3 *db);

/* Rolls back what was not committed and consolidates the file. Returns false if that failed. */
bool capture_file_finish(CaptureFile *file);

void capture_file_close(CaptureFile *file);

/* The header is all zeros if the file is too short to have one. */
FileHeader capture_file_read_header(int fd);

/* Returns whether the file at @path begins like a capture, even a damaged one or a later format. */
bool capture_file_is_one(const char *path);

/* Returns whether there is a file whose name is @path followed by @suffix. */
bool capture_file_has_companion(const char *path, const char *suffix);

bool capture_file_is_pinned(const char *path);

/* Returns whether the owner has pinned or named the capture, so that gfxmon must not delete it
 * unasked. */
bool capture_file_is_wanted(const char *path);

/* Deletes the capture at @path and the files that belong to it. */
int capture_file_delete(const char *path);
