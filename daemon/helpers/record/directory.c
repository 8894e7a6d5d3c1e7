/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/directory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "daemon/common/capture/file.h"
#include "daemon/common/clock.h"
#include "daemon/common/paths.h"

typedef struct StoredCapture {
    char id[CAPTURE_ID_SIZE];
    int64_t changed_unix_ns;
    uint64_t bytes;
} StoredCapture;

typedef struct Inventory {
    StoredCapture *captures;
    size_t count;
    uint64_t bytes; /* the size of all files in the directory */
} Inventory;

static void inventory_clear(Inventory *inventory) {
    free(inventory->captures);
}

static int compare_ages(const void *left, const void *right) {
    const StoredCapture *a = left, *b = right;

    return COMPARE(a->changed_unix_ns, b->changed_unix_ns);
}

/* The recorder's own capture is left out, because opening and closing it would drop SQLite's
 * locks. */
static void inventory_take(Inventory *inventory, const RecorderStart *start) {
    _cleanup_(closedirp) DIR *files = opendir(start->directory);
    const size_t length = CAPTURE_ID_SIZE - 1;
    struct stat st;

    for (const struct dirent *entry; files && (entry = readdir(files));) {
        const char *name = entry->d_name;
        StoredCapture *capture;

        if (fstatat(dirfd(files), name, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(st.st_mode))
            continue;
        inventory->bytes += st.st_size;
        if (strspn(name, "0123456789abcdef") == length &&
            strcmp(name + length, CAPTURE_SUFFIX) == 0 &&
            strncmp(name, start->info.id, length) != 0 &&
            (capture = ARRAY_APPEND(inventory->captures, inventory->count))) {
            *capture =
                (StoredCapture){"", st.st_mtim.tv_sec * NS_PER_S + st.st_mtim.tv_nsec, st.st_size};
            COPY_STRING(capture->id, name);
        }
    }
    if (inventory->count)
        qsort(inventory->captures, inventory->count, sizeof(StoredCapture), compare_ages);
}

static bool may_delete(const char *path) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

    return !capture_file_is_wanted(path) && (fd < 0 || flock(fd, LOCK_SH | LOCK_NB) == 0);
}

/* Returns whether deleting captures can bring the directory below its limit. */
static bool can_make_room(const Inventory *inventory, const RecorderStart *start) {
    uint64_t bytes = inventory->bytes;

    FOREACH_ARRAY (capture, inventory->captures, inventory->count) {
        char path[PATH_MAX];

        if (bytes < start->directory_bytes_max)
            break;
        path_of_capture(path, start->directory, capture->id);
        bytes -= may_delete(path) ? capture->bytes : 0;
    }
    return bytes < start->directory_bytes_max;
}

int directory_make_room(const RecorderStart *start, uint32_t *deleted, Reason *why) {
    _cleanup_(inventory_clear) Inventory inventory = {};
    int64_t now_ns = clock_ns(CLOCK_REALTIME);

    inventory_take(&inventory, start);
    bool in_vain = !can_make_room(&inventory, start);
    FOREACH_ARRAY (capture, inventory.captures, inventory.count) {
        char path[PATH_MAX];

        if ((in_vain || inventory.bytes < start->directory_bytes_max) &&
            (now_ns - capture->changed_unix_ns) / NS_PER_S < start->age_max_s)
            break;
        path_of_capture(path, start->directory, capture->id);
        if (!may_delete(path))
            continue;

        /* Another recorder may have deleted the capture already. */
        int r = capture_file_delete(path);
        *deleted += r >= 0;
        inventory.bytes -= r >= 0 || r == -ENOENT ? capture->bytes : 0;
    }

    if (inventory.bytes < start->directory_bytes_max)
        return 0;
    return reason_set(why, REASON_DISK_LIMIT,
                      "%s holds %" PRIu64 " KiB, and the limit is %" PRIu64 " KiB",
                      start->directory, inventory.bytes >> 10, start->directory_bytes_max >> 10);
}

/* The earlier capture's recorder may be finishing it at this moment. */
#define BUSY_MS 1000

/* The earlier capture's end_ns is too late: it says when the recorder was done, which is well after
 * the probes had gone. */
static const char last_seen[] =
    "SELECT max(time_ns) FROM (SELECT max(time_ns) AS time_ns FROM usage "
    "UNION SELECT time_ns FROM frames "
    "WHERE rowid = (SELECT max(rowid) FROM frames))";

bool directory_resume(CaptureInfo *info, const char *directory) {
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
