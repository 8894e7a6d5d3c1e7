/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/file.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "daemon/common/arrivals.h"
#include "daemon/common/capture/schema.h"

#define CONSOLIDATE_PAUSE_MS 10
#define CONSOLIDATE_TRIES 100

int capture_file_error(const CaptureFile *file, Reason *why) {
    return reason_set(why, REASON_CAPTURE_UNWRITABLE, "%s (%s)", file->path,
                      sqlite3_errmsg(file->db));
}

static int open_database(CaptureFile *file) {
    return sqlite3_open_v2(file->path, &file->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                           NULL);
}

static int begin_draft(CaptureFile *file) {
    return sqlite3_exec(file->db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN",
                        NULL, NULL, NULL);
}

int capture_file_draft(CaptureFile *file, const char *path, Reason *why) {
    *file = (CaptureFile){.lock = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    if (file->lock < 0 || flock(file->lock, LOCK_EX) < 0)
        return reason_set_errno(why, REASON_CAPTURE_UNWRITABLE, errno, "%s", path);

    COPY_STRING(file->path, path);
    if (open_database(file) != SQLITE_OK || begin_draft(file) != SQLITE_OK ||
        schema_create(file->db) != SQLITE_OK)
        return capture_file_error(file, why);
    return 0;
}

void capture_file_distrust(sqlite3 *db) {
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
}

/* A distrustful connection could not turn its journal off, and beginning runs nothing of the
 * file's.
 */
int capture_file_open_copy(CaptureFile *file, Reason *why) {
    if (open_database(file) != SQLITE_OK || begin_draft(file) != SQLITE_OK)
        return capture_file_error(file, why);
    capture_file_distrust(file->db);
    return 0;
}

int capture_file_publish(CaptureFile *file, const char *path, Reason *why) {
    if (sqlite3_exec(file->db, "COMMIT; PRAGMA journal_mode = WAL", NULL, NULL, NULL) != SQLITE_OK)
        return capture_file_error(file, why);
    sqlite3_close(TAKE(file->db));
    if (renameat2(AT_FDCWD, file->path, AT_FDCWD, path, RENAME_NOREPLACE) < 0)
        return reason_set_errno(why, REASON_CAPTURE_UNWRITABLE, errno, "%s", path);

    /* With a write-ahead log, NORMAL survives a power cut and yet does not sync each commit. */
    COPY_STRING(file->path, path);
    if (open_database(file) != SQLITE_OK ||
        sqlite3_busy_timeout(file->db, CONSOLIDATE_TRIES * CONSOLIDATE_PAUSE_MS) != SQLITE_OK ||
        sqlite3_exec(file->db, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL) != SQLITE_OK)
        return capture_file_error(file, why);
    return 0;
}

int capture_file_consolidate(sqlite3 *db) {
    return sqlite3_exec(db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
}

bool capture_file_finish(CaptureFile *file) {
    int r;

    /* Any other open connection makes consolidating fail at once, whatever the busy timeout. If one
     * stays open, the next reader consolidates the file. */
    sqlite3_exec(file->db, "ROLLBACK", NULL, NULL, NULL);
    for (int i = 0;
         (r = capture_file_consolidate(file->db)) == SQLITE_BUSY && i < CONSOLIDATE_TRIES; i++)
        sqlite3_sleep(CONSOLIDATE_PAUSE_MS);
    return r == SQLITE_OK;
}

void capture_file_close(CaptureFile *file) {
    sqlite3_close(TAKE(file->db));

    /* The lock is closed last, because closing any descriptor of a file drops SQLite's own locks on
     * it. */
    closep(&file->lock);
}

FileHeader capture_file_read_header(int fd) {
    FileHeader header;

    return pread(fd, &header, sizeof(header), 0) == sizeof(header) ? header : (FileHeader){};
}

bool capture_file_is_one(const char *path) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    return be32toh(capture_file_read_header(fd).application_id) == CAPTURE_APPLICATION_ID;
}

bool capture_file_has_companion(const char *path, const char *suffix) {
    char companion[PATH_MAX];

    FORMAT(companion, "%s%s", path, suffix);
    return access(companion, F_OK) == 0;
}

bool capture_file_is_pinned(const char *path) {
    return capture_file_has_companion(path, CAPTURE_PIN_SUFFIX);
}

bool capture_file_is_wanted(const char *path) {
    return capture_file_is_pinned(path) || capture_file_has_companion(path, CAPTURE_LABEL_SUFFIX);
}

int capture_file_delete(const char *path) {
    static const char *const suffixes[] = {"-wal",
                                           "-shm",
                                           CAPTURE_LABEL_SUFFIX,
                                           CAPTURE_PIN_SUFFIX,
                                           ARRIVAL_SUFFIX,
                                           CAPTURE_REVISION_SUFFIX};

    if (unlink(path) < 0)
        return -errno;

    FOREACH_ARRAY (suffix, suffixes, COUNT_OF(suffixes)) {
        char companion[PATH_MAX];

        FORMAT(companion, "%s%s", path, *suffix);
        unlink(companion);
    }
    return 0;
}
