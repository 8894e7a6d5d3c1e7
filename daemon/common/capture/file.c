/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/file.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "daemon/common/arrivals.h"
#include "daemon/common/paths.h"

#define CONSOLIDATE_PAUSE_MS 10
#define CONSOLIDATE_TRIES 100

/* In the header of SQLite's files. */
#define APPLICATION_ID_OFFSET 68

EMBED_FILE(capture_schema, "include/capture-schema.sql");

static int set(CaptureFile *file, const char *key, const char *text, const int64_t *number) {
    _cleanup_(sqlite3_finalizep) sqlite3_stmt *statement = NULL;
    int r = sqlite3_prepare_v2(file->db, "REPLACE INTO info VALUES (?, ?)", -1, &statement, NULL);

    if (r != SQLITE_OK)
        return r;
    sqlite3_bind_text(statement, 1, key, -1, SQLITE_STATIC);
    if (number)
        sqlite3_bind_int64(statement, 2, *number);
    else if (text[0])
        sqlite3_bind_text(statement, 2, text, -1, SQLITE_STATIC);
    sqlite3_step(statement);
    return sqlite3_reset(statement);
}

int capture_file_set_text(CaptureFile *file, const char *key, const char *value) {
    return set(file, key, value, NULL);
}

int capture_file_set_number(CaptureFile *file, const char *key, int64_t value) {
    return set(file, key, NULL, &value);
}

int capture_file_error(const CaptureFile *file, Reason *why) {
    return reason_set(why, REASON_CAPTURE_UNWRITABLE, "%s (%s)", file->path,
                      sqlite3_errmsg(file->db));
}

