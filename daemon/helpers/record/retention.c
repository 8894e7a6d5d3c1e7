/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/retention.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "daemon/common/capture/file.h"
#include "daemon/common/clock.h"
#include "daemon/common/paths.h"

typedef struct Kept {
    char id[CAPTURE_ID_SIZE];
    int64_t changed_unix_ns;
    uint64_t bytes;
} Kept;

typedef struct Inventory {
    Kept *captures;
    size_t count;
    uint64_t bytes; /* of every file */
} Inventory;

static void inventory_clear(Inventory *inventory) {
    free(inventory->captures);
}

static int compare_ages(const void *left, const void *right) {
    const Kept *a = left, *b = right;

    return COMPARE(a->changed_unix_ns, b->changed_unix_ns);
}

/* Without the recorder's own capture, since opening and closing that would drop SQLite's locks. */
static void inventory_take(Inventory *inventory, const RecorderStart *start) {
    _cleanup_(closedirp) DIR *files = opendir(start->directory);
    const size_t length = CAPTURE_ID_SIZE - 1;
    struct stat st;

    for (const struct dirent *entry; files && (entry = readdir(files));) {
        const char *name = entry->d_name;
        Kept *kept;

        if (fstatat(dirfd(files), name, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(st.st_mode))
            continue;
        inventory->bytes += st.st_size;
        if (strspn(name, "0123456789abcdef") == length &&
            strcmp(name + length, CAPTURE_SUFFIX) == 0 &&
            strncmp(name, start->info.id, length) != 0 &&
            (kept = ARRAY_APPEND(inventory->captures, inventory->count))) {
            *kept = (Kept){"", st.st_mtim.tv_sec * NS_PER_S + st.st_mtim.tv_nsec, st.st_size};
            COPY_STRING(kept->id, name);
        }
    }
    if (inventory->count)
        qsort(inventory->captures, inventory->count, sizeof(Kept), compare_ages);
}

static bool may_delete(const char *path) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

    return !capture_file_is_wanted(path) && (fd < 0 || flock(fd, LOCK_SH | LOCK_NB) == 0);
}

/* Whether deleting can bring the directory below its limit. */
static bool can_make_room(const Inventory *inventory, const RecorderStart *start) {
    uint64_t bytes = inventory->bytes;

    FOREACH_ARRAY (kept, inventory->captures, inventory->count) {
        char path[PATH_MAX];

        if (bytes < start->directory_bytes_max)
            break;
        path_of_capture(path, start->directory, kept->id);
        bytes -= may_delete(path) ? kept->bytes : 0;
    }
    return bytes < start->directory_bytes_max;
}

int retention_apply(const RecorderStart *start, uint32_t *deleted, Reason *why) {
    _cleanup_(inventory_clear) Inventory inventory = {};
    int64_t now_ns = clock_ns(CLOCK_REALTIME);

    inventory_take(&inventory, start);
    bool in_vain = !can_make_room(&inventory, start);
    FOREACH_ARRAY (kept, inventory.captures, inventory.count) {
        char path[PATH_MAX];

        if ((in_vain || inventory.bytes < start->directory_bytes_max) &&
            (now_ns - kept->changed_unix_ns) / NS_PER_S < start->age_max_s)
            break;
        path_of_capture(path, start->directory, kept->id);
        if (!may_delete(path))
            continue;

        /* Another recorder may have been quicker. */
        int r = capture_file_delete(path);
        *deleted += r >= 0;
        inventory.bytes -= r >= 0 || r == -ENOENT ? kept->bytes : 0;
    }

    if (inventory.bytes < start->directory_bytes_max)
        return 0;
    return reason_set(why, REASON_DISK_LIMIT, "%s holds %" PRIu64 " KiB, and may hold %" PRIu64,
                      start->directory, inventory.bytes >> 10, start->directory_bytes_max >> 10);
}
