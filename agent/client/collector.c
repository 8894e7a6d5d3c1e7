/* SPDX-License-Identifier: MIT */
#include "agent/client/collector.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "daemon/common/paths.h"
#include "include/itt.h"

static int add(Environment *environment, const char *name, const char *value, Reason *why) {
    char assignment[PATH_MAX + 64];

    FORMAT(assignment, "%s=%s", name, value);
    return environment_add(environment, assignment, why);
}

int collector_add_variables(Environment *environment, const char *beacon, Reason *why) {
    char path[PATH_MAX] = ITT_COLLECTOR;

    if (path_of_sibling(path, ITT_COLLECTOR) < 0 || access(path, R_OK) < 0)
        return reason_set_errno(why, REASON_NOT_INSTALLED, errno, "%s", path);
    return add(environment, ITT_COLLECTOR_VARIABLE, path, why) ?:
           add(environment, ITT_WAIT_VARIABLE, beacon ? "200" : "2000", why) ?:
           add(environment, ITT_BEACON_VARIABLE, beacon ?: "", why);
}

bool collector_suits(int directory, const char *path) {
    _cleanup_(closep) int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    struct stat st;
    void *file = fd < 0 || fstat(fd, &st) < 0
                     ? MAP_FAILED
                     : mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (file == MAP_FAILED)
        return false;

    bool found = memmem(file, st.st_size, ITT_MAGIC, ITT_MAGIC_BYTES);
    munmap(file, st.st_size);
    return found;
}