static bool write_beginning(CaptureFile *file, const CaptureInfo *info) {
    const struct {
        const char *key, *text;
        const int64_t *number;
    } rows[] = {
        {"id", .text = info->id},
        {"run", .text = info->run},
        {"continues", .text = info->continues},
        {"via", .text = via_name(info->via)},
        {"pid", .number = &(int64_t){info->pid}},
        {"name", .text = info->name},
        {"executable", .text = info->executable},
        {"program_path", .text = info->origin.program_path},
        {"steam_app_id", "", info->origin.steam_app_id ? &info->origin.steam_app_id : NULL},
        {"flatpak_id", .text = info->origin.flatpak_id},
        {"counted_before", .number = &info->counted_before},
        {"start_ns", .number = &info->start_ns},
        {"start_unix_ns", .number = &info->start_unix_ns},
        {"started_late", .number = &(int64_t){0}},
        {"gfxmon_version", .text = GFXMON_VERSION},
        {"machine.os", .text = info->machine.os},
        {"machine.kernel", .text = info->machine.linux_release},
        {"machine.cpu", .text = info->machine.cpu},
        {"machine.cpus", .number = &info->machine.cpus},
        {"machine.memory_mb", .number = &info->machine.memory_mb},
        {"machine.gpus", .text = info->machine.gpus},
    };
    char setup[200];

    FORMAT(setup,
           "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
           "PRAGMA application_id = %d; PRAGMA user_version = %d",
           CAPTURE_APPLICATION_ID, CAPTURE_FORMAT_VERSION);
    if (sqlite3_exec(file->db, setup, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_exec(file->db, capture_schema, NULL, NULL, NULL) != SQLITE_OK)
        return false;

    FOREACH_ARRAY (row, rows, COUNT_OF(rows))
        if (set(file, row->key, row->text, row->number) != SQLITE_OK)
            return false;
    for (int i = 0; i < LAUNCHERS_MAX && info->origin.launchers[i][0]; i++) {
        char key[32];

        FORMAT(key, "launcher.%d", i);
        if (capture_file_set_text(file, key, info->origin.launchers[i]) != SQLITE_OK)
            return false;
    }
    return true;
}

static int open_database(CaptureFile *file, const char *path) {
    sqlite3_close(TAKE(file->db));
    return sqlite3_open_v2(path, &file->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
}

int capture_file_draft(CaptureFile *file, const char *path, const CaptureInfo *info, Reason *why) {
    COPY_STRING(file->path, path);
    file->lock = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->lock < 0 || flock(file->lock, LOCK_EX) < 0)
        return reason_set_errno(why, REASON_CAPTURE_UNWRITABLE, errno, "%s", path);
    return open_database(file, path) == SQLITE_OK && write_beginning(file, info)
               ? 0
               : capture_file_error(file, why);
}

int capture_file_create(CaptureFile *file, const char *directory, const CaptureInfo *info,
                        Reason *why) {
    char path[PATH_MAX], draft[PATH_MAX];

    path_of_capture(path, directory, info->id);
    FORMAT(draft, "%s.new", path);
    int r = capture_file_draft(file, draft, info, why);
    if (file->lock < 0)
        return r;

    COPY_STRING(file->path, path);
    if (r >= 0 &&
        sqlite3_exec(file->db, "COMMIT; PRAGMA journal_mode = WAL", NULL, NULL, NULL) != SQLITE_OK)
        r = capture_file_error(file, why);
    sqlite3_close(TAKE(file->db));
    if (r >= 0 && renameat2(AT_FDCWD, draft, AT_FDCWD, file->path, RENAME_NOREPLACE) < 0)
        r = reason_set_errno(why, REASON_CAPTURE_UNWRITABLE, errno, "%s", file->path);
    if (r < 0) {
        capture_file_delete(draft);
        return r;
    }

    /* With a write-ahead log, NORMAL survives a power cut and yet does not sync each commit. */
    if (open_database(file, file->path) != SQLITE_OK ||
        sqlite3_busy_timeout(file->db, CONSOLIDATE_TRIES * CONSOLIDATE_PAUSE_MS) != SQLITE_OK ||
        sqlite3_exec(file->db, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL) != SQLITE_OK)
        return capture_file_error(file, why);
    return 0;
}

int capture_file_consolidate(sqlite3 *db) {
    return sqlite3_exec(db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
}

void capture_file_close(CaptureFile *file) {
    if (file->db) {
        sqlite3_exec(file->db, "ROLLBACK", NULL, NULL, NULL);

        /* Any other open connection makes this fail at once, whatever the busy timeout. If one
         * stays, the next reader does it. */
        for (int i = 0; i < CONSOLIDATE_TRIES && capture_file_consolidate(file->db) == SQLITE_BUSY;
             i++)
            sqlite3_sleep(CONSOLIDATE_PAUSE_MS);
        sqlite3_close(TAKE(file->db));
    }

    /* Last, because closing any descriptor of a file drops SQLite's own locks on it. */
    closep(&file->lock);
}

bool capture_file_is_one(const char *path) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    uint32_t id;

    return pread(fd, &id, sizeof(id), APPLICATION_ID_OFFSET) == sizeof(id) &&
           be32toh(id) == CAPTURE_APPLICATION_ID;
}

static bool has_companion(const char *path, const char *suffix) {
    char companion[PATH_MAX];

    FORMAT(companion, "%s%s", path, suffix);
    return access(companion, F_OK) == 0;
}

bool capture_file_is_pinned(const char *path) {
    return has_companion(path, CAPTURE_PIN_SUFFIX);
}

bool capture_file_is_wanted(const char *path) {
    return capture_file_is_pinned(path) || has_companion(path, CAPTURE_LABEL_SUFFIX);
}

int capture_file_delete(const char *path) {
    static const char *const suffixes[] = {"-wal", "-shm", CAPTURE_LABEL_SUFFIX, CAPTURE_PIN_SUFFIX,
                                           ARRIVAL_SUFFIX};

    if (unlink(path) < 0)
        return -errno;

    FOREACH_ARRAY (suffix, suffixes, COUNT_OF(suffixes)) {
        char companion[PATH_MAX];

        FORMAT(companion, "%s%s", path, *suffix);
        unlink(companion);
    }
    return 0;
}
