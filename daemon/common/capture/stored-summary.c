/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/stored-summary.h"

#include <endian.h>
#include <sys/stat.h>

#include "daemon/common/hash.h"

/* Counting fewer frames takes less time than opening the file. */
#define FRAME_ROWS_MIN 10000

uint64_t stored_summary_file_state(int fd, uint32_t commits) {
    FileHeader header = capture_file_read_header(fd);
    struct stat st;
    const uint64_t parts[] = {fstat(fd, &st) == 0 ? st.st_ino : 0,
                              be32toh(header.commits) + commits};

    return hash_add(hash_add(HASH_START, parts, sizeof(parts)), GFXMON_VERSION,
                    sizeof(GFXMON_VERSION));
}

static int64_t stamp_of(uint64_t file_state, const char *key, int64_t value) {
    return (int64_t)hash_add(hash_add(file_state, key, strlen(key)), &value, sizeof(value));
}

void stored_summary_write(Writer *writer, bool is_foreign) {
    /* Folding deletes only the first rows, so the writer's own rowids have no holes. */
    const char *sql =
        is_foreign ? "SELECT count(*) FROM frames"
                   : "SELECT (SELECT max(rowid) FROM frames) - (SELECT min(rowid) FROM frames) + 1";
    int64_t rows = writer_run(writer, writer_prepare(writer, sql, 0));

    if (rows < FRAME_ROWS_MIN)
        return;

    /* The row fits in its table's first page, so an interrupted commit can harm only the cache. */
    writer_execute(writer, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
    writer_add(writer, ROW(summary, .key = SUMMARY_FRAME_ROWS, .value = &(Value){rows},
                           .stamp = stamp_of(stored_summary_file_state(writer->file.lock, 1),
                                             SUMMARY_FRAME_ROWS, rows)));
}

int64_t stored_summary_find(sqlite3 *db, uint64_t file_state, const char *key) {
    _cleanup_(sqlite3_finalizep) sqlite3_stmt *row = NULL;

    if (sqlite3_prepare_v2(db, "SELECT value, stamp FROM summary WHERE key = ?", -1, &row, NULL) !=
            SQLITE_OK ||
        sqlite3_bind_text(row, 1, key, -1, SQLITE_STATIC) != SQLITE_OK ||
        sqlite3_step(row) != SQLITE_ROW)
        return -1;

    int64_t value = sqlite3_column_int64(row, 0);
    return sqlite3_column_int64(row, 1) == stamp_of(file_state, key, value) ? value : -1;
}
