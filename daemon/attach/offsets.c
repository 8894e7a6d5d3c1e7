/* SPDX-License-Identifier: MIT */
#include "daemon/attach/offsets.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "daemon/base/store.h"
#include "daemon/common/hash.h"
#include "daemon/common/paths.h"

/*
 * Identifies one version of a file. Any write changes the ctime, which users cannot set back. The
 * device number is left out because it changes between boots.
 */
typedef struct Stamp {
    uint64_t format;
    uint64_t inode;
    int64_t size, ctime_s, ctime_ns;
} Stamp;

typedef struct Record {
    Stamp stamp;
    KnownFile known;
} Record;

/* Sites refer to functions by number, so a record from a build with other tables must not match. */
static uint64_t format_of_this_build(void) {
    uint64_t hash = HASH_START ^ sizeof(Record);
    const Function *function;

    for (size_t i = 0; (function = function_at(i)); i++)
        hash = hash_add(hash ^ function->library, function->name, strlen(function->name));
    for (size_t i = 0; call_at(i); i++)
        hash = hash_add(hash, call_at(i)->name, strlen(call_at(i)->name));
    return hash;
}

static Stamp stamp_of(const struct stat *st) {
    return (Stamp){format_of_this_build(), st->st_ino, st->st_size, st->st_ctim.tv_sec,
                   st->st_ctim.tv_nsec};
}

static void path_of_record(char out[PATH_MAX], const Offsets *offsets, uint64_t inode) {
    char directory[PATH_MAX];

    path_of_user_state(directory, offsets->config->state_directory, STATE_OFFSETS, offsets->uid);
    snprintf(out, PATH_MAX, "%s/%" PRIu64, directory, inode);
}

bool offsets_may_know(const Offsets *offsets, uint64_t inode) {
    STORE_SCOPE(offsets->config);
    char path[PATH_MAX];
    struct stat st;

    path_of_record(path, offsets, inode);
    return !offsets->disabled && lstat(path, &st) == 0;
}

void offsets_load(const Offsets *offsets, uint64_t inode, const struct stat *st, KnownFile *known) {
    STORE_SCOPE(offsets->config);
    Stamp stamp = stamp_of(st);
    char path[PATH_MAX];
    Record record;

    path_of_record(path, offsets, inode);
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool good =
        !offsets->disabled && fd >= 0 && read(fd, &record, sizeof(record)) == sizeof(record) &&
        memcmp(&record.stamp, &stamp, sizeof(stamp)) == 0 && sites_valid(&record.known.sites);
    *known = good ? record.known : (KnownFile){};
}

static void forget_oldest_if_full(const char *directory) {
    _cleanup_(closedirp) DIR *files = opendir(directory);
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_time = 0;
    unsigned count = 0;

    for (const struct dirent *entry; files && (entry = readdir(files));) {
        struct stat st;

        if (fstatat(dirfd(files), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISREG(st.st_mode))
            continue;
        if (count++ == 0 || st.st_atime < oldest_time) {
            COPY_STRING(oldest, entry->d_name);
            oldest_time = st.st_atime;
        }
    }
    if (count >= OFFSETS_FILES_PER_USER_MAX)
        unlinkat(dirfd(files), oldest, 0);
}

void offsets_save(const Offsets *offsets, uint64_t inode, const struct stat *st,
                  const KnownFile *known) {
    STORE_SCOPE(offsets->config);
    Record record = {stamp_of(st), *known};
    char path[PATH_MAX];

    path_of_user_state(path, offsets->config->state_directory, STATE_OFFSETS, offsets->uid);
    if (offsets->disabled || path_make_directory(path, 0700) < 0)
        return;
    forget_oldest_if_full(path);

    path_of_record(path, offsets, inode);
    store_replace_file(path, &record, sizeof(record), 0600);
}
