/* SPDX-License-Identifier: MIT */
#include "daemon/common/plain-file.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/common/macros.h"

#define LINKS_MAX 40

static bool may_be_same(int a, int b) {
    struct stat one, other;

    return fstat(a, &one) < 0 || fstat(b, &other) < 0 ||
           (one.st_dev == other.st_dev && one.st_ino == other.st_ino);
}

static void move_to(int *place, int fd) {
    closep(place);
    *place = fd;
}

/* Linux would resolve an absolute link or ".." against the caller's root, and so lead out of the
 * program's sandbox. The service forbids openat2(), so the path is walked here. */
int plain_file_find(int root, int cwd, const char *path) {
    _cleanup_(closep) int place = fcntl(cwd, F_DUPFD_CLOEXEC, 0);
    char left[PATH_MAX], target[PATH_MAX];
    int links = 0;

    if (!path[0] || snprintf(left, sizeof(left), "%s", path) >= PATH_MAX)
        return -1;
    for (char *rest = left; rest;) {
        if (rest == left && *rest == '/')
            move_to(&place, fcntl(root, F_DUPFD_CLOEXEC, 0));

        const char *name = strsep(&rest, "/");
        if (!*name || (strcmp(name, "..") == 0 && may_be_same(place, root)))
            continue;

        ssize_t length = readlinkat(place, name, target, sizeof(target));
        if (length < 0)
            move_to(&place, openat(place, name, AS_HANDLE | O_NOFOLLOW | (rest ? O_DIRECTORY : 0)));
        else if (++links <= LINKS_MAX && snprintf(target + length, PATH_MAX - length, "%s%s",
                                                  rest ? "/" : "", rest ?: "") < PATH_MAX - length)
            rest = memcpy(left, target, PATH_MAX);
        else
            return -1;
    }
    return TAKE_FD(place);
}

int plain_file_open(int handle) {
    _cleanup_(closep) int file = handle;
    struct stat st;
    char link[32];

    if (fstat(file, &st) < 0 || !S_ISREG(st.st_mode))
        return -1;
    FORMAT(link, "/proc/self/fd/%d", file);
    return open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}
