/* SPDX-License-Identifier: MIT */
/* The table `summary` caches answers that would take a pass over a large table. Each row has a
 * stamp: a hash of its key and value, the version of gfxmon, the file's inode, and the number of
 * commits that SQLite has counted in the file's header. A row is therefore ignored if it is damaged
 * or from another version, if the file is a copy, or if anyone has changed the file since. */
#pragma once

#include "daemon/common/capture/writer.h"

/* The number of rows in the table `frames`. */
#define SUMMARY_FRAME_ROWS "frame_rows"

/* Returns the file's part of the stamp, as it will be after @commits more. */
uint64_t stored_summary_file_state(int fd, uint32_t commits);

/* Stores the summary of a finished capture that stands alone, unless the capture is small. Rows
 * may have been deleted anywhere from one that @is_foreign, which this writer has not made. */
void stored_summary_write(Writer *writer, bool is_foreign);

/* Returns the number that is stored under @key, or -1 if there is none that can be believed. */
int64_t stored_summary_find(sqlite3 *db, uint64_t file_state, const char *key);
