/* SPDX-License-Identifier: MIT */
#include "agent/launch/child.h"

#include <string.h>

#include "agent/base/spawn.h"

void child_clear(Child *child) {
    environment_clear(&child->environment);
    free(TAKE(child->own_words));
    closep(&child->directory);
}

static int open_directory(Child *child, const char *name, Reason *why) {
    child->directory = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (child->directory >= 0 && faccessat(child->directory, ".", X_OK, AT_EACCESS) == 0)
        return 0;

    if (errno != ENOENT && errno != ENOTDIR)
        return reason_set_errno(why, REASON_PROGRAM_NOT_STARTED, errno, "the directory %s", name);
    return reason_set(why, REASON_DIRECTORY_NOT_FOUND, "\"%s\"%s", name,
                      access(name, F_OK) == 0 ? " is a file" : "");
}

int child_prepare(Child *child, char **words, const char *directory, Reason *why) {
    child->words = words;
    if (directory && open_directory(child, directory, why) < 0)
        return -ECANCELED;

    ExecContext context = {child->directory, directory ?: "the current directory",
                           environment_get(&child->environment, "PATH") ?: DEFAULT_SEARCH_PATH};
    return executable_find(&child->executable, child->words[0], &context, why);
}

int child_insert_words(Child *child, char *const *words, size_t count, Reason *why) {
    size_t length = 0;

    while (child->words[length])
        length++;

    char **all = calloc(length + count + 1, sizeof(*all));
    if (!all)
        return reason_out_of_memory(why);
    all[0] = child->words[0];
    memcpy(mempcpy(all + 1, words, count * sizeof(*all)), child->words + 1, length * sizeof(*all));
    free(child->own_words);
    child->words = child->own_words = all;
    return 0;
}

static int enter_context(const void *data) {
    const Child *child = data;

    FOREACH_ARRAY (assignment, child->environment.assignments, child->environment.count)
        if (putenv(*assignment) != 0)
            return -1;
    return child->directory >= 0 ? fchdir(child->directory) : 0;
}

pid_t child_start(const Child *child, const sigset_t *mask, Reason *why) {
    const Executable *file = &child->executable;
    const Spawn spawn = {
        .mask = mask, .is_script = file->is_text, .prepare = enter_context, .data = child};
    pid_t pid = spawn_program(&spawn, file->path, (const char *const *)child->words);

    if (pid < 0)
        return reason_set_errno(
            why, pid == -EAGAIN ? REASON_OUT_OF_RESOURCES : REASON_PROGRAM_NOT_STARTED, pid, "%s",
            file->path);
    return pid;
}
