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
#include "include/vulkan-layer.h"

#define OPENCL_LAYERS_VARIABLE "OPENCL_LAYERS"

/* If this is set, a recent Vulkan loader looks nowhere else for implicit layers. */
#define IMPLICIT_LAYERS_VARIABLE "VK_IMPLICIT_LAYER_PATH"

/* What an empty XDG_DATA_DIRS stands for. */
#define DEFAULT_DATA_DIRS "/usr/local/share:/usr/share"

/* The Vulkan loader looks for this folder in each of XDG_DATA_DIRS. */
#define IMPLICIT_LAYERS "vulkan/implicit_layer.d"

/* Sets @name to a list of @first and @second, which may be empty. */
static int add_list(Environment *environment, const char *name, const char *first,
                    const char *second, Reason *why) {
    _cleanup_(freep) char *assignment = NULL;

    if (asprintf(&assignment, "%s=%s%s%s", name, first, first[0] && second[0] ? ":" : "", second) <
        0) {
        assignment = NULL;
        return reason_out_of_memory(why);
    }
    return environment_add(environment, assignment, why);
}

static int add(Environment *environment, const char *name, const char *value, Reason *why) {
    return add_list(environment, name, value, "", why);
}

static int find_installed(char path[PATH_MAX], const char *name, Reason *why) {
    snprintf(path, PATH_MAX, "%s", name);
    if (path_of_sibling(path, name) < 0 || access(path, R_OK) < 0)
        return reason_set_errno(why, REASON_NOT_INSTALLED, errno, "%s", path);
    return 0;
}

int collector_add_probe_wait(Environment *environment, const char *beacon, Reason *why) {
    return add(environment, SHIM_WAIT_VARIABLE, beacon ? "200" : "2000", why)
               ?: add(environment, SHIM_LOCK_VARIABLE, beacon ?: "", why);
}

int collector_add_itt(Environment *environment, Reason *why) {
    char path[PATH_MAX];

    return find_installed(path, ITT_COLLECTOR, why)
               ?: add(environment, ITT_COLLECTOR_VARIABLE, path, why);
}

/* gfxmon's layer goes first in the list, which puts it next to the driver. There it sees the calls
 * that the other layers really make. */
static int add_opencl_layer(Environment *environment, Reason *why) {
    const char *others = environment_get(environment, OPENCL_LAYERS_VARIABLE) ?: "";
    char path[PATH_MAX];

    return find_installed(path, OPENCL_LAYER, why)
               ?: add_list(environment, OPENCL_LAYERS_VARIABLE, path, others, why);
}

/*
 * The Vulkan layer is an implicit one, in a folder that only this environment names. So the user's
 * VK_INSTANCE_LAYERS and VK_LAYER_PATH stay as they are, and a loader that cannot see the folder,
 * as in a container, has nothing to complain about. The folder goes last, which puts the layer
 * below the other implicit ones and above all explicit ones, such as validation.
 */
static int add_vulkan_layer(Environment *environment, Reason *why) {
    const char *data_dirs = environment_get(environment, "XDG_DATA_DIRS") ?: "";
    const char *only = environment_get(environment, IMPLICIT_LAYERS_VARIABLE);
    char path[PATH_MAX];

    if (environment_get(environment, VULKAN_LAYER_OFF_VARIABLE))
        return 0;
    if (find_installed(path, VULKAN_LAYER, why) < 0 ||
        find_installed(path, IMPLICIT_LAYERS, why) < 0 ||
        (only && add_list(environment, IMPLICIT_LAYERS_VARIABLE, only, path, why) < 0))
        return -ECANCELED;

    path[strlen(path) - strlen("/" IMPLICIT_LAYERS)] = '\0';
    return add_list(environment, "XDG_DATA_DIRS", data_dirs[0] ? data_dirs : DEFAULT_DATA_DIRS,
                    path, why);
}

int collector_add_layers(Environment *environment, Reason *why) {
    int opencl = add_opencl_layer(environment, why);

    return add_vulkan_layer(environment, why) ?: opencl;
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
