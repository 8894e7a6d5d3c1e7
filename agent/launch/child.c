/* SPDX-License-Identifier: MIT */
#include "agent/launch/child.h"

#include <sys/wait.h>

/* What execvp() searches where there is no PATH. */
#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"

void child_clear(Child *child) {
    environment_clear(&child->environment);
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

    Surroundings around = {child->directory, directory ?: "the current directory",
                           environment_get(&child->environment, "PATH") ?: DEFAULT_SEARCH_PATH};
    return executable_find(&child->executable, child->words[0], &around, why);
}

static int become_program(const Child *child, const sigset_t *mask, Reason *why) {
    const Executable *executable = &child->executable;

    sigprocmask(SIG_SETMASK, mask, NULL);
    if (child->directory >= 0 && fchdir(child->directory) < 0)
        return reason_set_errno(why, REASON_PROGRAM_NOT_STARTED, errno, "entering its directory");
    FOREACH_ARRAY (assignment, child->environment.assignments, child->environment.count)
        if (putenv(*assignment) != 0)
            return reason_out_of_memory(why);

    /* execvp() hands sh what the kernel does not know, which suits only a script without #!. */
    (executable->is_text ? execvp : execv)(executable->path, child->words);
    return reason_set_errno(why, REASON_PROGRAM_NOT_STARTED, errno, "%s", executable->path);
}

pid_t child_start(const Child *child, const sigset_t *mask, Reason *why) {
    int failure[2];

    if (pipe2(failure, O_CLOEXEC) < 0)
        return reason_set_errno(why, REASON_OUT_OF_RESOURCES, errno, "making a pipe");

    _cleanup_(closep) int reader = failure[0], writer = failure[1];
    pid_t pid = fork();
    if (pid < 0)
        return reason_set_errno(why, REASON_OUT_OF_RESOURCES, errno, "forking");
    if (pid == 0) {
        become_program(child, mask, why);
        _exit(write(writer, why, sizeof(*why)) < 0 ? 126 : 127);
    }

    closep(&writer);
    if (read(reader, why, sizeof(*why)) != sizeof(*why))
        return pid;
    waitpid(pid, NULL, 0);
    return -ECANCELED;
}
