/* SPDX-License-Identifier: MIT */
#include "daemon/base/store.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include "daemon/common/paths.h"

/* With this mode, users can reach their own files, but cannot list who else uses gfxmon. */
#define PASSABLE 0711

const Config *store_enter(const Config *config) {
    if (config->private) {
        setfsgid(config->private_gid);
        setfsuid(config->private_uid);
    }
    return config;
}

void store_leavep(const Config **config) {
    if ((*config)->private) {
        setfsuid(geteuid());
        setfsgid(getegid());
    }
}

static int prepare(char path[PATH_MAX], mode_t mode, Reason *why) {
    char absolute[PATH_MAX];
    int r = path_make_directory(path, mode);

    if (r >= 0 && (!realpath(path, absolute) || faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS)))
        r = -errno;
    if (r < 0)
        return reason_set_errno(why, REASON_DIRECTORY_UNUSABLE, r, "%s", path);
    snprintf(path, PATH_MAX, "%s", absolute);
    return 0;
}

int store_prepare(Config *config, Reason *why) {
    static const struct {
        const char *name;
        mode_t mode;
    } folders[] = {{STATE_CAPTURES, PASSABLE}, {STATE_OFFSETS, 0700}, {STATE_PREFERENCES, 0700}};
    STORE_SCOPE(config);
    int r = prepare(config->state_directory, PASSABLE, why);

    FOREACH_ARRAY (folder, folders, COUNT_OF(folders)) {
        char path[PATH_MAX];

        FORMAT(path, "%s/%s", config->state_directory, folder->name);
        if (r >= 0)
            r = prepare(path, folder->mode, why);
    }
    return r < 0 ? r : prepare(config->log_directory, PASSABLE, why);
}

/* The file is new, and unreadable until it is locked, so that no user can lock it first. */
int store_lock_running(const Config *config) {
    char path[PATH_MAX];

    FORMAT(path, "%s/" STATE_LOCK_FILE, config->state_directory);
    if (config->private || (unlink(path) < 0 && errno != ENOENT))
        return -1;

    _cleanup_(closep) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && fcntl(fd, F_OFD_SETLK, &(struct flock){F_WRLCK}) == 0 && fchmod(fd, 0644) == 0
               ? TAKE_FD(fd)
               : -1;
}

int store_prepare_captures(const Config *config, uid_t uid, Reason *why) {
    STORE_SCOPE(config);
    char path[PATH_MAX];

    path_of_user_state(path, config->state_directory, STATE_CAPTURES, uid);
    int r = path_make_directory(path, 0700);
    if (r >= 0 && !config->private && lchown(path, uid, -1) < 0)
        r = -errno;
    return r < 0 ? reason_set_errno(why, REASON_DIRECTORY_UNUSABLE, r, "%s", path) : 0;
}

void store_log_path(char out[PATH_MAX], const Config *config, uid_t uid) {
    path_of_log(out, config->log_directory, config->private ? 0 : uid);
}

int store_replace_file(const char *path, const void *data, size_t size, mode_t mode) {
    char draft[PATH_MAX];

    FORMAT(draft, "%s.XXXXXX", path);
    _cleanup_(closep) int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return -errno;

    errno = ENOSPC; /* A short write sets no errno. */
    if (write(fd, data, size) == (ssize_t)size && fchmod(fd, mode) == 0 && rename(draft, path) == 0)
        return 0;

    int r = -errno;
    unlink(draft);
    return r;
}
