/* SPDX-License-Identifier: MIT */
#include "daemon/detect/naming.h"

#include <fcntl.h>
#include <string.h>

#include "daemon/common/text.h"
#include "daemon/detect/inspector.h"
#include "daemon/detect/lineage.h"

/*
 * Makes a script's @path absolute, so that two games called main.py differ by their folders. A
 * Windows path, which has a drive letter, is left alone.
 */
static void make_absolute(char path[PROCESS_PATH_SIZE], int directory) {
    const char *relative = path + (strncmp(path, "./", 2) == 0 ? 2 : 0);
    char working[PATH_MAX] = {}, folder[PATH_MAX], whole[PATH_MAX];

    if (!path[0] || path[0] == '/' || path[1] == ':' ||
        readlinkat(directory, "cwd", working, sizeof(working) - 1) < 0)
        return;

    /* Many games change into their own folder as they start, which must not appear twice. */
    const char *file = basename(relative);
    FORMAT(folder, "/%.*s", (int)MAX(file - relative - 1, 0), relative);
    FORMAT(whole, "%s/%s", working, text_ends_with(working, folder) ? file : relative);
    text_escape(path, PROCESS_PATH_SIZE, whole);
}

void naming_read(const Process *process, Identity *identity) {
    _cleanup_(inspector_stop) Inspector inspector = {process->uid, process->gid};
    _cleanup_(closep) int directory = -1;
    Question question = {ASK_IDENTITY};
    Answer answer;
    Process now;
    Reason why;

    *identity = (Identity){};
    if (process_read(process->pid, &now, &directory, &why) < 0)
        return;

    /*
     * Anyone may read a command line. Of the environment only a few graphics variables come back,
     * and the Steam and Flatpak ids, which the policy needs for every process that auto-detect may
     * probe.
     */
    _cleanup_(closep) int cmdline = openat(directory, "cmdline", O_RDONLY | O_CLOEXEC);
    _cleanup_(closep) int environment = process->protected && !process->shows_frames
                                            ? -1
                                            : openat(directory, "environ", O_RDONLY | O_CLOEXEC);
    COPY_STRING(question.executable, basename(process->executable));
    COPY_STRING(question.alias, process->alias);
    if (cmdline >= 0 && process_read(process->pid, &now, NULL, &why) >= 0 &&
        process_is_unchanged(process, &now) &&
        inspector_ask(&inspector, &question, cmdline, environment, &answer, &why) >= 0)
        *identity = answer.identity;
    if (!process->protected)
        make_absolute(identity->origin.program_path, directory);
}

static bool may_be_cut(const char *launcher) {
    return strlen(launcher) == LINEAGE_NAME_SIZE - 1;
}

void naming_complete_launchers(Origin *origin, const pid_t pids[LAUNCHERS_MAX], uid_t owner) {
    for (size_t i = 0; i < LAUNCHERS_MAX; i++) {
        char *name = origin->launchers[i];
        Identity identity = {};
        Process process;

        if (!may_be_cut(name) || process_read(pids[i], &process, NULL, &(Reason){}) < 0 ||
            process.owner != owner)
            continue;
        if (identity_may_differ(&process))
            naming_read(&process, &identity);
        if (strncmp(identity_name(&identity, &process), name, strlen(name)) == 0)
            text_escape(name, LAUNCHER_NAME_SIZE, identity_name(&identity, &process));
    }
}
