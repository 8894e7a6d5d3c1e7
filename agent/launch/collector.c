/* SPDX-License-Identifier: MIT */
#include "agent/launch/collector.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "daemon/common/paths.h"
#include "daemon/common/text.h"
#include "include/annotation.h"
#include "include/calls.h"
#include "include/itt.h"

#define LAYERS_VARIABLE "OPENCL_LAYERS"

static int add(Environment *environment, const char *name, const char *value, Reason *why) {
    char assignment[PATH_MAX + 64];

    FORMAT(assignment, "%s=%s", name, value);
    return environment_add(environment, assignment, why);
}

int collector_add_probe_wait(Environment *environment, const char *beacon, Reason *why) {
    return add(environment, SHIM_WAIT_VARIABLE, beacon ? "200" : "2000", why)
               ?: add(environment, SHIM_LOCK_VARIABLE, beacon ?: "", why);
}

int collector_add_itt(Environment *environment, Reason *why) {
    char path[PATH_MAX] = ITT_COLLECTOR;

    if (path_of_sibling(path, ITT_COLLECTOR) < 0 || access(path, R_OK) < 0)
        return reason_set_errno(why, REASON_NOT_INSTALLED, errno, "%s", path);
    return add(environment, ITT_COLLECTOR_VARIABLE, path, why);
}

/* gfxmon's layer goes first in the list, which puts it next to the driver. There it sees the calls
 * that the other layers really make. */
int collector_add_layer(Environment *environment, Reason *why) {
    const char *others = environment_get(environment, LAYERS_VARIABLE) ?: "";
    _cleanup_(freep) char *assignment = NULL;
    char path[PATH_MAX] = OPENCL_LAYER;

    if (path_of_sibling(path, OPENCL_LAYER) < 0 || access(path, R_OK) < 0)
        return reason_set_errno(why, REASON_NOT_INSTALLED, errno, "%s", path);
    if (asprintf(&assignment, LAYERS_VARIABLE "=%s%s%s", path, others[0] ? ":" : "", others) < 0) {
        assignment = NULL;
        return reason_out_of_memory(why);
    }
    return environment_add(environment, assignment, why);
}

static bool starts_sandbox(const char *program) {
    static const char *const names[] = {
        "flatpak", "snap", "steam", "umu-run", "_v2-entry-point", "pressure-vessel-*",
    };

    FOREACH_ARRAY (name, names, COUNT_OF(names))
        if (text_matches(*name, basename(program)))
            return true;
    return strstr(program, "/snap/bin/") || strstr(program, "/flatpak/exports/bin/");
}

bool collector_is_hidden_from(const Child *child) {
    for (char **word = child->words; *word; word++)
        if (starts_sandbox(*word))
            return true;
    return starts_sandbox(child->executable.path);
}

bool program_has_ittnotify(int directory, const char *path) {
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
