/* SPDX-License-Identifier: MIT */
#include "agent/launch/plain.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "daemon/common/macros.h"
#include "daemon/common/text.h"

/* These are the files of a shell, of Java, of Wine, and of a program that is linked to draw or
 * compute. */
static const char other_files[] =
    "@(?(ba|da|z|k|fi)sh|busybox|java?(w)|wine*|ntdll.so|"
    "lib@(GL|GLX|OpenGL|EGL|vulkan|OpenCL|cuda|cudart|SDL*|X11|xcb|wayland-client).so*)";

static FILE *open_in_proc(pid_t pid, const char *name) {
    char path[PATH_MAX];

    FORMAT(path, "/proc/%d/task/%d/%s", pid, pid, name);
    return fopen(path, "re");
}

bool program_seems_plain(pid_t pid) {
    _cleanup_(fclosep) FILE *children = open_in_proc(pid, "children");
    _cleanup_(fclosep) FILE *maps = open_in_proc(pid, "maps");
    _cleanup_(freep) char *line = NULL;
    size_t size = 0;

    if (!maps || (children && fgetc(children) != EOF))
        return false;
    while (getline(&line, &size, maps) > 0) {
        line[strcspn(line, "\n")] = '\0';
        if (fnmatch(other_files, basename(line), FNM_EXTMATCH) == 0)
            return false;
    }
    return true;
}
