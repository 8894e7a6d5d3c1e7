/* SPDX-License-Identifier: MIT */
#include "daemon/common/paths.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "daemon/common/macros.h"
#include "include/capture-format.h"

void path_of_user_state(char out[PATH_MAX], const char *state_directory, const char *folder,
                        uid_t uid) {
    snprintf(out, PATH_MAX, "%s/%s/%u", state_directory, folder, uid);
}

void path_of_capture(char out[PATH_MAX], const char *capture_directory, const char *id) {
    snprintf(out, PATH_MAX, "%s/%s" CAPTURE_SUFFIX, capture_directory, id);
}

void path_of_log(char out[PATH_MAX], const char *log_directory, uid_t uid) {
    if (uid == 0)
        snprintf(out, PATH_MAX, "%s/MonitorLog.txt", log_directory);
    else
        snprintf(out, PATH_MAX, "%s/MonitorLog-%u.txt", log_directory, uid);
}

int path_of_sibling(char out[PATH_MAX], const char *name) {
    char self[PATH_MAX] = {};

    if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
        return -errno;
    snprintf(out, PATH_MAX, "%s/%s", dirname(self), name);
    return 0;
}

int path_make_directory(const char *path, mode_t mode) {
    int r = mkdir(path, mode);

    if (r < 0 && errno == ENOENT && path[0]) {
        char parent[PATH_MAX];

        COPY_STRING(parent, path);
        r = path_make_directory(dirname(parent), 0755);
        if (r < 0)
            return r;
        r = mkdir(path, mode);
    }
    return r < 0 && errno != EEXIST ? -errno : 0;
}

FILE *path_open_stream(int directory, const char *name) {
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

    if (!file)
        closep(&fd);
    return file;
}
