/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/root.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "daemon/common/plain-file.h"
#include "daemon/protocol/unwind.h"

/* Linux gives the path of a mapped file from the host's root, even if the program has called
 * chroot(). So a path that begins with the program's root loses that beginning. */
int root_find(int root, int cwd, const char *path) {
    char link[32], prefix[PATH_MAX];

    FORMAT(link, "/proc/self/fd/%d", root);
    ssize_t length = readlink(link, prefix, sizeof(prefix));
    bool is_below = length > 0 && strncmp(path, prefix, length) == 0 && path[length] == '/';
    return plain_file_find(root, cwd, is_below ? path + length : path);
}

int root_open(const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    return length < PATH_MAX ? plain_file_open(root_find(UNWINDER_FD_ROOT, UNWINDER_FD_CWD, path))
                             : -1;
}
