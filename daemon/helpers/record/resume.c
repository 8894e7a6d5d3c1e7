/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/resume.h"

#include "daemon/common/capture/file.h"
#include "daemon/common/paths.h"

/* Its recorder may be finishing it just now. */
#define BUSY_MS 1000

/* Its end_ns is too late: that is when its recorder was done, well after the probes had gone. */
static const char last_seen[] =
    "SELECT max(time_ns) FROM (SELECT max(time_ns) AS time_ns FROM usage "
    "UNION SELECT time_ns FROM frames "
    "WHERE rowid = (SELECT max(rowid) FROM frames))";

bool resume_move_start(CaptureInfo *info, const char *directory) {
    _cleanup_(sqlite3_closep) sqlite3 *db = NULL;
    _cleanup_(sqlite3_finalizep) sqlite3_stmt *query = NULL;
    char path[PATH_MAX];

    if (!info->continues[0])
        return false;
    path_of_capture(path, directory, info->continues);
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) ||
        sqlite3_busy_timeout(db, BUSY_MS) || sqlite3_prepare_v2(db, last_seen, -1, &query, NULL) ||
        sqlite3_step(query) != SQLITE_ROW)
        return false;

    int64_t seen_ns = sqlite3_column_int64(query, 0);
    if (seen_ns <= 0 || seen_ns >= info->resumed_ns)
        return false;
    info->start_unix_ns -= info->start_ns - seen_ns;
    info->start_ns = seen_ns;
    return true;
}
